/* What the parts of a copy or a retry share. */
#pragma once

#include "agent-target/compare/rosters.h"
#include "agent-target/ledger/ledger.h"
#include "agent-target/ledger/properties.h"
#include "agent-target/link/feed.h"
#include "agent-target/watch/watch.h"

typedef struct LargeObjectDifference LargeObjectDifference;

typedef struct {
    const TargetOptions *options;
    bool retrying, syncing, verifying; /* The command, unless it is copy or check. */
    Report *report;
    Link *link;
    Watch *watch;
    GPtrArray *problems; /* What stands in the way. Planning goes on past a refusal, so that all are found. */
    GString *rehearsal;  /* For check and --dry-run, which stop before the first change: what they have to say. */

    GHashTable *finished_runs; /* The ids of those that the command is done with. */
    int chosen_run;            /* The id of the recorded run that the attempt is for, or 0. */

    int recreated_run;    /* The id of the one that --recreate has dropped, and whose patterns the next takes. */
    bool patterns_served; /* One of the finished runs had the command's patterns and load objects. */
    bool run_is_foreign;  /* The attempt is for another plan's unfinished run, which the command's own is to follow. */

    GHashTable *reloads; /* The destinations that the next attempt is to load again, */
    bool keeps_indexes;  /* with their indexes in place. */

    /* These belong to one attempt. A new connection to the database, or a new lease, begins another. */
    Session *session; /* It has the lock, and belongs to the main thread. */
    bool has_ledger;
    Properties *properties;
    char *load_name; /* That of the command's load objects, or "". */
    Run *run;
    Source *source;
    Feed *feed;             /* Until the loader takes it over. */
    GPtrArray *differences; /* Of Difference. NULL until something has been compared. */
    Rosters *rosters;       /* For those. NULL for verify, which expects no differences. */
    LargeObjectDifference *large_objects;
    bool may_truncate;
    bool revising;     /* A managed run starts anew, and its claims are renewed only once its tables are known. */
    size_t unfinished; /* Steps that failed and keys that do not hold. */
} Job;

Job job_new(const TargetOptions *options, Report *report, Link *link);

/* Has the rows that remain fetched, unless that has begun and goes on. */
void job_start_feed(Job *job);

/* Calls that off, and any anticipation of it. */
void job_drop_feed(Job *job);

/* Whether the schema has no bearing on which rows are wanted, so that they can cross the link before it is read. */
bool job_starts_plainly(const Job *job);

/* Frees what belongs to the attempt. */
void job_end_attempt(Job *job);

/* Frees that and the problems. */
void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* Fails with the last of the problems, if there are any. The others stay in the job. */
MUST_CHECK bool job_raise_problem(Job *job, GError **error);

/* Logs them all, and returns the exit status that they make. */
ExitStatus job_report_problems(const Job *job);
