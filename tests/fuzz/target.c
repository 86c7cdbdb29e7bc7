/* What the target agent reads from the network, but for the codec. The first byte chooses the kind of input. */
#include "agent-target/link/batches.h"
#include "agent-target/plan/types.h"
#include "common/codec/sketch.h"
#include "common/pg/copy.h"
#include "tests/fuzz/input.h"

enum {
    MAX_FIELDS = 8
};

static void check_fields(const Batch *batch, size_t row, size_t count)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) value = g_string_new(NULL);
    g_autofree CopyField *fields = g_new(CopyField, count);
    if (!copy_split_row(batch, row, fields, count, &error)) {
        EXPECT(error_is(error, ERROR_MALFORMED));
        return;
    }
    const char *at = batch->data->str + batch_row_start(batch, row), *end = batch->data->str + batch->rows[row].end;
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].data)
            continue;
        EXPECT(at <= fields[i].data && fields[i].size <= (size_t)(end - fields[i].data));
        at = fields[i].data + fields[i].size;
        copy_unescape(fields[i], value);
        EXPECT(value->len <= fields[i].size && 2 * value->len >= fields[i].size);
    }
}

static void fuzz_rows(Span input)
{
    g_autoptr(Batch) batch = batch_new();
    uint8_t layout = take_byte(&input);
    batch->format = layout % 2 ? ROW_FORMAT_TEXT : ROW_FORMAT_BINARY;
    while (input.size) {
        wire_put(batch->data, take_piece(&input));
        batch_end_row(batch, batch->count + 1);
    }
    for (size_t row = 0; row < batch->count; row++)
        check_fields(batch, row, layout / 2U % MAX_FIELDS);
}

/* Returns false where the agent would end the call. */
static bool receive(BatchStream *stream, WireGetResponse *response)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WireGetResponse) whole = NULL;
    Rowid position = stream->position;
    if (!batches_receive(stream, response, &whole, &error)) {
        EXPECT(error_is(error, whole && whole->status == GET_STATUS(FAILED) ? ERROR_FAILED : ERROR_MALFORMED));
        return false;
    }
    EXPECT(stream->position >= position);
    EXPECT(!whole || (stream->pieces->len == 0 && stream->batch->count == digest_from_wire(whole->digest).rows));
    return true;
}

static void fuzz_responses(Span input)
{
    BatchStream stream = batches_stream();
    for (bool goes_on = true; goes_on && input.size;) {
        Span packed = take_piece(&input);
        WireGetResponse *response = longhaul__v1__get_response__unpack(NULL, packed.size, packed.bytes);
        goes_on = response && receive(&stream, response);
    }
    batches_stream_clear(&stream);
}

static void check_types(const WireColumn *from, const WireColumn *to)
{
    EXPECT(types_match(from, from) == TYPES_SAME);
    EXPECT(types_match(from, to) != TYPES_SAME || g_str_equal(from->type, to->type));
    EXPECT(types_length_limit(from, to) <= INT32_MAX);
    g_free(types_describe(from));
    g_free(types_read_back(from, to));
}

static void fuzz_types(Span input)
{
    Span first = take_piece(&input);
    g_autoptr(WireColumn) from = longhaul__v1__column__unpack(NULL, first.size, first.bytes);
    g_autoptr(WireColumn) to = longhaul__v1__column__unpack(NULL, input.size, input.bytes);
    if (from && to)
        check_types(from, to);
}

/* Follows every pointer and index that the agent follows in a catalog that it has accepted. */
static void fuzz_catalog(Span input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WireCatalog) catalog = longhaul__v1__catalog__unpack(NULL, input.size, input.bytes);
    if (!catalog || !source_check_catalog(catalog, &error)) {
        EXPECT(!catalog || error_is(error, ERROR_MALFORMED));
        return;
    }
    EXPECT(catalog->identity->database_id);
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *table = catalog->tables[i];
        EXPECT((table->load_through_root ? table->root : table->name)->schema);
        for (size_t j = 0; j < table->n_key; j++)
            check_types(table->columns[table->key[j]], table->columns[0]);
    }
}

static void fuzz_schema(Span input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WireSchemaResponse) schema = longhaul__v1__schema_response__unpack(NULL, input.size, input.bytes);
    if (!schema || !source_check_schema(schema, &error)) {
        EXPECT(!schema || error_is(error, ERROR_MALFORMED));
        return;
    }
    for (size_t i = 0; i < schema->n_steps; i++) {
        const WireStep *step = schema->steps[i];
        EXPECT(!step->part_of || schema->steps[step->part_of - 1] != step);
        for (size_t j = 0; j < step->n_needs; j++)
            EXPECT(schema->steps[step->needs[j]] != step);
        for (size_t j = 0; j < step->n_requirements; j++)
            EXPECT(schema->requirements[step->requirements[j]]->name);
    }
}

static void fuzz_rowids(Span input)
{
    g_autofree char *text = g_strndup((const char *)input.bytes, input.size);
    g_autoptr(GArray) parsed = g_array_new(false, false, sizeof(Rowid));
    g_autoptr(GArray) again = g_array_new(false, false, sizeof(Rowid));
    rowids_parse(parsed, text);
    g_autofree char *printed = rowids_print(parsed);
    rowids_parse(again, printed);
    EXPECT(span_equal((Span){(uint8_t *)parsed->data, parsed->len * sizeof(Rowid)},
                      (Span){(uint8_t *)again->data, again->len * sizeof(Rowid)}));
}

/* The other side's cells are those of some true rows, damaged by the rest of the input. */
static void fuzz_sketch(Span input)
{
    SketchShape shape = {take_byte(&input)};
    shape.slice = take_byte(&input);
    shape.slices = take_byte(&input);
    g_autoptr(Sketch) ours = sketch_new(shape, NULL), theirs = sketch_new(shape, NULL);
    if (!ours)
        return;
    g_autoptr(Batch) batch = batch_new();
    for (size_t side = 0; side < 2; side++) {
        batch_clear(batch);
        for (Span rows = take_piece(&input); rows.size; batch_end_row(batch, batch->count + 1))
            g_string_append_c(batch->data, (char)take_byte(&rows));
        sketch_add_rows(side ? theirs : ours, batch);
    }
    size_t size = (size_t)shape.cells * SKETCH_CELL_BYTES;
    g_autofree uint8_t *packed = g_malloc(size);
    sketch_pack(theirs, 0, shape.cells, packed);
    for (size_t i = 0; i < MIN(size, input.size); i++)
        packed[i] ^= input.bytes[i];

    g_auto(Fingerprints) only_ours = {0}, only_theirs = {0};
    sketch_subtract(ours, packed);
    if (sketch_decode(ours, &only_ours, &only_theirs) && input.size == 0)
        EXPECT(only_theirs.total <= batch->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const modes[])(Span) = {fuzz_rows,   fuzz_responses, fuzz_types, fuzz_catalog,
                                          fuzz_schema, fuzz_rowids,    fuzz_sketch};
    if (size == 0)
        return 0;
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    modes[data[0] % G_N_ELEMENTS(modes)]((Span){data + 1, size - 1});
    return 0;
}
