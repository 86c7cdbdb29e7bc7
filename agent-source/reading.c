#include "agent-source/reading.h"

bool reading_begin(const LeaseCall *call, size_t reads, GError **error)
{
    const Snapshot *snapshot = lease_snapshot(call->lease);
    if (reads == 0 || reads > WIRE_MAX_READS)
        return error_set(error, ERROR_MALFORMED, "a call takes 1 to %d reads, not %zu", WIRE_MAX_READS, reads);

    /* The planner would rather read a whole table than a wide range of it. */
    return snapshot_check_sound(snapshot, error) && snapshot_join(snapshot, call->session, error)
        && session_run(call->session, "SET LOCAL enable_seqscan = off; SAVEPOINT reading", error);
}

/* Going back to the savepoint releases the last read's locks on indexes, and gets past its failure. */
static Scan *start_with_path(const LeaseCall *call, const ReadQuery *query, const char *path, GError **error)
{
    g_autofree char *literal = sql_literal(path);
    g_autofree char *sql = g_strdup_printf(
        "ROLLBACK TO reading; SELECT pg_catalog.set_config('search_path', %s, true); %s", literal, query->sql->str);
    return scan_start(call->session, sql, &query->shape, error);
}

/* Planning a query inlines the functions of the table's indexes, whose bodies may rely on a search path. */
Scan *reading_start(const LeaseCall *call, const ReadQuery *query, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Scan *scan = start_with_path(call, query, "", &failure);
    if (error_has_sqlstate(failure, "42") && error_context(failure)) {
        g_clear_error(&failure);
        scan = start_with_path(call, query, lease_snapshot(call->lease)->search_path, &failure);
    }
    if (scan)
        return scan;
    if (query->table->relation && !error_context(failure))
        relation_explain_failure(query->table->relation, &failure);
    error_pass(error, &failure);
    return NULL;
}

bool reading_each(const LeaseCall *call, const WireRead *read, ScanVisitor *visit, void *data, GError **error)
{
    g_autoptr(ReadQuery) query = read_query_new(lease_catalog(call->lease), read, false, 0, error);
    g_autoptr(Scan) scan = query ? reading_start(call, query, error) : NULL;
    return scan && scan_each(scan, visit, data, error) && lease_touch(call->lease, error);
}
