#include "agent-target/ledger/ledger.h"

#include "agent-target/ledger/queue.h"
#include "agent-target/ledger/store.h"
#include "agent-target/sql.h"
#include "common/pg/bulk.h"

static const char *const RUN_STATES[] = {"LOADING", "FINISHING", "DROPPING", "ENDED", "SUPERSEDED", NULL};
static const char *const TABLE_STATES[] = {"IN PROCESS", "COMPLETED", "FAILED", NULL};
static const char *const STEP_STATES[] = {"PENDING", "DONE", "SKIPPED", NULL};

/* The ledger's constraints allow no other state. */
static unsigned state_of(Row row, const char *const *states)
{
    unsigned state = 0;
    while (states[state + 1] && !g_str_equal(states[state], row_text(row, "State")))
        state++;
    return state;
}

static Table *table_of(const Run *run, Row row)
{
    return run_find_table(run, row_text(row, "SchemaName"), row_text(row, "TableName"));
}

PGresult *ledger_list_runs(Session *session, char *const *patterns, char *const *excludes, const char *load_name,
                           GError **error)
{
    g_autofree char *pattern_array = sql_array(patterns);
    g_autofree char *exclude_array = sql_array(excludes);
    return session_query(session, SQL_RUNS_READ, PARAMS(pattern_array, exclude_array, load_name), error);
}

RunState ledger_run_state(Row listed)
{
    return state_of(listed, RUN_STATES);
}

static void read_pattern(Run *run, Row row)
{
    g_ptr_array_add(row_flag(row, "excluding") ? run->excludes : run->patterns, row_copy(row, "pattern"));
}

static void read_table(Run *run, Row row)
{
    Table *table = run_add_table(run, row_text(row, "SchemaName"), row_text(row, "TableName"),
                                 (Longhaul__V1__Table__Kind)row_number(row, "Kind"));
    table->id = (int)row_number(row, "TableID");
    table->destination = row_copy(row, "Destination");
    table->redirected = row_flag(row, "is_redirected");
    table->routed = table->redirected ? row_flag(row, "is_routed") : !g_str_equal(table->destination, table->quoted);
    table->transform = row_copy(row, "transformation");
    table->shaped = table->redirected || *table->transform;
    table->scope = row_copy(row, "Scope");
    table->readback = row_copy(row, "Readback");
    table->column_list = row_copy(row, "Columns");
    table->as_text = row_flag(row, "AsText");
    table->size_bytes = (uint64_t)row_number(row, "SizeBytes");
    table->must_empty = row_flag(row, "MustEmpty");
    table->rows_to_empty = table->must_empty ? (uint64_t)row_number(row, "RowsToEmpty") : 0;
    table->analyzed = row_flag(row, "Analyzed");
    table->state = state_of(row, TABLE_STATES);
    table->may_replace = row_flag(row, "MayReplace") && table->state != TABLE_COMPLETED;
    table->errors = (uint64_t)row_number(row, "errors");
    table->waived = (uint64_t)row_number(row, "waived");
    table->has_superseded = row_flag(row, "superseded");
}

static void read_range(Run *run, Row row)
{
    Range *range = table_add_range(table_of(run, row), (uint32_t)row_number(row, "FirstPage"),
                                   (uint32_t)row_number(row, "EndPage"));
    rowids_parse(range->cache, row_text(row, "RowidCache"));
    range->digest = (Digest){(uint64_t)row_number(row, "RowsRead"), (uint64_t)row_number(row, "DigestLow"),
                             (uint64_t)row_number(row, "DigestHigh")};
    range->loaded = (uint64_t)row_number(row, "RowsLoaded");
    range->done = row_flag(row, "Done");
}

static void read_step(Run *run, Row row)
{
    WireStep *step = wire_step_new();
    step->kind = (StepKind)row_number(row, "Kind");
    step->title = row_copy(row, "Title");
    step->sql = row_copy(row, "Statement");
    step->object_type = row_copy(row, "ObjectType");
    step->object_identity = row_copy(row, "ObjectIdentity");
    step->part_of = (uint32_t)row_number(row, "PartOf");
    step->constraint_name = row_copy(row, "ConstraintName");
    if (row_text(row, "TableName"))
        step->table = wire_name(row_text(row, "SchemaName"), row_text(row, "TableName"));
    run_add_step(run, step, state_of(row, STEP_STATES));
}

static bool read_each(Session *session, Run *run, const char *sql, void (*read)(Run *, Row), GError **error)
{
    g_autoptr(PGresult) rows = session_query(session, sql, PARAMS(NUMBER(run->id)), error);
    FOR_ROWS(row, rows)
        read(run, row);
    return rows != NULL;
}

Run *ledger_read_run(Session *session, Row listed, GError **error)
{
    g_autoptr(Run) run = run_new();
    run->id = (int)row_number(listed, "RunID");
    run->state = ledger_run_state(listed);
    run->address = row_copy(listed, "Address");
    run->export_name = row_copy(listed, "Export");
    run->database_id = row_copy(listed, "DatabaseID");
    run->no_owner = row_flag(listed, "NoOwner");
    run->lease = row_copy(listed, "Lease");
    run->reconciled = row_flag(listed, "Reconciled");
    run->has_ended = row_flag(listed, "HasEnded");
    run->snapshot_time = row_copy(listed, "SnapshotTime");
    run->search_path = row_copy(listed, "SearchPath");
    run->time_zone = row_copy(listed, "TimeZone");
    if (row_text(listed, "Loads") && !(run->loads = loads_parse(row_text(listed, "Loads"), error)))
        return NULL;
    bool read = read_each(session, run, SQL_RUN_PATTERNS, read_pattern, error)
        && read_each(session, run, SQL_TABLES_READ, read_table, error)
        && read_each(session, run, SQL_RANGES_READ, read_range, error)
        && read_each(session, run, "SELECT * FROM longhaul.SchemaStep WHERE RunID = $1 ORDER BY StepNo", read_step,
                     error);
    return read ? g_steal_pointer(&run) : NULL;
}

static bool insert_run(Session *session, Run *run, GError **error)
{
    g_autofree char *loads = run->loads ? loads_print(run->loads) : NULL;
    g_autofree char *patterns = sql_array((char **)run->patterns->pdata);
    g_autofree char *excludes = sql_array((char **)run->excludes->pdata);
    g_autoptr(PGresult) inserted =
        session_query(session, SQL_RUN_INSERT,
                      PARAMS(run->address, run->export_name, run->database_id, patterns, excludes,
                             BOOLEAN(run->no_owner), run->loads ? run->loads->name : "", loads),
                      error);
    if (!inserted)
        return false;
    run->id = (int)row_number(first_row(inserted), "RunID");
    run->steps_revised = true;
    return true;
}

static bool forget_released(Session *session, Run *run, GError **error)
{
    g_autoptr(GString) ids = g_string_new("{}");
    for (guint i = 0; i < run->released_ids->len; i++)
        sql_array_add(ids, NUMBER(g_array_index(run->released_ids, int, i)));
    return run->released_ids->len == 0
        || session_execute(session, "DELETE FROM longhaul.RunTable WHERE TableID = ANY ($1::int[])", PARAMS(ids->str),
                           error);
}

static bool write_steps(Session *session, const Run *run, GError **error)
{
    g_autoptr(Bulk) steps = bulk_new(12);
    for (size_t i = 0; i < run->steps->len; i++) {
        const Step *step = run->steps->pdata[i];
        const WireStep *wire = step->wire;
        bulk_add(steps,
                 PARAMS(NUMBER(run->id), NUMBER(i), NUMBER(wire->kind), wire->title, wire->sql, wire->object_type,
                        wire->object_identity, NUMBER(wire->part_of), wire->table ? wire->table->schema : NULL,
                        wire->table ? wire->table->name : NULL, wire->constraint_name, STEP_STATES[step->state]));
    }
    return session_runf(session, error, "DELETE FROM longhaul.SchemaStep WHERE RunID = %d", run->id)
        && session_execute(session, SQL_STEPS_INSERT, bulk_parameters(steps), error);
}

/* Without `progress`, as ranges of which nothing has been read. */
static bool insert_ranges(Session *session, const GPtrArray *tables, bool progress, GError **error)
{
    g_autoptr(Bulk) ranges = bulk_new(9);
    for (size_t i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        for (size_t j = 0; j < table->ranges->len; j++) {
            const Range *range = table->ranges->pdata[j];
            Range unread = {.first_page = range->first_page, .end_page = range->end_page, .cache = range->cache};
            range = progress ? range : &unread;
            g_autofree char *cache = rowids_print(range->cache);
            bulk_add(ranges,
                     PARAMS(NUMBER(table->id), NUMBER(range->first_page), NUMBER(range->end_page), cache,
                            NUMBER(range->digest.rows), NUMBER(range->loaded), NUMBER(range->digest.low),
                            NUMBER(range->digest.high), BOOLEAN(range->done)));
        }
    }
    g_autoptr(PGresult) inserted = session_query_often(session, SQL_RANGES_INSERT, bulk_parameters(ranges), error);
    return inserted != NULL;
}

static bool restart_tables(Session *session, Run *run, GError **error)
{
    g_autoptr(Bulk) tables = bulk_new(17);
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        if (table->restart)
            bulk_add(tables,
                     PARAMS(NUMBER(run->id), NUMBER(table->kind), table->schema, table->name, table->destination,
                            table->scope, table->column_list, BOOLEAN(table->as_text), NUMBER(table->size_bytes),
                            BOOLEAN(table->must_empty), BOOLEAN(table->may_replace), NUMBER(table->ranges->len),
                            table->readback, NUMBER(table->rows_to_empty), BOOLEAN(table->redirected),
                            BOOLEAN(table->routed), table->transform));
    }
    g_autoptr(PGresult) begun = session_query(session, SQL_TABLES_BEGIN, bulk_parameters(tables), error);
    g_autoptr(GPtrArray) restarted = g_ptr_array_new();
    FOR_ROWS(row, begun) {
        Table *table = table_of(run, row);
        table->id = (int)row_number(row, "TableID");
        table->restart = false;
        g_ptr_array_add(restarted, table);
    }
    return begun && queue_supersede(session, restarted, error) && insert_ranges(session, restarted, false, error);
}

static void replace(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

bool ledger_begin_lease(Session *session, Run *run, const WireCatalog *catalog, GError **error)
{
    /* This server may not know the source's time zone. */
    g_autofree char *zone = sql_literal(catalog->time_zone);
    const char *time_zone =
        session_runf(session, NULL, "SELECT set_config('TimeZone', %s, true)", zone) ? catalog->time_zone : "GMT";
    if (!session_run(session, "BEGIN", error) || !store_prepare(session, error)
        || (!run->id && !insert_run(session, run, error)) || (run->steps_revised && !write_steps(session, run, error))
        || !forget_released(session, run, error) || !restart_tables(session, run, error))
        return false;
    g_autoptr(PGresult) leased =
        session_query(session, SQL_RUN_LEASE,
                      PARAMS(NUMBER(run->id), catalog->lease, catalog->snapshot_time, catalog->search_path,
                             run->address, NUMBER(STEP_KIND(REFRESH)), time_zone, BOOLEAN(run->has_ended)),
                      error);
    if (!leased)
        return false;
    run->state = RUN_LOADING;
    replace(&run->lease, catalog->lease);
    replace(&run->time_zone, time_zone);
    replace(&run->search_path, catalog->search_path);
    replace(&run->snapshot_time, row_text(first_row(leased), "SnapshotTime"));
    for (size_t i = 0; i < run->steps->len; i++) {
        Step *step = run->steps->pdata[i];
        if (step->wire->kind == STEP_KIND(REFRESH) && step->state == STEP_DONE)
            step->state = STEP_PENDING;
    }
    return session_run(session, "COMMIT", error);
}

bool ledger_set_reconciled(Session *session, Run *run, bool reconciled, GError **error)
{
    run->reconciled = reconciled;
    return session_execute(session, "UPDATE longhaul.Run SET Reconciled = $2 WHERE RunID = $1",
                           PARAMS(NUMBER(run->id), BOOLEAN(reconciled)), error);
}

/* The savepoint gives the ranges' rows an xmin that is newer than that of any row written before it. */
static bool begin_bookkeeping(Session *session, GError **error)
{
    return session_run(session, "SET LOCAL search_path = ''; SET LOCAL TimeZone = 'GMT'; SAVEPOINT bookkeeping", error);
}

bool ledger_commit_comparison(Session *session, const GPtrArray *tables, GError **error)
{
    g_autoptr(Bulk) figures = bulk_new(12);
    for (size_t i = 0; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        size_t left = 0;
        for (size_t j = 0; j < table->ranges->len; j++)
            left += !((const Range *)table->ranges->pdata[j])->done;
        char share[G_ASCII_DTOSTR_BUF_SIZE];
        table->state = left ? TABLE_IN_PROCESS : TABLE_COMPLETED;
        bulk_add(figures,
                 PARAMS(NUMBER(table->id), table->column_list, BOOLEAN(table->as_text), table->readback,
                        NUMBER(table->size_bytes), NUMBER(table_rows_loaded(table)), NUMBER(left),
                        TABLE_STATES[table->state], BOOLEAN(table->analyzed),
                        g_ascii_dtostr(share, sizeof share, table_share(table)), table->transform,
                        BOOLEAN(table->awaits_repair)));
    }
    if (!begin_bookkeeping(session, error))
        return false;
    g_autoptr(PGresult) rewritten = session_query_often(session, SQL_TABLES_REWRITE, bulk_parameters(figures), error);
    return rewritten && insert_ranges(session, tables, true, error) && session_run(session, "COMMIT", error);
}

bool ledger_set_state(Session *session, Run *run, RunState state, GError **error)
{
    run->state = state;
    return session_runf(session, error,
                        "BEGIN; UPDATE longhaul.Run SET State = '%s', HasEnded = HasEnded OR %s WHERE RunID = %d",
                        RUN_STATES[state], state == RUN_ENDED ? "true" : "false", run->id)
        && store_commit_durably(session, error);
}

static GArray *cache_after(const Range *range, const Checkpoint *checkpoint)
{
    GArray *cache = g_array_copy(range->cache);
    size_t added = MIN(checkpoint->end - checkpoint->first, checkpoint->cache_size);
    for (size_t row = checkpoint->end - added; row < checkpoint->end; row++)
        g_array_append_val(cache, checkpoint->rows->rows[row].rowid);
    if (added > 0 && cache->len > checkpoint->cache_size)
        g_array_remove_range(cache, 0, cache->len - (guint)checkpoint->cache_size);
    return cache;
}

bool ledger_commit_checkpoint(Session *session, Range *range, const Checkpoint *checkpoint, bool *ended, GError **error)
{
    Table *table = range->table;
    g_autoptr(GArray) cache = cache_after(range, checkpoint);
    g_autofree char *cache_text = rowids_print(cache);
    Digest digest = digest_sum(range->digest, checkpoint->digest);
    Range moved_range = *range;
    moved_range.cache = cache;
    moved_range.done |= checkpoint->ends_range;
    double share = range_share(&moved_range) - range_share(range);
    char share_text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(share_text, sizeof share_text, share);

    if (!begin_bookkeeping(session, error))
        return false;
    g_autoptr(PGresult) moved = session_query_often(
        session, SQL_CHECKPOINT,
        PARAMS(NUMBER(table->id), NUMBER(range->first_page), NUMBER(range->digest.rows), cache_text,
               NUMBER(digest.rows), NUMBER(checkpoint->loaded), NUMBER(checkpoint->queued), NUMBER(digest.low),
               NUMBER(digest.high), BOOLEAN(checkpoint->ends_range), BOOLEAN(checkpoint->fails_table), share_text),
        error);
    if (moved && PQntuples(moved) == 0)
        return error_set(error, ERROR_DATABASE_GONE, "the ledger of %s is not where it was", table->label);
    if (!moved || !session_run(session, "COMMIT", error))
        return false;

    g_array_unref(range->cache);
    range->cache = g_steal_pointer(&cache);
    range->digest = digest;
    range->loaded += (uint64_t)checkpoint->loaded;
    range->done |= checkpoint->ends_range;
    TableState state = state_of(first_row(moved), TABLE_STATES);
    *ended = state != TABLE_IN_PROCESS && atomic_exchange(&table->state, state) != state;
    if (table->report && checkpoint->rows)
        report_table_checkpoint(table->report,
                                (ReportCounts){(uint64_t)checkpoint->loaded, (uint64_t)checkpoint->queued, share},
                                row_text(first_row(moved), "position"));
    return true;
}

bool ledger_set_failed(Session *session, Table *table, bool failed, GError **error)
{
    g_autoptr(PGresult) changed =
        session_query(session, SQL_TABLE_SET_FAILED, PARAMS(NUMBER(table->id), BOOLEAN(failed)), error);
    if (changed)
        table->state = state_of(first_row(changed), TABLE_STATES);
    return changed != NULL;
}

void ledger_report(Run *run, Report *report)
{
    static const ReportState STATES[] = {
        [TABLE_IN_PROCESS] = REPORT_WAITING, [TABLE_COMPLETED] = REPORT_COMPLETED, [TABLE_FAILED] = REPORT_FAILED};
    for (size_t i = 0; i < run->tables->len; i++) {
        Table *table = run->tables->pdata[i];
        ReportCounts counts = {table_rows_loaded(table), table->errors, table_share(table)};
        /* The large objects are in every run, but in few databases. */
        if (!table_is_large_objects(table) || table->size_bytes > 0)
            table->report = report_table(report, table->label, table->size_bytes,
                                         table_is_skipped(table) ? REPORT_SKIPPED
                                             : table->given_up   ? REPORT_GIVEN_UP
                                                                 : STATES[table->state],
                                         counts);
    }
}
