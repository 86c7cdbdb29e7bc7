/* The commands copy, retry and sync: attempts, until one comes to the run's end or trying again would not help. */
#include <inttypes.h>
#include <stdio.h>

#include "agent-target/attempt.h"
#include "agent-target/check.h"
#include "agent-target/choice.h"
#include "agent-target/ledger/store.h"
#include "agent-target/schema/suspension.h"
#include "common/base/log.h"

#include "common/base/thread.h"

enum {
    /* How long a database that has gone is waited for, and one that was not there at the start. */
    RECONNECT_MS = 15000,
    FIRST_CONNECT_MS = 2000,
    RECONNECT_PAUSE_MS = 250,
    MAX_LOST_LEASES = 3,
    MAX_LOST_CONNECTIONS = 10,
    LISTED_REPAIRS = 20,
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
    if (!job->session || !store_lock(job->session, copy->backend_pid, error))
        return false;
    copy->backend_pid = PQbackendPID(session_connection(job->session));
    if (!store_exists(job->session, &job->has_ledger, error))
        return false;
    job->properties = properties_read(job->has_ledger ? job->session : NULL, job->options->properties, error);
    return job->properties && choice_find_run(job, error);
}

static void list_repairs(Copy *copy)
{
    const Run *run = copy->job.run;
    size_t repaired = 0;
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        if (table->rows_removed + table->rows_added == 0 || repaired++ >= LISTED_REPAIRS)
            continue;
        g_autofree char *label = log_printable(table_destination_label(table));
        g_string_append_printf(copy->verdict, "Repaired %s: %" PRIu64 " removed, %" PRIu64 " added.\n", label,
                               table->rows_removed, table->rows_added);
    }
    if (repaired > LISTED_REPAIRS)
        g_string_append_printf(copy->verdict, "Repaired %zu more tables, as their logs say.\n",
                               repaired - LISTED_REPAIRS);
}

static void judge(Copy *copy, AttemptOutcome outcome)
{
    const Run *run = copy->job.run;
    uint64_t queued = 0, waived = 0, failed = 0;
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        queued += table->errors;
        waived += table->waived;
        failed += table->state == TABLE_FAILED;
    }
    g_autofree char *name = log_printable(run->export_name);
    bool whole = queued + failed + copy->job.unfinished == 0;
    g_string_append_printf(copy->verdict, "The copy of \"%s\" %s, as of the snapshot of %s.\n", name,
                           !whole                            ? "is incomplete"
                               : outcome == ATTEMPT_WAS_OVER ? "was already completed"
                                                             : "is complete",
                           run->snapshot_time);
    if (failed)
        g_string_append_printf(copy->verdict,
                               "Tables FAILED: %" PRIu64 ". Fix the cause or raise the cap, and copy again.\n", failed);
    if (queued)
        g_string_append_printf(copy->verdict,
                               "Rows in ReplQueue: %" PRIu64
                               ". \"longhaul-target queue\" shows why, and \"longhaul-target "
                               "retry\" loads them again.\n",
                               queued);
    if (copy->job.unfinished)
        g_string_append_printf(copy->verdict, "Keys or schema steps that failed, as reported above: %zu.\n",
                               copy->job.unfinished);
    if (waived)
        g_string_append_printf(copy->verdict,
                               "Rows that were discarded from ReplQueue, and are not here: %" PRIu64 ".\n", waived);
    if (outcome == ATTEMPT_WAS_OVER)
        g_string_append(copy->verdict,
                        "Nothing was changed. verify compares it with the source as it is now, sync brings it up to "
                        "date, and copy --refresh loads it anew.\n");
    if (!whole)
        copy->status = EXIT_INCOMPLETE;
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

/* Returns whether there is more to do. */
static bool attempt(Copy *copy, GError **error)
{
    Job *job = &copy->job;
    AttemptOutcome outcome = ATTEMPT_WAS_OVER;
    if (!begin_attempt(copy, error) || (job->run && !attempt_run(job, &copy->may_refresh, &outcome, error))) {
        if (may_try_again(copy, error))
            return true;
        restore_suspended(job, *error);
        return false;
    }
    if (outcome == ATTEMPT_DROPPED)
        return true;
    if (!job->run) {
        g_string_append(copy->verdict,
                        copy->verdict->len ? "" : "No rows from this source are waiting in ReplQueue.\n");
        return false;
    }
    list_repairs(copy);
    judge(copy, outcome);
    choice_finish_run(job);
    return job->retrying || job->syncing;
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
