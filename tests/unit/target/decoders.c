/* Seeded round trips through what the target agent decodes, and one mistake at a time that it must refuse. */
#include <criterion/criterion.h>

#include "agent-target/link/batches.h"
#include "agent-target/plan/types.h"
#include "common/codec/wire.h"
#include "common/pg/copy.h"

enum {
    ROUNDS = 200,
    COLUMNS = 3,
};

static uint32_t roll(GRand *random, size_t end)
{
    return (uint32_t)(g_rand_int(random) % end);
}

/* NULL for SQL's NULL. */
static char *random_value(GRand *random)
{
    static const char LETTERS[] = "\\\t\n\r\b\f\vNnt.\xff";
    char *value = roll(random, 6) ? g_malloc0(8) : NULL;
    for (size_t size = value ? roll(random, 8) : 0; size; size--)
        value[size - 1] = LETTERS[roll(random, sizeof LETTERS - 1)];
    return value;
}

static void put_field(Batch *batch, const char *value, bool last)
{
    static const char CONTROLS[] = "\\\t\n\r\b\f\v", ESCAPES[] = "\\tnrbfv";
    if (batch->format == ROW_FORMAT_BINARY) {
        big_endian_store(wire_extend(batch->data, 4), 4, value ? strlen(value) : UINT32_MAX);
        g_string_append(batch->data, value ? value : "");
        return;
    }
    g_string_append(batch->data, value ? "" : "\\N");
    for (; value && *value; value++) {
        const char *control = strchr(CONTROLS, *value);
        g_string_append_printf(batch->data, "%s%c", control ? "\\" : "",
                               control ? ESCAPES[control - CONTROLS] : *value);
    }
    g_string_append_c(batch->data, last ? '\n' : '\t');
}

/* Adds each value to `values`. */
static Batch *random_batch(GRand *random, GPtrArray *values)
{
    Batch *batch = batch_new();
    batch->format = roll(random, 2) ? ROW_FORMAT_TEXT : ROW_FORMAT_BINARY;
    for (size_t rows = 1 + roll(random, 20); rows; rows--) {
        if (batch->format == ROW_FORMAT_BINARY)
            big_endian_store(wire_extend(batch->data, 2), 2, COLUMNS);
        for (size_t i = 0; i < COLUMNS; i++) {
            g_ptr_array_add(values, random_value(random));
            put_field(batch, values->pdata[values->len - 1], i == COLUMNS - 1);
        }
        batch_end_row(batch, batch->count + 1);
    }
    return batch;
}

Test(decoders, rows_split_into_the_values_that_they_were_made_of)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) value = g_string_new(NULL);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(Batch) batch = random_batch(random, values);
        for (size_t i = 0; i < values->len; i++) {
            CopyField fields[COLUMNS];
            cr_assert(copy_split_row(batch, i / COLUMNS, fields, COLUMNS, NULL));
            CopyField field = fields[i % COLUMNS];
            if (batch->format == ROW_FORMAT_TEXT)
                copy_unescape(field, value);
            else
                g_string_append_len(g_string_truncate(value, 0), field.data, (gssize)field.size);
            cr_assert(g_strcmp0(field.data ? value->str : NULL, values->pdata[i]) == 0);
        }
    }
}

/* Sends `packed` in pieces of any size, and returns the response that ends it. */
static WireGetResponse *assemble(GRand *random, Span packed, const Batch *batch)
{
    g_autoptr(GString) pieces = g_string_new(NULL);
    WireGetResponse *whole = NULL;
    for (Span piece; packed.size && wire_take(&packed, roll(random, packed.size + 1), &piece);) {
        WireGetResponse *response = wire_get_response_new();
        response->data = (ProtobufCBinaryData){piece.size, g_memdup2(piece.bytes, piece.size)};
        response->status = packed.size ? GET_STATUS(PIECE) : GET_STATUS(MORE);
        if (packed.size == 0) {
            response->digest = wire_digest(digest_of_rows(batch, 0, batch->count));
            WIRE_ADD(response, rowids, wire_rowid(batch->count));
        }
        cr_assert(batches_assemble(&pieces, response, &whole, NULL) && (whole != NULL) == (packed.size == 0));
    }
    return whole;
}

Test(decoders, a_batch_arrives_in_any_pieces_and_only_with_its_digest_and_position)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GString) packed = g_string_new(NULL);
    g_autoptr(Decoder) decoder = decoder_new();
    g_autoptr(Batch) received = batch_new();
    for (int round = 0; round < ROUNDS / 4; round++) {
        g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(Batch) sent = random_batch(random, values);
        g_autoptr(Encoder) encoder = encoder_new();
        encoder_start_table(encoder, (uint32_t[COLUMNS]){0}, COLUMNS);
        cr_assert(encoder_encode(encoder, sent, packed, NULL));

        g_autoptr(WireGetResponse) whole = assemble(random, span_of(packed), sent);
        cr_assert(batches_unpack(decoder, whole, received, NULL) && g_string_equal(received->data, sent->data));

        g_autoptr(GError) error = NULL;
        whole->digest->rows += round % 4 == 0;
        whole->digest->low += round % 4 == 1;
        whole->digest->high += round % 4 == 2;
        whole->rowids[0]->item += round % 4 == 3;
        cr_assert(!batches_unpack(decoder, whole, received, &error) && error_is(error, ERROR_MALFORMED));
    }
}

Test(decoders, a_rowid_cache_parses_as_it_was_printed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GArray) rowids = g_array_new(false, false, sizeof(Rowid));
    for (int round = 0; round < ROUNDS; round++) {
        Rowid rowid = rowid_make(g_rand_int(random) >> roll(random, 32), g_rand_int(random) >> roll(random, 32));
        g_autofree char *text = rowids_print(g_array_append_val(rowids, rowid));
        g_autoptr(GArray) parsed = g_array_new(false, false, sizeof(Rowid));
        rowids_parse(parsed, text);
        cr_assert(parsed->len == rowids->len && memcmp(parsed->data, rowids->data, parsed->len * sizeof rowid) == 0);
    }
}

Test(decoders, a_catalog_is_sound_until_a_key_leaves_its_table_or_a_name_repeats)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(WireCatalog) catalog = wire_catalog_new();
    catalog->identity = wire_identity_new();
    catalog->lease = g_strdup("lease");
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *name = g_strdup_printf("t%d", round);
        WireTable *table = wire_table_new();
        table->name = wire_name("s", name);
        WIRE_ADD(catalog, tables, table);
        for (size_t columns = 1 + roll(random, 5); columns; columns--)
            WIRE_ADD(table, columns, wire_column_new());

        WIRE_ADD(table, key, (uint32_t)table->n_columns);
        cr_assert(!source_check_catalog(catalog, NULL));
        table->key[0] = roll(random, table->n_columns);
        cr_assert(source_check_catalog(catalog, NULL));
    }
    WireTable *twin = wire_table_new();
    twin->name = wire_name("s", "t7");
    WIRE_ADD(catalog, tables, twin);
    cr_assert(!source_check_catalog(catalog, NULL));
}

Test(decoders, a_schema_is_sound_while_its_steps_refer_to_what_came_before)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(WireSchemaResponse) schema = wire_schema_response_new();
    WIRE_ADD(schema, steps, wire_step_new());
    for (uint32_t number = 1; number < ROUNDS; number++) {
        WireStep *step = wire_step_new();
        WIRE_ADD(schema, steps, step);
        WIRE_ADD(schema, requirements, wire_requirement_new());
        WIRE_ADD(step, needs, roll(random, number));
        WIRE_ADD(step, requirements, roll(random, number));
        step->part_of = roll(random, number + 1);
        cr_assert(source_check_schema(schema, NULL));

        uint32_t *index = number % 3 == 0 ? step->needs : number % 3 == 1 ? step->requirements : &step->part_of;
        *index = number + (index == &step->part_of);
        cr_assert(!source_check_schema(schema, NULL));
        *index = 0;
    }
}

Test(decoders, a_numeric_is_described_as_declared_and_fits_where_no_decimal_is_lost)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < ROUNDS; round++) {
        WireColumn columns[] = {LONGHAUL__V1__COLUMN__INIT, LONGHAUL__V1__COLUMN__INIT};
        int scales[2];
        for (size_t i = 0; i < 2; i++) {
            int precision = g_rand_int_range(random, 1, 1001);
            scales[i] = g_rand_int_range(random, -1000, 1001);
            columns[i].type = (char *)"numeric";
            columns[i].type_modifier = (precision << 16 | (scales[i] & 0x7ff)) + 4; /* As PostgreSQL packs them. */
            g_autofree char *declared = g_strdup_printf("numeric(%d,%d)", precision, scales[i]);
            g_autofree char *described = types_describe(&columns[i]);
            cr_assert_str_eq(described, declared);
        }
        cr_assert(types_match(&columns[0], &columns[1]) == (scales[1] >= scales[0] ? TYPES_SAME : TYPES_LOSSY));
    }
}
