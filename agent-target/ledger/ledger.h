/* Reads and writes runs in the schema longhaul. After any failure, what is in memory must be read again. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/*
 * A row for each run, oldest first, with the columns of longhaul.Run, `same_patterns` (and name, as those given) and
 * `repeated` (by a later run), `lacks_rows` and `incomplete`.
 */
MUST_CHECK PGresult *ledger_list_runs(Session *session, char *const *patterns, char *const *excludes,
                                      const char *load_name, GError **error);
RunState ledger_run_state(Row listed);
MUST_CHECK Run *ledger_read_run(Session *session, Row listed, GError **error);

/*
 * In one transaction: creates the schema and the run if they are new, records what was revised, starts over the
 * tables marked `restart`, and gives it the catalog's lease.
 */
MUST_CHECK bool ledger_begin_lease(Session *session, Run *run, const WireCatalog *catalog, GError **error);

/* Records whether every table holds under the run's lease, so that it can be resumed under it without a comparison. */
MUST_CHECK bool ledger_set_reconciled(Session *session, Run *run, bool reconciled, GError **error);

/* Records the ranges of tables that were compared, and any repair of them, and commits the session's transaction. */
MUST_CHECK bool ledger_commit_comparison(Session *session, const GPtrArray *tables, GError **error);

/* Commits durably. */
MUST_CHECK bool ledger_set_state(Session *session, Run *run, RunState state, GError **error);

/* What one transaction adds to a range. */
typedef struct {
    const Batch *rows; /* Rows [first, end) were read. It is NULL when queued rows are loaded after all. */
    size_t first, end;
    Digest digest; /* Of those. */
    size_t cache_size;
    int64_t loaded, queued;
    bool ends_range, fails_table;
} Checkpoint;

/*
 * Records the checkpoint, commits the session's transaction, and tells the report. The transaction must have
 * written its rows by now. `ended` is set for the one checkpoint that finds the table completed or failed.
 */
MUST_CHECK bool ledger_commit_checkpoint(Session *session, Range *range, const Checkpoint *checkpoint, bool *ended,
                                         GError **error);

/* Fails a table, or lets one that had failed go on. */
MUST_CHECK bool ledger_set_failed(Session *session, Table *table, bool failed, GError **error);

/* Tells the report where each table stands. */
void ledger_report(Run *run, Report *report);
