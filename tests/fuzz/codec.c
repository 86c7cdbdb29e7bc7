/* The first byte chooses: packed batches for one decoder, the streams inside such batches, or rows to round-trip. */
#include "common/codec/codec.h"
#include "common/codec/stream.h"
#include "tests/fuzz/input.h"

enum {
    MAX_COLUMNS = 6,
    MAX_VALUE_BYTES = 48,
    MAX_BATCHES = 3,
    FIRST_BATCH_FLAGS = 6,
};

static bool decode(Decoder *decoder, Span packed, Batch *batch)
{
    g_autoptr(GError) error = NULL;
    g_autofree uint8_t *copy = g_memdup2(packed.bytes, packed.size);
    bool decoded = decoder_decode(decoder, copy, packed.size, batch, &error);
    if (decoded ? batch_row_start(batch, batch->count) != batch->data->len : !error_is(error, ERROR_MALFORMED))
        abort();
    return decoded;
}

static void fuzz_batches(Span input, Decoder *decoder, Batch *batch)
{
    while (input.size)
        decode(decoder, take_piece(&input), batch);
}

/* Mutations seldom get through zstd, so this compresses the streams of each batch itself. */
static void fuzz_streams(Span input, Decoder *decoder, Batch *batch)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    static Writer *writer;
    if (!writer)
        writer = writer_new();
    writer_restart(writer, CODEC_MIN_EFFORT);
    uint8_t layout = take_byte(&input);
    for (size_t number = 0; input.size; number++) {
        size_t row_count = (size_t)take_byte(&input) + 1;
        g_string_truncate(packed, 0);
        wire_put_varint(packed, number);
        wire_put_varint(packed, (number ? 0 : FIRST_BATCH_FLAGS) | (layout & 1U));
        if (number == 0)
            wire_put_varint(packed, layout / 2U % MAX_COLUMNS);
        wire_put_varint(packed, row_count);
        wire_put_varint(packed, row_count);
        wire_put(writer->text, take_piece(&input));
        wire_put(writer->raw, take_piece(&input));
        wire_put(writer->head, take_piece(&input));
        writer_finish(writer, packed);
        if (!decode(decoder, span_of(packed), batch))
            break;
    }
}

/* The input is read in a circle, so that a short one makes enough rows for every form to be tried. */
typedef struct {
    Span input;
    size_t at;
    RowFormat format;
    size_t column_count;
    struct {
        uint8_t bytes[MAX_VALUE_BYTES];
        size_t size;
    } values[MAX_COLUMNS];
} Script;

static uint8_t script_next(Script *script)
{
    return script->input.bytes[script->at++ % script->input.size];
}

/* Makes a column's next value from its last. Its bytes are NULL for a NULL. */
static Span script_value(Script *script, size_t column)
{
    uint8_t step = script_next(script), argument = step / 8, *bytes = script->values[column].bytes;
    size_t *size = &script->values[column].size;
    if (step % 8 == 0)
        return (Span){0};
    if (step % 8 == 1) {
        *size = script_next(script) % MAX_VALUE_BYTES;
        for (size_t i = 0; i < *size; i++)
            bytes[i] = script_next(script);
    } else if (step % 8 == 2) {
        script->values[column] = script->values[argument % script->column_count];
    } else if (step % 8 == 3 && *size) {
        bytes[argument % *size] = script_next(script);
    } else if (step % 8 == 4 && *size) {
        bytes[*size - 1] += argument;
    }
    return (Span){bytes, *size};
}

static void script_row(Script *script, GString *data)
{
    bool binary = script->format == ROW_FORMAT_BINARY;
    if (binary)
        big_endian_store(wire_extend(data, 2), 2, script->column_count);
    for (size_t column = 0; column < script->column_count; column++) {
        Span value = script_value(script, column);
        if (binary) {
            big_endian_store(wire_extend(data, 4), 4, value.bytes ? value.size : UINT32_MAX);
            wire_put(data, value);
            continue;
        }
        g_string_append(data, column ? "\t" : "");
        g_string_append(data, value.bytes ? "" : "\\N");
        for (size_t i = 0; value.bytes && i < value.size; i++)
            *wire_extend(data, 1) = value.bytes[i] == '\t' || value.bytes[i] == '\n' ? ' ' : value.bytes[i];
    }
    g_string_append(data, binary ? "" : "\n");
}

static void fuzz_round_trip(Span input, Decoder *decoder, Batch *received)
{
    static const uint32_t known_types[] = {23, 700, 701, 1700};
    Script script = {input};
    script.format = script_next(&script) % 2 ? ROW_FORMAT_TEXT : ROW_FORMAT_BINARY;
    script.column_count = script_next(&script) % (MAX_COLUMNS + 1U);
    uint32_t types[MAX_COLUMNS];
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        types[i] = known_types[script_next(&script) % G_N_ELEMENTS(known_types)];

    g_autoptr(Encoder) encoder = encoder_new();
    g_autoptr(Batch) sent = batch_new();
    g_autoptr(GString) packed = g_string_new(NULL);
    encoder_set_effort(encoder, CODEC_MIN_EFFORT);
    encoder_start_table(encoder, types, script.column_count);
    sent->format = script.format;
    for (size_t batches = 1 + script_next(&script) % (size_t)MAX_BATCHES; batches; batches--) {
        batch_clear(sent);
        Rowid rowid = 0;
        for (size_t rows = (size_t)script_next(&script) + 1; rows; rows--) {
            script_row(&script, sent->data);
            rowid += UINT64_C(1) << script.input.bytes[rows % input.size] % 48;
            batch_end_row(sent, rowid);
        }
        if (!encoder_encode(encoder, sent, packed, NULL) || !decode(decoder, span_of(packed), received)
            || received->format != sent->format || received->count != sent->count
            || !span_equal(span_of(received->data), span_of(sent->data))
            || memcmp(received->rows, sent->rows, sent->count * sizeof(BatchRow)) != 0)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const modes[])(Span, Decoder *, Batch *) = {fuzz_batches, fuzz_streams, fuzz_round_trip};
    if (size < 2)
        return 0;
    /* Making a decoder takes longer than most inputs do. A failure makes it forget the input before. */
    static Decoder *decoder;
    if (!decoder)
        decoder = decoder_new();
    g_autoptr(Batch) batch = batch_new();
    EXPECT(!decode(decoder, (Span){data, 1}, batch));
    modes[data[0] % G_N_ELEMENTS(modes)]((Span){data + 1, size - 1}, decoder, batch);
    return 0;
}
