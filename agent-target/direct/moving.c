#include "agent-target/direct/moving.h"

#include <inttypes.h>

#include "agent-target/direct/marks.h"
#include "agent-target/ledger/store.h"
#include "agent-target/plan/transform.h"
#include "common/pg/array.h"

/* The subquery keeps the planner from weighing each rowid. */
#define BY_ROWID "ctid = ANY ((SELECT $1::tid[])::tid[])"

#define START_OVER "ROLLBACK TO rows;" TRANSFORM_SETTINGS

enum {
    /* For fewer rows, a span saves too little to risk doing the work twice. */
    MIN_SPAN_ROWS = 1000
};

static char *insert_present(const Table *table, const char *rows, const char *guard)
{
    return g_strdup_printf("%s(SELECT %s FROM ONLY %s WHERE %s AND %s)%s", table->insert, table->column_list,
                           table->quoted, rows, guard, table->insert_end);
}

char *moving_describe(const Table *table)
{
    return insert_present(table, BY_ROWID, "true");
}

/* Each row waits in longhaul.Stage as text, under numbers from `base` on that no other slice has. */
static bool stage(Session *side, const Table *table, const char *guard, GString *rowids, int64_t base, size_t count,
                  GError **error)
{
    g_autofree char *sql = g_strdup_printf("INSERT INTO longhaul.Stage SELECT %d, %" PRId64
                                           " + row_number() OVER (), textsend(ROW(t.*)::text) FROM ONLY %s t"
                                           " WHERE " BY_ROWID " AND %s",
                                           table->id, base, table->quoted, guard);
    uint64_t staged = 0;
    g_autoptr(GError) failure = NULL;
    if (!marks_join(side, table->run->lease, &failure)
        || !array_execute(side, session_query, sql, &rowids, 1, &staged, &failure))
        return marks_fail(table->quoted, &failure, error);
    return staged == count ? session_run(side, "COMMIT", error) : marks_lose(table->quoted, error);
}

static bool insert_from_snapshot(Session *session, const Table *table, const char *guard, GString *rowids, size_t count,
                                 uint64_t *written, GError **error)
{
    static atomic_int_least64_t last_number;
    int64_t base = atomic_fetch_add(&last_number, (int64_t)count);
    g_autofree char *slice =
        g_strdup_printf("longhaul.Stage WHERE TableID = %d AND BatchNo > %" PRId64 " AND BatchNo <= %" PRId64,
                        table->id, base, base + (int64_t)count);
    g_autoptr(Session) side = store_open_worker(table->run->direct_db, NULL, error);
    if (!side || !stage(side, table, guard, rowids, base, count, error))
        return false;
    g_autofree char *sql = g_strdup_printf("%s(SELECT %s FROM (SELECT (staged).* FROM (SELECT "
                                           "pg_catalog.convert_from(Packed, pg_catalog.pg_client_encoding())::%s"
                                           " AS staged FROM %s OFFSET 0) AS s) AS t)%s",
                                           table->insert, table->column_list, table->quoted, slice, table->insert_end);
    bool inserted =
        session_run(session, START_OVER, error) && array_execute(session, session_query, sql, NULL, 0, written, error);
    return session_runf(side, inserted ? error : NULL, "DELETE FROM %s", slice) && inserted;
}

bool moving_insert(Session *session, const Table *table, const Batch *batch, size_t first, size_t end,
                   uint64_t *written, GError **error)
{
    g_autofree char *guard = marks_guard(table->quoted, batch);
    g_autofree char *span =
        end - first >= MIN_SPAN_ROWS ? marks_span(table->run->lease, guard, batch, first, end) : NULL;
    g_autofree char *quick = span ? insert_present(table, span, "true") : NULL;
    g_autoptr(GError) failure = NULL;
    if (quick && !array_execute(session, session_query, quick, NULL, 0, written, &failure))
        return marks_fail(table->quoted, &failure, error);
    if (quick && *written == end - first)
        return true;
    if (quick && !session_run(session, START_OVER, error))
        return false;
    g_autoptr(GString) rowids = marks_rowids(batch, first, end);
    g_autofree char *sql = insert_present(table, BY_ROWID, guard);
    if (!array_execute(session, session_query, sql, &rowids, 1, written, &failure))
        return marks_fail(table->quoted, &failure, error);
    return *written == end - first || insert_from_snapshot(session, table, guard, rowids, end - first, written, error);
}

PGresult *moving_read_row(Session *session, const Table *table, const Batch *batch, size_t row, GError **error)
{
    g_autoptr(GString) rowids = marks_rowids(batch, row, row + 1);
    g_autofree char *guard = marks_guard(table->quoted, batch);
    g_autofree char *sql =
        g_strdup_printf("SELECT %s FROM ONLY %s WHERE " BY_ROWID " AND %s", table->column_list, table->quoted, guard);
    Parameters parameters = {1, (const char *[]){rowids->str}, (int[]){(int)rowids->len}, (int[]){1}};
    g_autoptr(PGresult) found =
        marks_join(session, table->run->lease, error) ? session_query(session, sql, parameters, error) : NULL;
    session_rollback(session);
    if (found && PQntuples(found) != 1) {
        marks_lose(table->quoted, error);
        return NULL;
    }
    return g_steal_pointer(&found);
}
