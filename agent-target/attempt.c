#include "agent-target/attempt.h"

#include "agent-target/managed/managed.h"
#include "agent-target/plan/claims.h"
#include "agent-target/plan/description.h"
#include "agent-target/schema/dropping.h"
#include "agent-target/schema/finishing.h"
#include "agent-target/schema/rebuilding.h"
#include "agent-target/schema/suspension.h"
#include "agent-target/transfer.h"
#include "common/base/log.h"

static bool has_table(const Run *run, bool (*test)(const Table *))
{
    for (size_t i = 0; i < run->tables->len; i++) {
        if (test(run->tables->pdata[i]))
            return true;
    }
    return false;
}

static bool has_failed(const Table *table)
{
    return table->state == TABLE_FAILED;
}

static bool has_errors(const Table *table)
{
    return table->errors > 0;
}

static bool restarts(const Table *table)
{
    return table->restart;
}

static bool has_pending_steps(const Run *run)
{
    for (size_t i = 0; i < run->steps->len; i++) {
        if (((const Step *)run->steps->pdata[i])->state == STEP_PENDING)
            return true;
    }
    return false;
}

/* A lease that the ledger does not come to know of is given back. */
static bool open_lease(Job *job, bool refresh, bool recreate, Plan *plan, GError **error)
{
    Run *run = job->run;
    bool interrupted = run->id && run->state == RUN_LOADING && !job->rehearsal;
    /* These are to the source as it is now, not as an interrupted run saw it. */
    bool anew = job->syncing || refresh || run->redefined;
    if (anew && interrupted)
        source_abandon_lease(job->link, run->lease);
    if (anew)
        run->lease[0] = '\0';
    interrupted &= !anew;
    run->direct_db = job->options->direct ? job->options->db : NULL;
    g_autofree char *ticket = job_starts_plainly(job) ? g_uuid_string_random() : g_strdup("");
    if (*ticket)
        feed_anticipate(job->link, ticket, (size_t)job->options->jobs, (uint32_t)job->properties->fetch_count);
    job->source = source_open(job->link, run, job->options->export_name, ticket, error);
    if (!job->source)
        return false;
    const WireCatalog *catalog = job->source->catalog;
    bool same_lease = g_str_equal(run->lease, catalog->lease);
    if (interrupted && same_lease)
        log_info("resuming the copy of \"%s\" from its snapshot of %s", run->export_name, run->snapshot_time);
    else if (interrupted)
        log_info("resuming the copy of \"%s\" from a new snapshot, as %s", run->export_name, catalog->old_lease_fate);

    source_note_problems(job->source, job->problems);
    bool planned = plan_make(job, refresh, recreate, plan, error) && job_raise_problem(job, error);
    if (planned && *plan != PLAN_COPIED && job->rehearsal && job->options->dry_run)
        planned = description_write(job, *plan, job->rehearsal, error);
    bool loads = planned && *plan == PLAN_LOAD && !job->rehearsal;
    if (!loads)
        job_drop_feed(job);
    if (!loads && (!same_lease || (*plan == PLAN_RECREATE && planned && !job->rehearsal)))
        source_abandon(job->source);
    job->run->has_ended &= !(loads && refresh);
    return loads ? ledger_begin_lease(job->session, job->run, catalog, error)
            && managed_record(job->session, job->run, "unfinished", error)
                 : planned;
}

/* Indexes that are being built are worth waiting for, whatever became of the link. */
static bool wind_down(Job *job, Builder *builder, GError **failure, GError **error)
{
    g_autoptr(GError) further = NULL;
    session_rollback(job->session);
    if (!error_is(*failure, ERROR_DATABASE_GONE) && !error_is(*failure, ERROR_STOPPED)
        && !builder_wait(builder, &further))
        log_warning("%s", further->message);
    return error_pass(error, failure);
}

static bool work(Job *job, GError **error)
{
    if (job->rehearsal)
        return true;
    watch_run(job->watch, job->run->id);
    g_autoptr(Builder) builder = builder_new(job);
    g_autoptr(GPtrArray) no_tables = g_ptr_array_new();
    g_autoptr(GError) failure = NULL;
    ledger_report(job->run, job->report);
    bool done =
        (job->source ? transfer_run(job, builder, &failure) : suspension_begin(job->session, no_tables, &failure))
        && rebuilding_run(job, &failure) && finishing_run(job, builder, &failure)
        && ledger_set_state(job->session, job->run, RUN_ENDED, &failure);
    return done || wind_down(job, builder, &failure, error);
}

/* An ended run whose rows are all in. Steps that failed, and keys that did not hold, get another chance. */
static bool revisit(Job *job, AttemptOutcome *outcome, GError **error)
{
    if (!job->retrying && link_has_other_snapshot(job->link, job->run->lease)) {
        error_set(error, ERROR_REFUSED, "the target holds a completed copy of \"%s\" that is not this set file's",
                  job->run->export_name);
        return error_set_hint(error, "To replace it with the file's rows, run sync, or copy with --refresh.");
    }
    size_t suspended;
    if (!claims_confirm(job, error) || !suspension_count(job->session, &suspended, error))
        return false;
    *outcome = suspended > 0 || has_pending_steps(job->run) ? ATTEMPT_ENDED : ATTEMPT_WAS_OVER;
    return *outcome == ATTEMPT_WAS_OVER || work(job, error);
}

static bool drop(Job *job, AttemptOutcome *outcome, GError **error)
{
    *outcome = ATTEMPT_DROPPED;
    job->recreated_run = job->run->id;
    return job->rehearsal || dropping_run(job, error);
}

static bool refuse_redefined(const Run *run, GError **error)
{
    error_set(error, ERROR_REFUSED, "%s has changed since its run of %s", run->loads->name, run->snapshot_time);
    return error_set_hint(error, "To load it as it is now, add --refresh.");
}

static bool advance(Job *job, bool *may_refresh, AttemptOutcome *outcome, GError **error)
{
    const Run *run = job->run;
    bool ended = run->id && run->state == RUN_ENDED;
    if (run->id && !ended && !job->rehearsal)
        watch_run(job->watch, run->id);
    bool refresh = run->has_ended && job->options->refresh && *may_refresh;
    /* A service that starts again after a migration must not wipe what has become production. */
    job->may_truncate = job->options->truncate && !job->retrying && (!run->has_ended || refresh);
    *outcome = ATTEMPT_ENDED;
    if (run->state == RUN_DROPPING && job->retrying) {
        error_set(error, ERROR_REFUSED, "a run with --recreate was interrupted");
        return error_set_hint(error, "Run copy to finish it.");
    }
    if (run->state == RUN_DROPPING)
        return drop(job, outcome, error);
    if (ended && !refresh && !job->syncing && !((job->retrying || run->redefined) && has_table(run, has_errors))
        && !has_table(run, has_failed))
        return run->redefined && !job->retrying ? refuse_redefined(run, error) : revisit(job, outcome, error);

    bool table_gone = false;
    job->revising = run->id && run->loads && (refresh || job->syncing || run->redefined);
    if (run->id && !job->revising && !claims_renew(job, &table_gone, error))
        return false;
    rebuilding_mark_reloads(job);
    Plan plan = PLAN_LOAD;
    bool needs_lease = run->state != RUN_FINISHING || job->syncing || refresh || job->revising || table_gone
        || has_table(run, restarts);
    if (needs_lease && !open_lease(job, refresh, table_gone, &plan, error))
        return false;
    if (!job_raise_problem(job, error))
        return false;
    if (plan == PLAN_RECREATE)
        return drop(job, outcome, error);
    if (plan == PLAN_COPIED) {
        *outcome = ATTEMPT_COVERED;
        return true;
    }
    *may_refresh = false;
    return work(job, error);
}

bool attempt_run(Job *job, bool *may_refresh, AttemptOutcome *outcome, GError **error)
{
    if (!advance(job, may_refresh, outcome, error))
        return false;
    if (*outcome != ATTEMPT_COVERED)
        return true;
    g_clear_pointer(&job->source, source_free);
    return advance(job, may_refresh, outcome, error);
}
