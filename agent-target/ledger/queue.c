#include "agent-target/ledger/queue.h"

#include "agent-target/plan/mapping.h"
#include "agent-target/sql.h"
#include "common/pg/bulk.h"

/* An error may quote a value of any size. */
static char *shorten(const char *text)
{
    enum {
        MAX_BYTES = 2000
    };
    if (!text)
        return NULL;
    size_t length = strnlen(text, MAX_BYTES);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return g_strdup_printf("%.*s%s", (int)length, text, text[length] ? "..." : "");
}

bool queue_add(Session *session, Readable *readable, const Table *table, const Batch *batch, const GArray *rejects,
               GError **error)
{
    if (rejects->len == 0)
        return true;
    g_autofree size_t *rows = g_new(size_t, rejects->len);
    for (guint i = 0; i < rejects->len; i++)
        rows[i] = g_array_index(rejects, Reject, i).row;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    if (!readable_rows(readable, table, batch, rows, rejects->len, texts, error))
        return false;
    g_autoptr(Bulk) entries = bulk_new(10);
    g_autoptr(GString) rowid = g_string_new(NULL);
    for (guint i = 0; i < rejects->len; i++) {
        const Reject *reject = &g_array_index(rejects, Reject, i);
        const char *data = texts->pdata[2 * (size_t)i], *key = texts->pdata[2 * (size_t)i + 1];
        g_autofree char *message = shorten(reject->error->message), *detail = shorten(error_detail(reject->error));
        Digest hash = digest_of_rows(batch, reject->row, reject->row + 1);
        rowid_print(g_string_truncate(rowid, 0), batch->rows[reject->row].rowid);
        bulk_add(entries,
                 PARAMS(NUMBER(table->id), NUMBER(table_range_of(table, batch->rows[reject->row].rowid)->first_page),
                        rowid->str, key, data, error_sqlstate(reject->error), message, detail, NUMBER(hash.low),
                        NUMBER(hash.high)));
    }
    return session_run(session, "SET LOCAL search_path = ''", error)
        && session_execute(session, SQL_QUEUE_INSERT, bulk_parameters(entries), error);
}

bool queue_supersede(Session *session, const GPtrArray *tables, GError **error)
{
    g_autoptr(GString) ids = g_string_new("{}");
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < tables->len; i++) {
        sql_array_add(ids, NUMBER(((const Table *)tables->pdata[i])->id));
        g_hash_table_insert(by_id, GINT_TO_POINTER(((const Table *)tables->pdata[i])->id), tables->pdata[i]);
    }
    g_autoptr(PGresult) affected = session_query_often(session, SQL_QUEUE_SUPERSEDE, PARAMS(ids->str), error);
    FOR_ROWS(row, affected)
        ((Table *)g_hash_table_lookup(by_id, GINT_TO_POINTER(row_number(row, "TableID"))))->has_superseded = true;
    return affected != NULL;
}

bool queue_settle(Session *session, Table *table, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    const WireTable *source = table->source;
    bool has_key = source->n_key > 0;
    for (size_t i = 0; i < source->n_key; i++)
        has_key &= mapping_keeps(table, source->columns[source->key[i]]->name);
    if (has_key) {
        g_autofree char *search_path = run_search_path_sql(table->run);
        g_string_assign(sql, search_path);
        g_string_append_printf(
            sql,
            "UPDATE longhaul.ReplQueue q SET Outcome = 'loaded' WHERE TableID = %d AND Outcome = 'superseded'"
            " AND EXISTS (SELECT FROM (SELECT * FROM %s) t WHERE true",
            table->id, table->scope);
        for (size_t i = 0; i < source->n_key; i++) {
            g_autofree char *name = sql_name(source->columns[source->key[i]]->name);
            g_autofree char *literal = sql_literal(source->columns[source->key[i]]->name);
            g_string_append_printf(sql, " AND pg_catalog.format('%%s', t.%s) = q.RowKey ->> %s COLLATE \"C\"", name,
                                   literal);
        }
        g_string_append(sql, ");");
    }
    g_string_append_printf(
        sql,
        "UPDATE longhaul.ReplQueue SET Outcome = 'gone' WHERE TableID = %d AND Outcome = 'superseded';"
        "SELECT count(*) FILTER (WHERE NOT Applied) AS errors, count(*) FILTER (WHERE Outcome = 'discarded') AS waived"
        " FROM longhaul.ReplQueue WHERE TableID = %d",
        table->id, table->id);
    g_autoptr(PGresult) counts = session_query(session, sql->str, NO_PARAMS, error);
    if (!counts)
        return false;
    table->has_superseded = false;
    table->errors = (uint64_t)row_number(first_row(counts), "errors");
    table->waived = (uint64_t)row_number(first_row(counts), "waived");
    return true;
}
