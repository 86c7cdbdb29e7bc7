#include "agent-target/check.h"

#include <stdio.h>

#include "agent-target/attempt.h"
#include "agent-target/choice.h"
#include "agent-target/ledger/store.h"
#include "common/base/log.h"

/* One end that cannot be reached must not hide what is wrong at the other. */
static void note(Job *job, bool succeeded, GError **failure)
{
    if (!succeeded)
        g_ptr_array_add(job->problems, g_steal_pointer(failure));
}

static void check_target(Job *job)
{
    g_autoptr(GError) failure = NULL;
    job->session = session_open(job->options->db, SESSION_WRITING, NULL, &failure);
    note(job, job->session != NULL, &failure);
    if (job->session) {
        note(job, store_check_free(job->session, &failure), &failure);
        bool usable = store_exists(job->session, &job->has_ledger, &failure);
        note(job, usable, &failure);
        job->has_ledger &= usable;
    }
    job->properties = properties_read(job->has_ledger ? job->session : NULL, job->options->properties, &failure);
    note(job, job->properties != NULL, &failure);
    if (!job->properties)
        job->properties = properties_read(NULL, (char *[]){NULL}, NULL);
}

static void check_source_alone(Job *job)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Run) run = choice_new_run(job->options);
    g_autoptr(Source) source = source_open(job->link, run, job->options->export_name, "", &failure);
    note(job, source != NULL, &failure);
    if (source) {
        source_note_problems(source, job->problems);
        source_abandon(source);
    }
}

static void rehearse(Job *job)
{
    g_autoptr(GError) failure = NULL;
    bool may_refresh = true;
    AttemptOutcome outcome = ATTEMPT_ENDED;
    check_target(job);
    if (job->link && !job->session)
        check_source_alone(job);
    else if (job->link)
        note(job, choice_find_run(job, &failure) && attempt_run(job, &may_refresh, &outcome, &failure), &failure);
    if (outcome == ATTEMPT_WAS_OVER)
        g_string_printf(job->rehearsal, "The run of %s has ended, so no rows would be copied without --refresh.\n",
                        job->run->snapshot_time);
}

ExitStatus check_rehearse(const TargetOptions *options, bool syncing, GError **error)
{
    g_autoptr(Report) report = report_new(options->log_dir, error);
    if (!report)
        return error_exit_status(*error);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Link) link = link_new(options, &failure);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(Job) job = job_new(options, report, link);
    job.rehearsal = text;
    job.syncing = syncing;
    note(&job, link != NULL, &failure);
    rehearse(&job);

    report_summary(report);
    if (job.problems->len > 0)
        return job_report_problems(&job);
    printf("%s%s", text->str, options->dry_run ? "Nothing was changed.\n" : "Nothing stands in the way of a copy.\n");
    return EXIT_EQUAL;
}

ExitStatus check_command(const TargetOptions *options, GError **error)
{
    return check_rehearse(options, false, error);
}
