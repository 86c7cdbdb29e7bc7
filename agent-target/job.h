/* What the parts of a copy or a retry share. */
#pragma once

#include "agent-target/ledger/ledger.h"
#include "agent-target/ledger/properties.h"
#include "agent-target/link/source.h"
#include "agent-target/watch/watch.h"

typedef struct {
    const TargetOptions *options;
    bool retrying; /* The command is retry. */
    Report *report;
    Link *link;
    Watch *watch;
    GPtrArray *problems; /* What stands in the way. Planning goes on past a refusal, so that all are found. */
    GString *rehearsal;  /* For check and --dry-run, which stop before the first change: what they have to say. */

    /* These belong to one attempt. A new connection to the database, or a new lease, begins another. */
    Session *session; /* It has the lock, and belongs to the main thread. */
    bool has_ledger;
    Properties *properties;
    Run *run;
    Source *source;
    bool may_truncate;
    size_t unfinished; /* Steps that failed and keys that do not hold. */
} Job;

/* Frees what belongs to the attempt. */
void job_end_attempt(Job *job);

/* Frees that and the problems. */
void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* Fails with the last of the problems, if there are any. The others stay in the job. */
MUST_CHECK bool job_raise_problem(Job *job, GError **error);

/* Logs them all, and returns the exit status that they make. */
ExitStatus job_report_problems(const Job *job);
