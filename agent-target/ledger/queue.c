#include "agent-target/ledger/queue.h"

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

bool queue_add(Session *session, Readable *readable, const Range *range, const Batch *batch, const GArray *rejects,
               GError **error)
{
    if (rejects->len == 0)
        return true;
    g_autoptr(Bulk) entries = bulk_new(10);
    g_autoptr(GString) rowid = g_string_new(NULL);
    for (guint i = 0; i < rejects->len; i++) {
        const Reject *reject = &g_array_index(rejects, Reject, i);
        g_autofree char *data = NULL, *key = NULL;
        if (!readable_row(readable, range->table, batch, reject->row, &data, &key, error))
            return false;
        g_autofree char *message = shorten(reject->error->message), *detail = shorten(error_detail(reject->error));
        Digest hash = digest_of_rows(batch, reject->row, reject->row + 1);
        rowid_print(g_string_truncate(rowid, 0), batch->rows[reject->row].rowid);
        bulk_add(entries,
                 PARAMS(NUMBER(range->table->id), NUMBER(range->first_page), rowid->str, key, data,
                        error_sqlstate(reject->error), message, detail, NUMBER(hash.low), NUMBER(hash.high)));
    }
    return session_run(session, "SET LOCAL search_path = ''", error)
        && session_execute(session, SQL_QUEUE_INSERT, bulk_parameters(entries), error);
}

bool queue_settle(Session *session, Table *table, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    const WireTable *source = table->source;
    if (source->n_key > 0) {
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
    table->has_superseded = false;
    return session_runf(
        session, error,
        "%s UPDATE longhaul.ReplQueue SET Outcome = 'gone' WHERE TableID = %d AND Outcome = 'superseded'", sql->str,
        table->id);
}
