#include "agent-target/load/readable.h"

#include <jansson.h>

#include "agent-target/direct/moving.h"
#include "common/pg/columns.h"
#include "common/pg/copy.h"

enum {
    /* Above the size of any key that an index can hold. */
    MAX_VALUE_BYTES = 10000,
    VALUES_PER_QUERY = 256,
};

struct Readable {
    const char *conninfo;
    const Stop *stop;
    bool ascii_only;
    /* Apart from the loader's, so that a value which it cannot read spoils no transaction. */
    Session *session;
};

Readable *readable_new(const char *conninfo, const Stop *stop, const Session *like)
{
    bool ascii_only = !g_str_equal(PQparameterStatus(session_connection(like), "server_encoding"), "UTF8");
    return g_memdup2(&(Readable){conninfo, stop, ascii_only}, sizeof(Readable));
}

void readable_free(Readable *readable)
{
    g_clear_pointer(&readable->session, session_close);
    g_free(readable);
}

static json_t *text_value(const Readable *readable, const char *bytes, size_t size)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *at = bytes, *end = bytes + size;
    while (at < end && text->len < MAX_VALUE_BYTES) {
        gunichar character = g_utf8_get_char_validated(at, end - at);
        if (character == 0 || !g_unichar_validate(character) || (readable->ascii_only && character > 0x7f)) {
            g_string_append_printf(text, "\\x%02x", (uint8_t)*at++);
        } else {
            g_string_append_unichar(text, character);
            at = g_utf8_next_char(at);
        }
    }
    if (at < end)
        g_string_append_printf(text, "... (%zu bytes)", size);
    return json_stringn(text->str, text->len);
}

static json_t *hex_value(CopyField field)
{
    g_autoptr(GString) text = g_string_new("\\x");
    for (size_t i = 0; i < MIN(field.size, MAX_VALUE_BYTES / 2); i++)
        g_string_append_printf(text, "%02x", (uint8_t)field.data[i]);
    if (field.size > MAX_VALUE_BYTES / 2)
        g_string_append_printf(text, "... (%zu bytes)", field.size);
    return json_stringn(text->str, text->len);
}

/* Returns NULL for a value that only the database can read. */
static json_t *plain_value(const Readable *readable, const WireColumn *column, RowFormat format, CopyField field)
{
    if (!field.data)
        return json_null();
    if (format == ROW_FORMAT_TEXT) {
        g_autoptr(GString) value = g_string_new(NULL);
        copy_unescape(field, value);
        return text_value(readable, value->str, value->len);
    }
    if (columns_is_sent_as_text(column)) {
        CopyField text = columns_text_of(column, field);
        return text_value(readable, text.data, text.size);
    }
    return column->type_oid == TYPE_BYTEA || field.size > 10 * (size_t)MAX_VALUE_BYTES ? hex_value(field) : NULL;
}

static bool connect_once(Readable *readable, GError **error)
{
    if (!readable->session)
        readable->session = session_open(readable->conninfo, SESSION_READING, readable->stop, error);
    return readable->session != NULL;
}

/* Has the database print those values of `rows` rows that are still NULL. */
static bool print_values(Readable *readable, const Table *table, const CopyField *fields, json_t **values, size_t rows,
                         GError **error)
{
    size_t columns = table->columns->len, total = rows * columns;
    g_autofree const char **data = g_new(const char *, total);
    g_autofree int *lengths = g_new(int, total), *formats = g_new(int, total);
    g_autoptr(GString) sql = g_string_new(NULL);
    int count = 0;
    for (size_t i = 0; i < total; i++) {
        if (values[i])
            continue;
        data[count] = fields[i].data;
        lengths[count] = (int)fields[i].size;
        formats[count++] = 1;
        g_string_append_printf(sql, "%s $%d::%s", count > 1 ? "," : "SELECT", count,
                               ((const WireColumn *)table->columns->pdata[i % columns])->type);
    }
    if (count == 0)
        return true;
    g_autoptr(PGresult) printed = connect_once(readable, error)
        ? session_query(readable->session, sql->str, (Parameters){count, data, lengths, formats}, error)
        : NULL;
    for (size_t i = 0, at = 0; printed && i < total; i++) {
        const char *text = values[i] ? NULL : PQgetvalue(printed, 0, (int)at++);
        if (text)
            values[i] = text_value(readable, text, strlen(text));
    }
    return printed != NULL;
}

/* The values of a row that the database cannot print are shown in hexadecimal. */
static bool print_or_dump(Readable *readable, const Table *table, const CopyField *fields, json_t **values, size_t rows,
                          GError **error)
{
    size_t columns = table->columns->len;
    if (rows > 1 && print_values(readable, table, fields, values, rows, NULL))
        return true;
    for (size_t row = 0; row < rows; row++, fields += columns, values += columns) {
        g_autoptr(GError) failure = NULL;
        if (!print_values(readable, table, fields, values, 1, &failure) && !error_is(failure, ERROR_FAILED))
            return error_pass(error, &failure);
        for (size_t i = 0; i < columns; i++)
            values[i] = values[i] ? values[i] : hex_value(fields[i]);
    }
    return true;
}

static bool read_fetched(Readable *readable, const Table *table, const Batch *batch, const size_t *rows, size_t count,
                         json_t **values, GError **error)
{
    size_t columns = table->columns->len;
    g_autofree CopyField *fields = g_new(CopyField, count * columns);
    for (size_t row = 0, at = 0; row < count; row++) {
        if (!copy_split_row(batch, rows[row], fields + at, columns, error))
            return false;
        for (size_t i = 0; i < columns; i++, at++)
            values[at] = plain_value(readable, table->columns->pdata[i], batch->format, fields[at]);
    }
    return print_or_dump(readable, table, fields, values, count, error);
}

static bool read_marked(Readable *readable, const Table *table, const Batch *batch, size_t row, json_t **values,
                        GError **error)
{
    g_autoptr(PGresult) found =
        connect_once(readable, error) ? moving_read_row(readable->session, table, batch, row, error) : NULL;
    for (int i = 0; found && i < PQnfields(found); i++)
        values[i] = PQgetisnull(found, 0, i)
            ? json_null()
            : text_value(readable, PQgetvalue(found, 0, i), (size_t)PQgetlength(found, 0, i));
    return found != NULL;
}

/* Takes the values. */
static void add_texts(const Table *table, json_t **values, GPtrArray *texts)
{
    g_autoptr(json_t) all = json_object();
    g_autoptr(json_t) keyed = json_object();
    for (size_t i = 0; i < table->columns->len; i++) {
        const WireColumn *column = table->columns->pdata[i];
        g_autofree char *name = g_utf8_make_valid(column->name, -1);
        if (table_key_has(table, column))
            json_object_set(keyed, name, values[i]);
        json_object_set_new(all, name, values[i]);
    }
    bool has_key = table->source->n_key && json_object_size(keyed) == table->source->n_key;
    g_ptr_array_add(texts, json_dumps(all, JSON_COMPACT));
    g_ptr_array_add(texts, has_key ? json_dumps(keyed, JSON_COMPACT) : NULL);
}

bool readable_rows(Readable *readable, const Table *table, const Batch *batch, const size_t *rows, size_t count,
                   GPtrArray *texts, GError **error)
{
    size_t columns = table->columns->len, step = table->run->direct_db ? 1 : VALUES_PER_QUERY / (columns + 1) + 1;
    bool printed = true;
    for (size_t first = 0; printed && first < count; first += step) {
        size_t some = MIN(step, count - first);
        g_autofree json_t **values = g_new0(json_t *, some * columns + 1);
        printed = table->run->direct_db ? read_marked(readable, table, batch, rows[first], values, error)
                                        : read_fetched(readable, table, batch, rows + first, some, values, error);
        for (size_t row = 0; row < some; row++)
            add_texts(table, values + row * columns, texts);
    }
    return printed;
}

bool readable_row(Readable *readable, const Table *table, const Batch *batch, size_t row, char **data, char **key,
                  GError **error)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    bool printed = readable_rows(readable, table, batch, &row, 1, texts, error);
    *data = texts->pdata[0];
    *key = texts->pdata[1];
    return printed;
}
