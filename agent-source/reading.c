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

typedef struct {
    Inquiry inquiry;
    ReadQuery *query;
    const char *search_path;
    bool started;
} Reading;

static bool begin_copy(void *data, uint64_t rows, bool *begun, GError **error)
{
    Reading *reading = data;
    *begun = !reading->started || read_query_advance(reading->query, rows);
    reading->started = true;
    return !*begun || inquiry_run(&reading->inquiry, reading->search_path, reading->query->sql->str, error);
}

static void conceal(void *data, GError **error)
{
    const Reading *reading = data;
    if (reading->query->table->portion)
        portion_conceal(reading->query->table->portion, &reading->inquiry, error);
}

static Scan *start(Reading reading, GError **error)
{
    ScanSeries series = {begin_copy, conceal, g_memdup2(&reading, sizeof reading)};
    return scan_start_series(reading.inquiry.session, series, &reading.query->shape, error);
}

/* Planning a query inlines the functions of the table's indexes, whose bodies may rely on a search path. */
Scan *reading_start(const LeaseCall *call, ReadQuery *query, GError **error)
{
    const Portion *portion = query->table->portion;
    Reading reading = {{call->session, lease_snapshot(call->lease)}, query, ""};
    if (portion && mask_changes_any(portion->mask))
        reading.search_path = portion->mask->search_path;
    g_autoptr(GError) failure = NULL;
    Scan *scan = start(reading, &failure);
    if (error_has_sqlstate(failure, "42") && error_context(failure) && !*reading.search_path) {
        g_clear_error(&failure);
        reading.search_path = reading.inquiry.snapshot->search_path;
        scan = start(reading, &failure);
    }
    if (scan)
        return scan;
    if (portion)
        conceal(&reading, &failure);
    else if (query->table->relation && !error_context(failure))
        relation_explain_failure(query->table->relation, &failure);
    error_pass(error, &failure);
    return NULL;
}

bool reading_each(const LeaseCall *call, ReadQuery *query, ScanVisitor *visit, void *data, GError **error)
{
    g_autoptr(Scan) scan = reading_start(call, query, error);
    return scan && scan_each(scan, visit, data, error) && lease_touch(call->lease, error);
}
