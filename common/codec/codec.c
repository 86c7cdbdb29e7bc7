#include "common/codec/codec.h"

#include <zstd.h>

/* A batch is its format, its row count, each row's rowid and end, then the rows in one zstd frame. */
struct Encoder {
    ZSTD_CCtx *zstd;
    int effort;
};

struct Decoder {
    ZSTD_DCtx *zstd;
};

Encoder *encoder_new(void)
{
    Encoder *encoder = g_new0(Encoder, 1);
    encoder->zstd = ZSTD_createCCtx();
    encoder->effort = CODEC_DEFAULT_EFFORT;
    return encoder;
}

void encoder_free(Encoder *encoder)
{
    ZSTD_freeCCtx(encoder->zstd);
    g_free(encoder);
}

void encoder_start_table(G_GNUC_UNUSED Encoder *encoder, G_GNUC_UNUSED const uint32_t *types,
                         G_GNUC_UNUSED size_t column_count)
{
}

void encoder_set_effort(Encoder *encoder, int effort)
{
    encoder->effort = effort;
}

bool encoder_encode(Encoder *encoder, const Batch *batch, GString *packed, GError **error)
{
    uint32_t header[2] = {batch->format, (uint32_t)batch->count};
    g_string_truncate(packed, 0);
    g_string_append_len(packed, (const char *)header, sizeof header);
    g_string_append_len(packed, (const char *)batch->rows, (gssize)(batch->count * sizeof(BatchRow)));
    size_t start = packed->len, room = ZSTD_compressBound(batch->data->len);
    g_string_set_size(packed, start + room);
    size_t size = ZSTD_compressCCtx(encoder->zstd, packed->str + start, room, batch->data->str, batch->data->len,
                                    1 + encoder->effort);
    if (ZSTD_isError(size))
        return error_set(error, ERROR_FAILED, "could not compress a batch: %s", ZSTD_getErrorName(size));
    g_string_truncate(packed, start + size);
    return true;
}

Decoder *decoder_new(void)
{
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->zstd = ZSTD_createDCtx();
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    ZSTD_freeDCtx(decoder->zstd);
    g_free(decoder);
}

static bool unpack(Decoder *decoder, const uint8_t *packed, size_t size, Batch *batch)
{
    uint32_t header[2];
    if (size < sizeof header)
        return false;
    memcpy(header, packed, sizeof header);
    size_t count = header[1], start = sizeof header + count * sizeof(BatchRow), end = 0;
    if (header[0] > ROW_FORMAT_TEXT || count == 0 || count > BATCH_MAX_ROWS || start > size)
        return false;
    batch->format = (RowFormat)header[0];
    batch_reserve(batch, count);
    memcpy(batch->rows, packed + sizeof header, count * sizeof(BatchRow));
    for (size_t row = 0; row < count; row++) {
        if (batch->rows[row].end <= end || batch->rows[row].end > BATCH_MAX_BYTES)
            return false;
        end = batch->rows[row].end;
    }
    g_string_set_size(batch->data, end);
    batch->count = count;
    return ZSTD_decompressDCtx(decoder->zstd, batch->data->str, end, packed + start, size - start) == end;
}

bool decoder_decode(Decoder *decoder, const uint8_t *packed, size_t size, Batch *batch, GError **error)
{
    batch_clear(batch);
    return unpack(decoder, packed, size, batch) || error_set(error, ERROR_MALFORMED, "could not decode a batch");
}
