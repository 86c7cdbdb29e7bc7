#include "tests/unit/codec/support.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

enum {
    BYTEA = 17,
    INT8 = 20,
    INT4 = 23,
    TEXT = 25,
    FLOAT4 = 700,
    FLOAT8 = 701,
    BPCHAR = 1042,
    TIMESTAMP = 1114,
    NUMERIC = 1700,
    UUID = 2950,
    ROWS_PER_PAGE = 60,
};

static const uint32_t TYPES[KIND_COUNT] = {
    [KIND_SERIAL] = INT8,         [KIND_QUANTITY] = INT4,       [KIND_PRODUCT] = INT4,      [KIND_TOTAL] = INT8,
    [KIND_START] = TIMESTAMP,     [KIND_END] = TIMESTAMP,       [KIND_DURATION] = INT8,     [KIND_MONEY] = NUMERIC,
    [KIND_READING] = FLOAT8,      [KIND_STATUS] = BPCHAR,       [KIND_PROSE] = TEXT,        [KIND_PATH] = TEXT,
    [KIND_CODE] = TEXT,           [KIND_UUID_TEXT] = TEXT,      [KIND_REFERENCE] = UUID,    [KIND_MOSTLY_NULL] = INT4,
    [KIND_NOISE] = BYTEA,         [KIND_ODD_INTEGER] = INT8,    [KIND_ODD_FLOAT4] = FLOAT4, [KIND_ODD_FLOAT8] = FLOAT8,
    [KIND_ODD_NUMERIC] = NUMERIC, [KIND_ODD_DECIMAL] = NUMERIC, [KIND_ODD_TEXT] = TEXT,
};

Link *link_new(uint32_t seed)
{
    Link *link = g_new(Link, 1);
    *link =
        (Link){g_rand_new_with_seed(seed), encoder_new(), decoder_new(), batch_new(), batch_new(), g_string_new("")};
    return link;
}

void link_free(Link *link)
{
    g_rand_free(link->random);
    encoder_free(link->encoder);
    decoder_free(link->decoder);
    batch_free(link->sent);
    batch_free(link->received);
    g_string_free(link->packed, true);
    g_free(link);
}

size_t link_roll(Link *link, size_t end)
{
    return g_rand_int(link->random) % end;
}

void link_start_table(Link *link, const Kind *kinds, size_t count, bool true_hints)
{
    uint32_t types[BATCH_MAX_COLUMNS] = {0};
    for (size_t i = 0; i < count; i++) {
        link->kinds[i] = kinds[i];
        types[i] = TYPES[true_hints ? kinds[i] : link_roll(link, KIND_COUNT)];
    }
    link->column_count = count;
    encoder_start_table(link->encoder, types, count);
}

static void put_integer(GString *out, size_t size, uint64_t number)
{
    big_endian_store(wire_extend(out, size), size, number);
}

static void put_float(GString *out, size_t size, double number)
{
    union {
        float value;
        uint32_t bits;
    } narrow = {size == 4 && !(fabs(number) > FLT_MAX) ? (float)number : INFINITY};
    union {
        double value;
        uint64_t bits;
    } wide = {number};
    put_integer(out, size, size == 4 ? narrow.bits : wide.bits);
}

static void put_money(GString *out, size_t cents)
{
    size_t whole = cents / 100, fraction = cents % 100 * 100;
    put_integer(out, 2, (size_t)(whole > 0) + (fraction > 0));
    put_integer(out, 2, whole || !fraction ? 0 : UINT16_MAX);
    put_integer(out, 4, 2);
    if (whole)
        put_integer(out, 2, whole);
    if (fraction)
        put_integer(out, 2, fraction);
}

#define PICK(link, choices) (choices)[link_roll(link, G_N_ELEMENTS(choices))]

/* Any scale, sign and size, NaN and the infinities, and digits that PostgreSQL would not send. */
static void put_odd_numeric(Link *link, GString *out)
{
    static const uint16_t signs[] = {0, 0, 0, 0x4000, 0x4000, 0xc000, 0xd000, 0xf000};
    static const int16_t weights[] = {0, 0, 1, 2, 3, 4, 5, -1, -2, -4, -5, INT16_MAX, INT16_MIN};
    static const uint16_t places[] = {0, 1, 2, 3, 4, 7, 17, 18, 19, 16383};
    static const uint16_t digits[] = {0, 1, 922, 1000, 1200, 3372, 5807, 5808, 9999, 10000};
    size_t count = link_roll(link, 7);
    put_integer(out, 2, count + (link_roll(link, 20) == 0));
    put_integer(out, 2, (uint64_t)PICK(link, weights));
    put_integer(out, 2, PICK(link, signs));
    put_integer(out, 2, PICK(link, places));
    while (count--)
        put_integer(out, 2, PICK(link, digits));
}

static void put_odd_value(Link *link, Kind kind, GString *out)
{
    static const int64_t integers[] = {INT64_MIN, INT64_MIN + 1, INT32_MIN, -1, 0, INT32_MAX, INT64_MAX};
    static const double floats[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0, DBL_MAX, DBL_TRUE_MIN, 0x1p53, 0.1 + 0.2};
    static const char *const decimals[] = {"",
                                           "-",
                                           ".",
                                           "-0",
                                           "-0.0",
                                           "00",
                                           "01",
                                           "1.",
                                           ".5",
                                           "+1",
                                           "1e5",
                                           "1.2.3",
                                           "NaN",
                                           "0.000000000000000001",
                                           "9223372036854775807",
                                           "9223372036854775808",
                                           "-9223372036854775808",
                                           "99999999999999999999"};
    static const char *const texts[] = {"", " ", "  a", "a  ", "\\N", "a\tb\n", "\xff", "        "};
    bool odd = link_roll(link, 12) == 0;
    double decimal = ((double)link_roll(link, 20000) - 10000) / 100;
    if (kind == KIND_ODD_INTEGER) {
        put_integer(out, odd && link_roll(link, 4) == 0 ? 3 : 8, odd ? (uint64_t)PICK(link, integers) : link->serial);
    } else if (kind == KIND_ODD_FLOAT4 || kind == KIND_ODD_FLOAT8) {
        put_float(out, kind == KIND_ODD_FLOAT4 ? 4 : 8, odd ? PICK(link, floats) : decimal);
    } else if (kind == KIND_ODD_NUMERIC && odd) {
        put_odd_numeric(link, out);
    } else if (kind == KIND_ODD_NUMERIC) {
        put_money(out, link_roll(link, 300));
    } else if (kind == KIND_ODD_DECIMAL && odd) {
        g_string_append(out, PICK(link, decimals));
    } else if (kind == KIND_ODD_DECIMAL) {
        g_string_append_printf(out, "%.*f", (int)link_roll(link, 4), decimal);
    } else {
        for (size_t parts = link_roll(link, 4); parts; parts--)
            g_string_append(out, PICK(link, texts));
        g_string_append_len(out, "", odd && link_roll(link, 50) == 0);
    }
}

/* A number that looks random, and is the same for all columns of a row. */
static uint64_t scatter(uint64_t number, uint64_t salt)
{
    number = (number * 16 + salt + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (number ^ number >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32;
}

static void put_text(Link *link, Kind kind, GString *out)
{
    static const char *const statuses[] = {"new", "paid", "on its way", "delivered"};
    size_t serial = (size_t)link->serial;
    if (kind == KIND_STATUS)
        g_string_append_printf(out, "%-20s", PICK(link, statuses));
    else if (kind == KIND_PATH)
        g_string_append_printf(out, "/srv/%zx/%zx.png", (size_t)scatter(serial / 50, 0), serial * 7);
    else if (kind == KIND_CODE)
        g_string_append_printf(out, "INV-2024-%06zu", serial);
    for (size_t i = 0; i < 12 && kind == KIND_PROSE; i++)
        g_string_append_printf(out, "%s%zx", i ? " " : "", (size_t)scatter(link_roll(link, 64), 0));
    for (size_t i = 0; i < 36 && kind == KIND_UUID_TEXT; i++)
        g_string_append_c(out, i == 8 || i == 13 || i == 18 || i == 23 ? '-' : "0123456789abcdef"[link_roll(link, 16)]);
}

bool link_make_value(Link *link, Kind kind, GString *value)
{
    uint64_t quantity = 1 + scatter(link->serial, 0) % 16, product = scatter(link->serial, 1) % 200;
    uint64_t start = (700000000 + scatter(link->serial, 2) % (1 << 25)) * 1000000;
    uint64_t duration = scatter(link->serial, 3) % 256 * 1000000;
    const uint64_t integers[] = {link->serial, quantity,         product, quantity * (scatter(product, 4) % 100000),
                                 start,        start + duration, duration};
    g_string_truncate(value, 0);
    if (kind <= KIND_DURATION)
        put_integer(value, TYPES[kind] == INT4 ? 4 : 8, integers[kind]);
    else if (kind == KIND_MONEY)
        put_money(value, link_roll(link, 1 << 16));
    else if (kind == KIND_READING)
        put_float(value, 8, (double)link_roll(link, 1000) / 10);
    else if (kind == KIND_MOSTLY_NULL)
        put_integer(value, 4, 7);
    else if (kind >= KIND_ODD_INTEGER)
        put_odd_value(link, kind, value);
    else
        put_text(link, kind, value);
    for (size_t i = 0; i < 4 && kind == KIND_REFERENCE; i++)
        put_integer(value, 4, scatter(scatter(link->serial, 5) % 10000, i));
    while (kind == KIND_NOISE && value->len < 64)
        put_integer(value, 4, g_rand_int(link->random));
    return kind == KIND_MOSTLY_NULL ? link_roll(link, 100) == 0 : kind < KIND_ODD_INTEGER || link_roll(link, 10);
}

static void put_text_field(GString *out, Span value)
{
    if (!value.bytes)
        g_string_append(out, "\\N");
    for (size_t i = 0; value.bytes && i < value.size; i++) {
        char byte = (char)value.bytes[i];
        if (byte == '\t' || byte == '\n' || byte == '\\')
            g_string_append(out, byte == '\t' ? "\\t" : byte == '\n' ? "\\n" : "\\\\");
        else
            g_string_append_c(out, byte);
    }
}

void link_add_row(Link *link, const Span *values)
{
    GString *data = link->sent->data;
    if (link->sent->format == ROW_FORMAT_BINARY) {
        put_integer(data, 2, link->column_count);
        for (size_t i = 0; i < link->column_count; i++) {
            put_integer(data, 4, values[i].bytes ? values[i].size : UINT32_MAX);
            wire_put(data, values[i]);
        }
    } else {
        for (size_t i = 0; i < link->column_count; i++) {
            g_string_append(data, i ? "\t" : "");
            put_text_field(data, values[i]);
        }
        g_string_append_c(data, '\n');
    }
    link->rowid =
        rowid_item(link->rowid) < ROWS_PER_PAGE ? link->rowid + 1 : rowid_make(rowid_page(link->rowid) + 1, 1);
    batch_end_row(link->sent, link->rowid);
}

void link_fill(Link *link, RowFormat format, size_t row_count)
{
    GString *buffers[BATCH_MAX_COLUMNS];
    Span values[BATCH_MAX_COLUMNS] = {0};
    size_t column_count = link->column_count;
    for (size_t i = 0; i < column_count; i++)
        buffers[i] = g_string_new(NULL);
    batch_clear(link->sent);
    link->sent->format = format;
    for (size_t row = 0; row < row_count; row++, link->serial++) {
        for (size_t i = 0; i < column_count; i++)
            values[i] = link_make_value(link, link->kinds[i], buffers[i]) ? span_of(buffers[i]) : (Span){0};
        link_add_row(link, values);
    }
    for (size_t i = 0; i < column_count; i++)
        g_string_free(buffers[i], true);
}

size_t link_send(Link *link)
{
    g_autoptr(GError) error = NULL;
    const Batch *sent = link->sent, *received = link->received;
    bool passed = encoder_encode(link->encoder, sent, link->packed, &error)
        && decoder_decode(link->decoder, span_of(link->packed).bytes, link->packed->len, link->received, &error);
    cr_assert(passed, "%s", passed ? "" : error->message);
    cr_assert(received->format == sent->format && received->count == sent->count);
    cr_assert(span_equal(span_of(received->data), span_of(sent->data)), "the bytes differ");
    cr_assert(memcmp(received->rows, sent->rows, sent->count * sizeof(BatchRow)) == 0, "the rowids or ends differ");
    return link->packed->len;
}
