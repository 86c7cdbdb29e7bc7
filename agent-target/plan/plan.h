/* Brings a run and a lease together, and decides what must be loaded. Nothing here changes the target. */
#pragma once

#include "agent-target/job.h"

typedef enum {
    PLAN_LOAD,     /* The run's tables are ready for ledger_begin_lease. */
    PLAN_RECREATE, /* The source's schema has changed, and --recreate allows starting over. */
    PLAN_COPIED,   /* An earlier run has copied all of it, and is now the job's run. */
} Plan;

/*
 * With `refresh`, every table is loaded again. With `recreate`, the plan is to recreate even if nothing changed.
 * The plan is void if the job has problems afterwards.
 */
MUST_CHECK bool plan_make(Job *job, bool refresh, bool recreate, Plan *plan, GError **error);

/* The tables that the job may write to. */
GPtrArray *plan_written_tables(const Job *job);

/* Whether the job is to load the table's queued rows again. */
bool plan_replays(const Job *job, const Table *table);
