#include "agent-target/load/writer.h"

#include "agent-target/direct/moving.h"
#include "agent-target/plan/transform.h"
#include "common/pg/array.h"
#include "common/pg/columns.h"

enum {
    /* Arrays of this size together stay in the processor's cache at both ends. */
    INSERT_BYTES = 256 << 10,
    /* A session keeps what it has prepared, which is too much for thousands of small tables. */
    PREPARED_TABLE_BYTES = 8 << 20,
};

static char *copy_statement(const Table *table)
{
    return g_strdup_printf(*table->column_list ? "COPY %s (%s) FROM STDIN%s" : "COPY %s%s FROM STDIN%s",
                           table->destination, table->column_list, table->as_text ? "" : " (FORMAT binary)");
}

bool writer_write_ahead(Session *session, const char *prelude, const Table *table, const Batch *batch, size_t first,
                        size_t end, GError **error)
{
    g_autofree char *copy = prelude ? copy_statement(table) : NULL;
    g_autofree char *sql = prelude ? g_strconcat(prelude, copy, NULL) : NULL;
    size_t start = batch_row_start(batch, first);
    return (!sql
            || (session_copy_start(session, sql, error)
                && (table->as_text || session_copy_write(session, COPY_BINARY_HEADER, COPY_BINARY_HEADER_SIZE, error))))
        && session_copy_write(session, batch->data->str + start, batch_row_start(batch, end) - start, error);
}

static bool check_count(uint64_t written, size_t count, GError **error)
{
    return written == count
        || error_set(error, ERROR_FAILED, "the database took %" G_GUINT64_FORMAT " of %zu rows", written, count);
}

bool writer_finish_ahead(Session *session, const Table *table, size_t count, GError **error)
{
    uint64_t written = 0;
    return (table->as_text || session_copy_write(session, COPY_BINARY_TRAILER, COPY_BINARY_TRAILER_SIZE, error))
        && session_copy_finish(session, &written, error) && check_count(written, count, error);
}

/* Each column is one parameter, an array. So no table is needed to hold the rows that the expressions read. */
static char *insert_statement(const Table *table)
{
    GString *sql = g_string_append(g_string_new(table->insert), "(SELECT");
    for (size_t i = 0; i < table->columns->len; i++)
        g_string_append_printf(sql, "%s pg_catalog.unnest($%zu::%s[])", i ? "," : "", i + 1,
                               table->as_text ? "text" : ((const WireColumn *)table->columns->pdata[i])->type);
    return g_string_free(g_string_append(g_string_append_c(sql, ')'), table->insert_end), false);
}

static void array_free(void *array)
{
    g_string_free(array, true);
}

static GPtrArray *transpose(const Table *table, const Batch *batch, size_t first, size_t end, GError **error)
{
    size_t count = table->columns->len;
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func(array_free);
    g_autofree CopyField *fields = g_new(CopyField, count);
    g_autoptr(GString) value = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(arrays,
                        array_new(table->as_text ? TYPE_TEXT : ((const WireColumn *)table->columns->pdata[i])->type_oid,
                                  end - first));
    for (size_t row = first; row < end; row++) {
        if (!copy_split_row(batch, row, fields, count, error))
            return NULL;
        for (size_t i = 0; i < count; i++) {
            if (table->as_text && fields[i].data) {
                copy_unescape(fields[i], value);
                fields[i] = (CopyField){value->str, value->len};
            }
            array_append(arrays->pdata[i], fields[i]);
        }
    }
    return g_steal_pointer(&arrays);
}

static bool insert_rows(Session *session, const Table *table, const Batch *batch, size_t first, size_t end,
                        uint64_t *written, GError **error)
{
    g_autofree char *sql = insert_statement(table);
    for (size_t stop = first; first < end; first = stop) {
        while (stop < end && batch_row_start(batch, stop) - batch_row_start(batch, first) < INSERT_BYTES)
            stop++;
        g_autoptr(GPtrArray) arrays = transpose(table, batch, first, stop, error);
        uint64_t inserted = 0;
        if (!arrays
            || !array_execute(session, table->size_bytes > PREPARED_TABLE_BYTES ? session_query_often : session_query,
                              sql, (GString **)arrays->pdata, arrays->len, &inserted, error))
            return false;
        *written += inserted;
    }
    return true;
}

bool writer_write(Session *session, const char *prelude, const Table *table, const Batch *batch, size_t first,
                  size_t end, GError **error)
{
    if (!table->insert)
        return writer_write_ahead(session, prelude, table, batch, first, end, error)
            && writer_finish_ahead(session, table, end - first, error);
    uint64_t written = 0;
    return session_runf(session, error, "%s" TRANSFORM_SETTINGS, prelude)
        && (table->run->direct_db ? moving_insert : insert_rows)(session, table, batch, first, end, &written, error)
        && check_count(written, end - first, error);
}

static bool has_any_sqlstate(const GError *error, const char *const *prefixes)
{
    while (*prefixes && !error_has_sqlstate(error, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

bool writer_blames_rows(const Table *table, const GError *failure)
{
    static const char *const CAUSES[] = {"22", "23", "P0001", "P0002", "P0004", "54000", NULL};
    /* A value that names something which is not there, as a regclass does, or that its type cannot parse. */
    static const char *const CAUSES_IN_INPUT[] = {"42P01", "42704", "42883", "42725", "42601", "3F000", NULL};
    /* An expression may raise whatever it likes. These are about the server, the transaction or the statement. */
    static const char *const NO_CAUSES[] = {"08", "0A", "25", "28", "3F", "40", "42", "53",
                                            "55", "57", "58", "72", "F0", "XX", NULL};
    if (!error_is(failure, ERROR_FAILED) || !error_sqlstate(failure) || error_has_sqlstate(failure, "22P04"))
        return false;
    if (table->insert)
        return !has_any_sqlstate(failure, NO_CAUSES);
    return has_any_sqlstate(failure, CAUSES)
        || (has_any_sqlstate(failure, CAUSES_IN_INPUT) && error_context(failure)
            && g_str_has_prefix(error_context(failure), "COPY "));
}

char *writer_describe(const Table *table)
{
    if (!table->insert)
        return copy_statement(table);
    return table->run->direct_db ? moving_describe(table) : insert_statement(table);
}
