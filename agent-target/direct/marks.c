#include "agent-target/direct/marks.h"

#include "common/pg/array.h"

/* A mark is a row of COPY's binary format, with two bigints. */
typedef struct __attribute__((packed)) {
    uint16_t field_count;
    uint32_t rowid_size;
    uint32_t page, item;
    uint32_t version_size;
    uint32_t file, writer;
} Mark;

enum {
    TYPE_TID = 27,
    TID_SIZE = 6,
    XID_SIZE = 4,
    LENGTH_SIZE = 4,
};

char *marks_lease_name(const char *snapshot, const char *oldest_running)
{
    /* A snapshot's name may come round again after a restart. */
    g_autofree char *unique = g_uuid_string_random();
    return g_strjoin("/", snapshot, oldest_running, unique, NULL);
}

bool marks_join(Session *session, const char *lease, GError **error)
{
    g_autofree char *snapshot = g_strndup(lease, strcspn(lease, "/")), *literal = sql_literal(snapshot);
    g_autoptr(GError) failure = NULL;
    if (session_runf(
            session, &failure,
            "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT %s; SET LOCAL search_path TO DEFAULT;"
            "SELECT pg_catalog.set_config('search_path', pg_catalog.concat('pg_catalog,', "
            "pg_catalog.current_setting('search_path')), true)"
            " WHERE pg_catalog.current_setting('search_path') <> ''",
            literal))
        return true;
    session_rollback(session);
    return error_is(failure, ERROR_FAILED) ? error_set(error, ERROR_LEASE_LOST, "the snapshot's session has ended")
                                           : error_pass(error, &failure);
}

bool marks_lose(const char *quoted, GError **error)
{
    return error_set(error, ERROR_LEASE_LOST, "%s was truncated, rewritten, altered or dropped during the copy",
                     quoted);
}

bool marks_fail(const char *quoted, GError **failure, GError **error)
{
    bool gone = error_has_sqlstate(*failure, "42P01") || error_has_sqlstate(*failure, "3F000")
        || error_has_sqlstate(*failure, "42703");
    return gone && !error_context(*failure) ? marks_lose(quoted, error) : error_pass(error, failure);
}

static char *guard_for(const char *quoted, Oid file)
{
    g_autofree char *literal = sql_literal(quoted);
    return g_strdup_printf("pg_catalog.pg_relation_filenode(%s) = '%u'::oid", literal, file);
}

/* `row` has a flag for the guard, which this returns, and then all tids and all xids, or NULLs if there are none. */
static bool add_marks(const MarkedTable *table, const char *row, Batch *batch)
{
    const char *flag = row + sizeof(uint16_t) + LENGTH_SIZE, *rowids = flag + 1 + LENGTH_SIZE;
    uint64_t size = copy_integer(rowids - LENGTH_SIZE, LENGTH_SIZE);
    size_t count = size == UINT32_MAX ? 0 : size / TID_SIZE;
    g_string_set_size(batch->data, count * sizeof(Mark));
    batch_reserve(batch, count);
    for (size_t i = 0; i < count; i++) {
        const char *tid = rowids + i * TID_SIZE, *xid = rowids + size + LENGTH_SIZE + i * XID_SIZE;
        Rowid rowid = rowid_make((uint32_t)copy_integer(tid, 4), (uint32_t)copy_integer(tid + 4, 2));
        ((Mark *)batch->data->str)[i] = (Mark){GUINT16_TO_BE(2),
                                               GUINT32_TO_BE(8),
                                               GUINT32_TO_BE(rowid_page(rowid)),
                                               GUINT32_TO_BE(rowid_item(rowid)),
                                               GUINT32_TO_BE(8),
                                               GUINT32_TO_BE(table->file),
                                               GUINT32_TO_BE((uint32_t)copy_integer(xid, XID_SIZE) ^ table->layout)};
        batch->rows[batch->count++] = (BatchRow){rowid, (i + 1) * sizeof(Mark)};
    }
    return *flag != 0;
}

static char *select_marks(const MarkedTable *table, Rowid after, Rowid last)
{
    g_autofree char *guard = guard_for(table->quoted, table->file);
    GString *sql = g_string_new(NULL);
    g_string_printf(sql,
                    "SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0;"
                    "COPY (SELECT (%s) IS TRUE, string_agg(tidsend(ctid), ''), string_agg(xidsend(xmin), '')"
                    " FROM ONLY %s WHERE ctid > '",
                    guard, table->quoted);
    rowid_print(sql, after);
    rowid_print(g_string_append(sql, "' AND ctid <= '"), last);
    return g_string_free(g_string_append(sql, "') TO STDOUT (FORMAT binary)"), false);
}

bool marks_read(Session *session, const char *lease, const MarkedTable *table, Rowid after, Rowid last, Batch *batch,
                GError **error)
{
    g_autofree char *sql = select_marks(table, after, last);
    g_autoptr(GError) failure = NULL;
    batch_clear(batch);
    batch->format = ROW_FORMAT_BINARY;
    bool holds = false, more = marks_join(session, lease, &failure) && session_copy_start(session, sql, &failure);
    for (bool first = true; more; first = false) {
        char *message = NULL;
        size_t size = 0;
        more = session_copy_read(session, &message, &size, &failure) && message;
        if (more && first)
            holds = add_marks(table, message + COPY_BINARY_HEADER_SIZE, batch);
        PQfreemem(message);
    }
    session_rollback(session);
    return failure ? marks_fail(table->quoted, &failure, error) : holds || marks_lose(table->quoted, error);
}

static const Mark *mark_at(const Batch *batch, size_t row)
{
    return (const Mark *)(batch->data->str + batch_row_start(batch, row));
}

GString *marks_rowids(const Batch *batch, size_t first, size_t end)
{
    GString *array = array_new(TYPE_TID, end - first);
    for (size_t row = first; row < end; row++) {
        const char *page = (const char *)mark_at(batch, row) + offsetof(Mark, page);
        const char tid[TID_SIZE] = {page[0], page[1], page[2], page[3], page[6], page[7]};
        array_append(array, (CopyField){tid, sizeof tid});
    }
    return array;
}

char *marks_guard(const char *quoted, const Batch *batch)
{
    return guard_for(quoted, GUINT32_FROM_BE(mark_at(batch, 0)->file));
}

char *marks_span(const char *lease, const char *guard, const Batch *batch, size_t first, size_t end)
{
    for (size_t row = first; row < end; row++) {
        const Mark *mark = mark_at(batch, row);
        if (batch->rows[row].rowid != rowid_make(GUINT32_FROM_BE(mark->page), GUINT32_FROM_BE(mark->item)))
            return NULL;
    }
    GString *sql = g_string_new("ctid >= '");
    rowid_print(sql, batch->rows[first].rowid);
    rowid_print(g_string_append(sql, "' AND ctid <= '"), batch->rows[end - 1].rowid);
    /* As a condition of its own, the guard would add a node to the plan that takes each row apart. */
    g_string_append_printf(sql, "' AND pg_catalog.age(xmin) > (SELECT pg_catalog.age('%u'::xid) WHERE %s)",
                           (uint32_t)g_ascii_strtoull(strchr(lease, '/') + 1, NULL, 10), guard);
    return g_string_free(sql, false);
}
