#include "agent-target/transfer.h"

#include <inttypes.h>

#include "agent-target/ledger/queue.h"
#include "agent-target/load/emptying.h"
#include "agent-target/load/generated.h"
#include "agent-target/load/loader.h"
#include "agent-target/load/repair.h"
#include "agent-target/load/replay.h"
#include "agent-target/load/sequences.h"
#include "agent-target/plan/plan.h"
#include "agent-target/schema/suspension.h"
#include "common/base/log.h"

static bool prepare_tables(Job *job, Builder *builder, GError **error)
{
    g_autoptr(GPtrArray) written = plan_written_tables(job);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    if (run_has_pending(job->run, STEP_KIND(DEFINITION))) {
        report_stage(job->report, "creating the schema");
        if (!suspension_begin(job->session, none, error) || !builder_define(builder, error))
            return false;
    }
    if (!suspension_begin(job->session, written, error) || !emptying_run(job->session, job->run, error))
        return false;
    for (size_t i = 0; i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        if (table->state == TABLE_COMPLETED && !table->analyzed)
            builder_add_table(builder, table);
    }
    return true;
}

/* The first rows cross the link while the tables are made ready for them. */
static bool load_tables(Job *job, Builder *builder, bool prepared, GError **error)
{
    Feed *feed = feed_start(job->source, job->run, (size_t)job->options->jobs, (uint32_t)job->properties->fetch_count,
                            job->report);
    bool loaded = prepared || prepare_tables(job, builder, error);
    if (loaded && feed_parcel_count(feed) > 0) {
        report_stage(job->report, "copying rows");
        loaded = loader_run(job, feed, builder, error);
    }
    return feed_finish(feed, loaded ? error : NULL) && loaded;
}

static bool replay(Job *job, Table *table, uint64_t *loaded, GError **error)
{
    g_autoptr(GError) failure = NULL;
    uint64_t before = *loaded;
    bool replayed = replay_table(job, table, loaded, &failure);
    if (*loaded > before)
        log_info("%s: rows loaded from ReplQueue: %" PRIu64, table->label, *loaded - before);
    if (replayed)
        return true;
    session_rollback(job->session);
    if (!error_is(failure, ERROR_FAILED))
        return error_pass(error, &failure);
    loader_give_up(table, failure);
    return true;
}

/* A table that failed in an earlier run goes on if, with its queued rows tried again, it is within its cap. */
static bool revive_tables(Job *job, const GPtrArray *failed, GError **error)
{
    for (size_t i = 0; i < failed->len; i++) {
        Table *table = failed->pdata[i];
        uint64_t loaded = 0, cap = properties_error_cap(job->properties, table->dotted);
        if (!replay(job, table, &loaded, error)
            || (table->errors <= cap && !ledger_set_failed(job->session, table, false, error)))
            return false;
        if (table->state == TABLE_FAILED)
            log_warning("%s stays FAILED: its %" PRIu64 " rejected rows exceed BULK_MAX_ERRORS (%" PRIu64 ")",
                        table->label, (uint64_t)table->errors, cap);
    }
    ledger_report(job->run, job->report);
    return true;
}

/* A check that reads tables may take a row now that it rejected earlier, and that row may let in another. */
static bool replay_queues(Job *job, Builder *builder, GError **error)
{
    uint64_t loaded, loaded_in_all = 0;
    bool first_round = true;
    do {
        loaded = 0;
        for (size_t i = 0; i < job->run->tables->len; i++) {
            Table *table = job->run->tables->pdata[i];
            bool wanted = plan_replays(job, table) && table->state != TABLE_FAILED
                && (first_round || table->source->calls_functions);
            if (wanted && (!builder_wait(builder, error) || !replay(job, table, &loaded, error)))
                return false;
        }
        loaded_in_all += loaded;
        first_round = false;
    } while (loaded > 0);
    if (loaded_in_all > 0)
        ledger_report(job->run, job->report);
    return true;
}

static bool settle_tables(Job *job, GError **error)
{
    size_t given_up = 0;
    bool recounted = false;
    for (size_t i = 0; i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        given_up += table->given_up || table->state == TABLE_IN_PROCESS;
        bool settles = table->state == TABLE_COMPLETED && table->has_superseded;
        if (settles && !queue_settle(job->session, table, error))
            return false;
        recounted |= settles;
    }
    if (recounted)
        ledger_report(job->run, job->report);
    if (given_up == 0)
        return true;
    error_set(error, ERROR_FAILED, "%zu of the tables could not be copied", given_up);
    return error_set_hint(error, "Fix the causes above and run the same command again. It goes on where it stopped.");
}

static bool close_lease(Job *job, GError **error)
{
    g_autoptr(WireCloseResponse) closing = source_close(job->source, error);
    return closing && sequences_set(job->session, job->run->id, closing, error)
        && ledger_set_state(job->session, job->run, RUN_FINISHING, error);
}

bool transfer_run(Job *job, Builder *builder, GError **error)
{
    if (!repair_run(job, error))
        return false;
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    bool reconciled = true;
    for (size_t i = 0; i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        reconciled &= !table->outdated;
        if (table->state == TABLE_FAILED && !table->outdated)
            g_ptr_array_add(failed, table);
    }
    return (!reconciled || ledger_set_reconciled(job->session, job->run, error))
        && load_tables(job, builder, false, error)
        && (failed->len == 0 || (revive_tables(job, failed, error) && load_tables(job, builder, true, error)))
        && replay_queues(job, builder, error) && generated_verify(job, error) && settle_tables(job, error)
        && close_lease(job, error);
}
