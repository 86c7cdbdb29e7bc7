/* The commands copy, retry and sync: attempts, until one comes to the run's end or trying again would not help. */

#include <stdio.h>

#include "agent-target/attempt.h"
#include "agent-target/check.h"
#include "agent-target/choice.h"
#include "agent-target/ledger/store.h"
#include "agent-target/schema/suspension.h"
#include "common/base/log.h"

#include "agent-target/managed/managed.h"
#include "agent-target/managed/plans.h"
#include "agent-target/verdict.h"
#include "common/base/thread.h"

enum {
    /* How long a database that has gone is waited for, and one that was not there at the start. */
    RECONNECT_MS = 15000,
    FIRST_CONNECT_MS = 2000,
    RECONNECT_PAUSE_MS = 250,
    MAX_LOST_LEASES = 3,
    MAX_LOST_CONNECTIONS = 10,
};

typedef struct {
    Job job;
    bool may_refresh;
    int backend_pid; /* Of the last session that had the lock. */

    uint64_t most_rows;
    int lost_leases, lost_connections; /* Since the run last got further than ever. */
    ExitStatus status;
    GString *verdict;
} Copy;

static Session *reach_database(const Copy *copy, GError **error)
{
    const TargetOptions *options = copy->job.options;
    int64_t deadline_ms = now_ms() + MIN(options->retry_for_ms, copy->backend_pid ? RECONNECT_MS : FIRST_CONNECT_MS);
    for (;;) {
        Session *session = session_open(options->db, SESSION_WRITING, NULL, error);
        if (session || !error_is(*error, ERROR_DATABASE_GONE) || now_ms() >= deadline_ms)
            return session;
        g_clear_error(error);
        if (!stop_sleep(NULL, RECONNECT_PAUSE_MS, error))
            return NULL;
    }
}

static bool begin_attempt(Copy *copy, GError **error)
{
    Job *job = &copy->job;
    job->session = reach_database(copy, error);
    /* Timers start plans, and two may fall on the same night. */
    int64_t wait_ms = job->options->plan ? job->options->retry_for_ms : 0;
    if (!job->session || !store_lock(job->session, copy->backend_pid, wait_ms, error))
        return false;
    copy->backend_pid = PQbackendPID(session_connection(job->session));
    if (!store_exists(job->session, &job->has_ledger, error))
        return false;
    job->properties = properties_read(job->has_ledger ? job->session : NULL, job->options->properties, error);
    return job->properties && choice_find_run(job, error);
}

/* Clears the error if another attempt is worth it. */
static bool may_try_again(Copy *copy, GError **error)
{
    const Run *run = copy->job.run;
    uint64_t rows = 0;
    for (size_t i = 0; run && i < run->tables->len; i++)
        rows += table_rows_read(run->tables->pdata[i]);
    bool progressed = rows > copy->most_rows;
    if (progressed) {
        copy->most_rows = rows;
        copy->lost_leases = copy->lost_connections = 0;
    }
    if (error_is(*error, ERROR_LEASE_LOST) && !progressed && ++copy->lost_leases >= MAX_LOST_LEASES) {
        error_wrap(error, "gave up after %d lost leases without progress", MAX_LOST_LEASES);
        return error_set_hint(error,
                              "Copy when the source is quieter, or give its agent a longer --max-blocking or "
                              "--lease-timeout.");
    }
    bool reconnects =
        error_is(*error, ERROR_DATABASE_GONE) && copy->job.session && ++copy->lost_connections < MAX_LOST_CONNECTIONS;
    if (!reconnects && !error_is(*error, ERROR_LEASE_LOST))
        return false;
    log_warning("%s", (*error)->message);
    g_clear_error(error);
    g_ptr_array_set_size(copy->job.problems, 0);
    return true;
}

/* A run that cannot go on must not leave keys and triggers off, whichever attempt suspended them. */
static void restore_suspended(Job *job, const GError *cause)
{
    if (!job->run || !(job->has_ledger || job->run->id) || error_is(cause, ERROR_DATABASE_GONE)
        || error_is(cause, ERROR_STOPPED))
        return;
    g_autoptr(GError) failure = NULL;
    session_rollback(job->session);
    if (!suspension_end(job->session, &job->unfinished, &failure))
        log_warning("%s", failure->message);
}

/* Says how the job's run has ended, and sets `*whole`. */
static bool conclude(Copy *copy, AttemptOutcome outcome, bool *whole, GError **error)
{
    Job *job = &copy->job;
    *whole = verdict_write(job, outcome == ATTEMPT_WAS_OVER, copy->verdict);
    choice_finish_run(job);
    return outcome == ATTEMPT_WAS_OVER
        || managed_record(job->session, job->run, *whole ? "complete" : "incomplete", error);
}

/*
 * Another plan's unfinished run is resumed as a plain copy would, whatever this command may do to its own tables. If
 * it cannot be finished, it must not keep this command's from running. Returns whether there is more to do.
 */
static bool attempt_foreign(Copy *copy, GError **error)
{
    Job *job = &copy->job;
    const Job asked = *job;
    TargetOptions plain = *job->options;
    plain.truncate = plain.refresh = plain.recreate = plain.adopt = false;
    plain.on_error = NULL;
    plain.max_errors = -1;
    job->options = &plain;
    job->syncing = job->retrying = false;
    AttemptOutcome outcome = ATTEMPT_WAS_OVER;
    bool whole, ended = attempt_run(job, &(bool){false}, &outcome, error);
    job->options = asked.options;
    job->syncing = asked.syncing;
    job->retrying = asked.retrying;
    if (ended)
        return outcome == ATTEMPT_DROPPED || conclude(copy, outcome, &whole, error);
    if (may_try_again(copy, error))
        return true;
    restore_suspended(job, *error);
    if (!error_is(*error, ERROR_FAILED) && !error_is(*error, ERROR_REFUSED))
        return false;
    log_warning("that run stays unfinished: %s", (*error)->message);
    g_clear_error(error);
    g_ptr_array_set_size(job->problems, 0);
    choice_finish_run(job);
    return true;
}

/* Returns whether there is more to do. */
static bool attempt(Copy *copy, GError **error)
{
    Job *job = &copy->job;
    AttemptOutcome outcome = ATTEMPT_WAS_OVER;
    bool begun = begin_attempt(copy, error), whole = true;
    if (begun && job->run_is_foreign)
        return attempt_foreign(copy, error);
    if (!begun || (job->run && !attempt_run(job, &copy->may_refresh, &outcome, error))) {
        if (may_try_again(copy, error))
            return true;
        restore_suspended(job, *error);
        if (job->options->plan && job->has_ledger && job->load_name)
            plans_note_failure(job->session, job->options->plan, *error);
        return false;
    }
    if (outcome == ATTEMPT_DROPPED)
        return true;
    if (!job->run) {
        g_autofree char *name = log_printable(job->load_name);
        if (copy->verdict->len == 0)
            g_string_printf(copy->verdict, "No rows from this source%s%s are waiting in ReplQueue.\n",
                            *name ? " and " : "", name);
        return false;
    }
    bool more = conclude(copy, outcome, &whole, error) && (job->retrying || job->syncing);
    copy->status = whole ? copy->status : EXIT_INCOMPLETE;
    return more;
}

static ExitStatus run_job(const TargetOptions *options, bool retrying, bool syncing, GError **error)
{
    g_autoptr(Properties) checked = properties_read(NULL, options->properties, error);
    g_autoptr(Link) link = checked ? link_new(options, error) : NULL;
    g_autoptr(Report) report = link ? report_new(options->log_dir, error) : NULL;
    g_autoptr(Watch) watch = report ? watch_start(options, report, link, error) : NULL;
    if (!watch)
        return error_exit_status(*error);

    g_autoptr(GString) verdict = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    Copy copy = {.job = job_new(options, report, link), .may_refresh = true, .verdict = verdict};
    copy.job.watch = watch;
    copy.job.retrying = retrying;
    copy.job.syncing = syncing;
    for (bool more = true; more; job_end_attempt(&copy.job))
        more = attempt(&copy, &failure);

    if (error_is(failure, ERROR_STOPPED) || (error_is(failure, ERROR_DATABASE_GONE) && copy.backend_pid))
        error_set_hint(&failure,
                       "Run the same command again to go on. Any keys and triggers that were suspended for the "
                       "load stay so until then, or until \"longhaul-target forget\".");
    if (failure && !error_is(failure, ERROR_STOPPED))
        report_give_up(report, failure);
    report_summary(report);
    (void)fputs(verdict->str, stdout);
    (void)fflush(stdout);
    if (failure) {
        g_ptr_array_add(copy.job.problems, g_steal_pointer(&failure));
        copy.status = job_report_problems(&copy.job);
    }
    job_clear(&copy.job);
    return copy.status;
}

ExitStatus copy_command(const TargetOptions *options, GError **error)
{
    return options->dry_run ? check_rehearse(options, false, error) : run_job(options, false, false, error);
}

ExitStatus retry_command(const TargetOptions *options, GError **error)
{
    return run_job(options, true, false, error);
}

ExitStatus sync_command(const TargetOptions *options, GError **error)
{
    return options->dry_run ? check_rehearse(options, true, error) : run_job(options, false, true, error);
}
