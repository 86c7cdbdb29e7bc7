#include "common/setfile/format.h"

#include <zstd.h>

SetHeader format_header(void)
{
    SetHeader header = {.version = GUINT64_TO_LE(SETFILE_VERSION)};
    memcpy(header.magic, SETFILE_MAGIC, sizeof header.magic);
    return header;
}

GString *format_tail(const WireManifest *manifest, uint64_t offset, GError **error)
{
    size_t size = protobuf_c_message_get_packed_size(&manifest->base);
    if (size > SETFILE_MAX_MANIFEST_BYTES) {
        error_set(error, ERROR_REFUSED, "the schema and the index of a set file are limited to %d bytes",
                  SETFILE_MAX_MANIFEST_BYTES);
        return NULL;
    }
    g_autofree uint8_t *packed = g_malloc(size + 1);
    protobuf_c_message_pack(&manifest->base, packed);
    GString *tail = g_string_sized_new(ZSTD_compressBound(size));
    size_t compressed = ZSTD_compress(tail->str, tail->allocated_len, packed, size, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(compressed))
        g_error("could not compress: %s", ZSTD_getErrorName(compressed));
    g_string_set_size(tail, compressed);

    Digest hash = format_hash(span_of(tail));
    SetTrailer trailer = {GUINT64_TO_LE(offset), GUINT64_TO_LE(hash.low), GUINT64_TO_LE(hash.high)};
    memcpy(trailer.magic, SETFILE_MAGIC, sizeof trailer.magic);
    return g_string_append_len(tail, (const char *)&trailer, sizeof trailer);
}

WireManifest *format_unpack_manifest(Span compressed)
{
    unsigned long long size = ZSTD_getFrameContentSize(compressed.bytes, compressed.size);
    if (size > SETFILE_MAX_MANIFEST_BYTES)
        return NULL;
    g_autofree uint8_t *packed = g_malloc(size + 1);
    return ZSTD_decompress(packed, size, compressed.bytes, compressed.size) == size
        ? longhaul__v1__manifest__unpack(NULL, size, packed)
        : NULL;
}

void format_put_batch(GString *chunk, const StoredBatch *batch)
{
    wire_put_varint(chunk, batch->digest.rows);
    wire_put_varint(chunk, batch->digest.low);
    wire_put_varint(chunk, batch->digest.high);
    wire_put_varint(chunk, batch->last);
    wire_put_varint(chunk, batch->packed.size);
    wire_put(chunk, batch->packed);
}

bool format_take_batch(Span *chunk, StoredBatch *batch)
{
    size_t size;
    return wire_take_varint(chunk, &batch->digest.rows) && wire_take_varint(chunk, &batch->digest.low)
        && wire_take_varint(chunk, &batch->digest.high) && wire_take_varint(chunk, &batch->last)
        && wire_take_size(chunk, SETFILE_MAX_CHUNK_BYTES, &size) && wire_take(chunk, size, &batch->packed)
        && batch->digest.rows > 0 && batch->digest.rows <= BATCH_MAX_ROWS && size > 0;
}
