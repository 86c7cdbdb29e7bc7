#include "agent-target/job.h"

#include "agent-target/compare/large_objects.h"
#include "common/base/log.h"
#include "common/base/problems.h"

Job job_new(const TargetOptions *options, Report *report, Link *link)
{
    return (Job){options,
                 .report = report,
                 .link = link,
                 .problems = problems_new(),
                 .finished_runs = g_hash_table_new(NULL, NULL),
                 .reloads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void job_start_feed(Job *job)
{
    if (job->feed && feed_confirm(job->feed))
        return;
    g_clear_pointer(&job->feed, feed_abandon);
    job->feed = feed_start(job->source, job->run, (size_t)job->options->jobs, (uint32_t)job->properties->fetch_count,
                           job->report);
}

void job_drop_feed(Job *job)
{
    g_clear_pointer(&job->feed, feed_abandon);
    for (size_t i = 0; job->link && i < (size_t)job->options->jobs; i++)
        link_anticipate(job->link, LINK_FIRST_JOB + i, NULL);
}

bool job_starts_plainly(const Job *job)
{
    return !job->run->id && !job->run->loads && !job->syncing && !job->rehearsal && job->problems->len == 0;
}

void job_end_attempt(Job *job)
{
    job_drop_feed(job);
    g_clear_pointer(&job->differences, g_ptr_array_unref);
    g_clear_pointer(&job->rosters, rosters_free);
    g_clear_pointer(&job->large_objects, large_object_difference_free);
    g_clear_pointer(&job->run, run_free);
    g_clear_pointer(&job->load_name, g_free);
    g_clear_pointer(&job->source, source_free);
    g_clear_pointer(&job->properties, properties_free);
    g_clear_pointer(&job->session, session_close);
    job->unfinished = 0;
}

void job_clear(Job *job)
{
    job_end_attempt(job);
    g_ptr_array_unref(job->problems);
    g_hash_table_unref(job->finished_runs);
    g_hash_table_unref(job->reloads);
}

bool job_raise_problem(Job *job, GError **error)
{
    if (job->problems->len == 0)
        return true;
    g_propagate_error(error, g_ptr_array_steal_index(job->problems, job->problems->len - 1));
    return false;
}

ExitStatus job_report_problems(const Job *job)
{
    ExitStatus status = EXIT_REFUSED;
    for (size_t i = 0; i < job->problems->len; i++) {
        log_error(job->problems->pdata[i]);
        status = MIN(status, error_exit_status(job->problems->pdata[i]));
    }
    if (job->problems->len > 1)
        log_info("%u problems stand in the way of the copy", job->problems->len);
    return status;
}
