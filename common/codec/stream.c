#include "common/codec/stream.h"

#include "common/codec/codec.h"

enum {
    WINDOW_LOG = 21,
    MAX_HEAD_BITS_BYTES = 32,
    MIN_BLOCK_BYTES = 1024,
    NOISE_SAMPLE_BYTES = 4096,
    PASS_PIECE_BYTES = 256 << 10,
    /* Far above what a slice's text and head can come to. */
    MAX_EXPANDED_BYTES = 6 * SLICE_MAX_BYTES,
};

/* Spelled out because zstd's numbered levels size their tables for one large file, not for several encoders. */
static const struct {
    ZSTD_strategy strategy;
    int hash_log, chain_log, search_log, min_match, target_length;
} LEVELS[CODEC_MAX_EFFORT + 1] = {
    {ZSTD_fast, 15, 12, 1, 6, 0},   {ZSTD_fast, 15, 12, 1, 6, 0},     {ZSTD_lazy, 19, 16, 3, 5, 8},
    {ZSTD_lazy2, 20, 16, 4, 4, 16}, {ZSTD_btultra, 19, 21, 3, 4, 32},
};

/* Every frame begins with these, so the frames of symbols leave them off. */
static const uint8_t MAGIC[] = {0x28, 0xb5, 0x2f, 0xfd};

/* With fixed parameters and room for the worst case, zstd fails only for lack of memory, which GLib aborts on too. */
static size_t must(size_t result)
{
    if (ZSTD_isError(result))
        g_error("could not compress: %s", ZSTD_getErrorName(result));
    return result;
}

static void *must_exist(void *context)
{
    if (!context)
        g_error("could not allocate a zstd context");
    return context;
}

Writer *writer_new(void)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){
        .head = g_string_new(NULL),
        .text = g_string_new(NULL),
        .raw = g_string_new(NULL),
        .cuts = g_array_new(false, false, sizeof(size_t)),
        .history = must_exist(ZSTD_createCCtx()),
        .symbols = must_exist(ZSTD_createCCtx()),
        .trial = must_exist(ZSTD_createCCtx()),
    };
    /* Short matches among symbols are chance, and cost more than the symbols. */
    must(ZSTD_CCtx_setParameter(writer->symbols, ZSTD_c_compressionLevel, 1));
    must(ZSTD_CCtx_setParameter(writer->symbols, ZSTD_c_minMatch, 7));
    must(ZSTD_CCtx_setParameter(writer->symbols, ZSTD_c_hashLog, 10));
    must(ZSTD_CCtx_setParameter(writer->symbols, ZSTD_c_contentSizeFlag, 0));
    return writer;
}

void writer_free(Writer *writer)
{
    g_string_free(writer->head, true);
    g_string_free(writer->text, true);
    g_string_free(writer->raw, true);
    g_array_unref(writer->cuts);
    ZSTD_freeCCtx(writer->history);
    ZSTD_freeCCtx(writer->symbols);
    ZSTD_freeCCtx(writer->trial);
    g_free(writer);
}

Reader *reader_new(void)
{
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){
        .expanded = g_string_new(NULL),
        .room = g_malloc(READER_ROOM_BYTES + SLACK_BYTES),
        .history = must_exist(ZSTD_createDCtx()),
        .symbols = must_exist(ZSTD_createDCtx()),
    };
    must(ZSTD_DCtx_setParameter(reader->history, ZSTD_d_windowLogMax, WINDOW_LOG));
    return reader;
}

void reader_free(Reader *reader)
{
    g_string_free(reader->expanded, true);
    g_free(reader->room);
    ZSTD_freeDCtx(reader->history);
    ZSTD_freeDCtx(reader->symbols);
    g_free(reader);
}

void writer_restart(Writer *writer, int effort)
{
    ZSTD_CCtx *history = writer->history;
    writer->hasty = effort == CODEC_MIN_EFFORT;
    must(ZSTD_CCtx_reset(history, ZSTD_reset_session_and_parameters));
    must(ZSTD_CCtx_setParameter(history, ZSTD_c_compressionLevel, 1));
    must(ZSTD_CCtx_setParameter(history, ZSTD_c_windowLog, WINDOW_LOG));
    must(ZSTD_CCtx_setParameter(history, ZSTD_c_strategy, (int)LEVELS[effort].strategy));
    must(ZSTD_CCtx_setParameter(history, ZSTD_c_hashLog, LEVELS[effort].hash_log));
    must(ZSTD_CCtx_setParameter(history, ZSTD_c_chainLog, LEVELS[effort].chain_log));
    must(ZSTD_CCtx_setParameter(history, ZSTD_c_searchLog, LEVELS[effort].search_log));
    must(ZSTD_CCtx_setParameter(history, ZSTD_c_minMatch, LEVELS[effort].min_match));
    must(ZSTD_CCtx_setParameter(history, ZSTD_c_targetLength, LEVELS[effort].target_length));
}

void reader_restart(Reader *reader)
{
    must(ZSTD_DCtx_reset(reader->history, ZSTD_reset_session_only));
    reader->in_frame = false;
}

void writer_clear(Writer *writer)
{
    g_string_truncate(writer->head, 0);
    g_string_truncate(writer->text, 0);
    g_string_truncate(writer->raw, 0);
    g_array_set_size(writer->cuts, 0);
}

void writer_put_bits(Writer *writer, Span bits)
{
    wire_put(bits.size <= MAX_HEAD_BITS_BYTES ? writer->head : writer->raw, bits);
}

bool reader_take_bits(Reader *reader, size_t size, Span *bits)
{
    return wire_take(size <= MAX_HEAD_BITS_BYTES ? &reader->head : &reader->raw, size, bits);
}

void writer_put_symbols(Writer *writer, Span symbols)
{
    if (symbols.size < STREAM_MIN_SYMBOLS) {
        wire_put(writer->head, symbols);
        return;
    }
    uint8_t frame[ZSTD_COMPRESSBOUND(SLICE_MAX_ROWS)];
    size_t size = must(ZSTD_compress2(writer->symbols, frame, sizeof frame, symbols.bytes, symbols.size));
    wire_put_varint(writer->raw, size - sizeof MAGIC);
    wire_put(writer->raw, (Span){frame + sizeof MAGIC, size - sizeof MAGIC});
}

bool reader_take_symbols(Reader *reader, uint8_t *symbols, size_t count)
{
    Span bytes;
    if (count < STREAM_MIN_SYMBOLS) {
        if (!wire_take(&reader->head, count, &bytes))
            return false;
        memcpy(symbols, bytes.bytes, count);
        return true;
    }
    uint8_t frame[ZSTD_COMPRESSBOUND(SLICE_MAX_ROWS)];
    size_t size;
    if (!wire_take_size(&reader->raw, sizeof frame - sizeof MAGIC, &size) || !wire_take(&reader->raw, size, &bytes))
        return false;
    memcpy(frame, MAGIC, sizeof MAGIC);
    memcpy(frame + sizeof MAGIC, bytes.bytes, size);
    size += sizeof MAGIC;
    return ZSTD_findFrameCompressedSize(frame, size) == size
        && ZSTD_decompressDCtx(reader->symbols, symbols, count, frame, size) == count;
}

/* Whether every byte value is about as common as any other, in short stretches from all over `bytes`. */
static bool is_noise(Span bytes)
{
    enum {
        STRETCH = 64,
        STRETCHES = NOISE_SAMPLE_BYTES / STRETCH,
        EVEN_SQUARES = NOISE_SAMPLE_BYTES * NOISE_SAMPLE_BYTES / 256,
    };
    if (bytes.size < NOISE_SAMPLE_BYTES)
        return false;
    size_t counts[256] = {0}, squares = 0;
    for (size_t i = 0; i < NOISE_SAMPLE_BYTES; i++)
        counts[bytes.bytes[i / STRETCH * (bytes.size / STRETCHES) + i % STRETCH]]++;
    for (size_t i = 0; i < 256; i++)
        squares += counts[i] * counts[i];
    return squares < EVEN_SQUARES + EVEN_SQUARES / 8;
}

/* Even counts do not rule out repeats, so zstd gets a quick look at the start too. */
static bool is_incompressible(Writer *writer, Span bytes)
{
    if (!is_noise(bytes))
        return false;
    uint8_t frame[ZSTD_COMPRESSBOUND(4 * NOISE_SAMPLE_BYTES)];
    size_t size = MIN(bytes.size, (size_t)4 * NOISE_SAMPLE_BYTES);
    return must(ZSTD_compressCCtx(writer->trial, frame, sizeof frame, bytes.bytes, size, 1)) > size - size / 32;
}

void writer_end_text(Writer *writer, size_t start)
{
    Span piece = {span_of(writer->text).bytes + start, writer->text->len - start};
    bool stored = is_incompressible(writer, piece);
    wire_put_varint(writer->head, piece.size << 1 | stored);
    if (stored) {
        wire_put(writer->raw, piece);
        g_string_truncate(writer->text, start);
    } else if (piece.size >= MIN_BLOCK_BYTES) {
        g_array_append_val(writer->cuts, writer->text->len);
    }
}

bool reader_take_text(Reader *reader, Span *text)
{
    size_t tag;
    return wire_take_size(&reader->head, SIZE_MAX, &tag)
        && wire_take(tag & 1 ? &reader->raw : &reader->text, tag >> 1, text);
}

size_t writer_guess_size(const Writer *writer)
{
    return writer->head->len + writer->raw->len + writer->text->len / 2;
}

size_t writer_measure_text(Writer *writer)
{
    size_t size = writer->text->len, room = ZSTD_compressBound(size);
    g_autofree void *frame = g_malloc(room);
    return MIN(size, must(ZSTD_compressCCtx(writer->trial, frame, room, writer->text->str, size, 3)));
}

static void compress(Writer *writer, Span bytes, ZSTD_EndDirective directive, GString *packed)
{
    ZSTD_inBuffer in = {bytes.bytes, bytes.size, 0};
    size_t pending = 0;
    do {
        size_t start = packed->len, room = ZSTD_compressBound(in.size - in.pos) + pending;
        ZSTD_outBuffer out = {wire_extend(packed, room), room, 0};
        pending = must(ZSTD_compressStream2(writer->history, &out, &in, directive));
        g_string_truncate(packed, start + out.pos);
    } while (in.pos < in.size || (pending && directive == ZSTD_e_flush));
}

/* Appends exactly `size` bytes to `out`, from blocks that are preceded by their size. */
static bool expand(Reader *reader, Span *packed, size_t size, GString *out)
{
    size_t blocks_size;
    Span blocks;
    if (!wire_take_size(packed, packed->size, &blocks_size) || !wire_take(packed, blocks_size, &blocks))
        return false;
    /* zstd also reads its older formats, where the limit on the window does not hold. No second frame may begin. */
    if (!reader->in_frame && (blocks.size < sizeof MAGIC || memcmp(blocks.bytes, MAGIC, sizeof MAGIC) != 0))
        return false;
    reader->in_frame = true;
    ZSTD_inBuffer from = {blocks.bytes, blocks.size, 0};
    ZSTD_outBuffer to = {wire_extend(out, size), size, 0};
    size_t result = ZSTD_decompressStream(reader->history, &to, &from);
    return !ZSTD_isError(result) && result != 0 && from.pos == from.size && to.pos == to.size;
}

/* Moves the blocks that were gathered in `raw` to `packed`, after their size. */
static void put_blocks(Writer *writer, GString *packed)
{
    wire_put_varint(packed, writer->raw->len);
    wire_put(packed, span_of(writer->raw));
    g_string_truncate(writer->raw, 0);
}

void writer_finish(Writer *writer, GString *packed)
{
    wire_put_varint(packed, writer->text->len);
    wire_put_varint(packed, writer->head->len);
    put_blocks(writer, packed);

    const uint8_t *text = span_of(writer->text).bytes;
    size_t start = 0;
    for (guint i = 0; i < writer->cuts->len; i++) {
        size_t end = g_array_index(writer->cuts, size_t, i);
        compress(writer, (Span){text + start, end - start}, ZSTD_e_flush, writer->raw);
        start = end;
    }
    compress(writer, (Span){text + start, writer->text->len - start}, ZSTD_e_continue, writer->raw);
    compress(writer, span_of(writer->head), ZSTD_e_flush, writer->raw);
    put_blocks(writer, packed);
    writer_clear(writer);
}

bool reader_start(Reader *reader, Span *packed)
{
    size_t text_size, head_size, raw_size;
    g_string_truncate(reader->expanded, 0);
    reader->room_used = reader->kept = 0;
    if (!wire_take_size(packed, MAX_EXPANDED_BYTES, &text_size)
        || !wire_take_size(packed, MAX_EXPANDED_BYTES - text_size, &head_size)
        || !wire_take_size(packed, packed->size, &raw_size) || !wire_take(packed, raw_size, &reader->raw)
        || !expand(reader, packed, text_size + head_size, reader->expanded))
        return false;
    wire_put(reader->expanded, reader->raw); /* This gives it slack. */
    reader->raw = span_of(reader->expanded);
    return wire_take(&reader->raw, text_size, &reader->text) && wire_take(&reader->raw, head_size, &reader->head);
}

bool reader_finished(const Reader *reader)
{
    return reader->head.size == 0 && reader->text.size == 0 && reader->raw.size == 0;
}

void writer_pass(Writer *writer, Span bytes, GString *packed)
{
    Span piece;
    while (bytes.size && wire_take(&bytes, MIN(bytes.size, (size_t)PASS_PIECE_BYTES), &piece)) {
        bool stored = is_incompressible(writer, piece);
        wire_put_varint(packed, stored);
        if (stored) {
            wire_put(packed, piece);
        } else {
            compress(writer, piece, ZSTD_e_flush, writer->raw);
            put_blocks(writer, packed);
        }
    }
}

bool reader_pass(Reader *reader, Span *packed, size_t size, GString *out)
{
    while (size) {
        size_t piece_size = MIN(size, (size_t)PASS_PIECE_BYTES), stored;
        Span piece = {0};
        if (!wire_take_size(packed, 1, &stored)
            || !(stored ? wire_take(packed, piece_size, &piece) : expand(reader, packed, piece_size, out)))
            return false;
        wire_put(out, piece);
        size -= piece_size;
    }
    return true;
}
