#include "agent-target/transfer.h"

#include <inttypes.h>

#include "agent-target/ledger/queue.h"
#include "agent-target/load/emptying.h"
#include "agent-target/load/generated.h"
#include "agent-target/load/loader.h"
#include "agent-target/load/repair.h"
#include "agent-target/load/replay.h"
#include "agent-target/load/sequences.h"
#include "agent-target/managed/basis.h"
#include "agent-target/managed/failure.h"
#include "agent-target/plan/plan.h"
#include "agent-target/schema/rebuilding.h"
#include "agent-target/schema/stage.h"
#include "agent-target/schema/suspension.h"
#include "common/base/log.h"

static bool create_shaped_tables(Job *job, GError **error)
{
    g_autoptr(GPtrArray) groups = run_group_by_destination(job->run), none = g_ptr_array_new();
    for (size_t i = 0, created = 0; i < groups->len; i++) {
        const Table *table = ((const GPtrArray *)groups->pdata[i])->pdata[0];
        if (!table->creation)
            continue;
        if (created++ == 0 && !suspension_begin(job->session, none, error))
            return false;
        if (!stage_run(job->session, "", table->creation, "", error))
            return error_wrap(error, "could not create %s", table_destination_label(table));
    }
    return true;
}

static bool drop_indexes(Job *job, GError **error)
{
    g_autoptr(PGresult) indexes = rebuilding_list(job->session, job->run, error);
    return indexes && suspension_remove(job->session, indexes, error);
}

static bool prepare_tables(Job *job, Builder *builder, GError **error)
{
    g_autoptr(GPtrArray) written = plan_written_tables(job);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    if (run_has_pending(job->run, STEP_KIND(DEFINITION))) {
        report_stage(job->report, "creating the schema");
        if (!suspension_begin(job->session, none, error) || !builder_define(builder, error))
            return false;
    }
    if (!create_shaped_tables(job, error) || !suspension_begin(job->session, written, error)
        || (!job->keeps_indexes && !drop_indexes(job, error))
        || (job->run->direct_db && !session_run(job->session, "DELETE FROM longhaul.Stage", error))
        || !emptying_run(job, error) || (job->keeps_indexes && !rebuilding_run(job, error)))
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
    job_start_feed(job);
    Feed *feed = g_steal_pointer(&job->feed);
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
    failure_give_up(job, table, failure);
    return true;
}

/* A table that failed in an earlier run goes on if, with its queued rows tried again, it is within its cap. */
static bool revive_tables(Job *job, GPtrArray *failed, GError **error)
{
    uint64_t loaded = 0;
    g_ptr_array_sort(failed, table_compare_order);
    for (size_t i = 0; i < failed->len; i++) {
        if (plan_replays(job, failed->pdata[i]) && !replay(job, failed->pdata[i], &loaded, error))
            return false;
    }
    for (size_t i = 0; i < failed->len; i++) {
        Table *table = failed->pdata[i];
        if (!failure_exceeds_cap(job, table) && !ledger_set_failed(job->session, table, false, error))
            return false;
    }
    ledger_report(job->run, job->report);
    for (size_t i = 0; i < failed->len; i++) {
        const Table *table = failed->pdata[i];
        g_autoptr(GError) why = NULL;
        if (table->state == TABLE_FAILED) {
            failure_describe_cap(job, table, &why);
            log_warning("%s stays FAILED with %" PRIu64 " errors: %s", table->label, (uint64_t)table->errors,
                        why->message);
        }
        if (why || table->given_up)
            failure_spread(job, table);
    }
    return true;
}

/* A check that reads tables may take a row now that it rejected earlier, and that row may let in another. */
static bool replay_queues(Job *job, Builder *builder, GError **error)
{
    uint64_t loaded, loaded_in_all = 0;
    bool first_round = true;
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_ptr_array_extend(tables, job->run->tables, NULL, NULL);
    g_ptr_array_sort(tables, table_compare_order);
    do {
        loaded = 0;
        for (size_t i = 0; i < tables->len; i++) {
            Table *table = tables->pdata[i];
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
        if (table_is_skipped(table) && !ledger_set_failed(job->session, table, true, error))
            return false;
        recounted |= table->skipped_for != NULL;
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
    return closing && sequences_set(job->session, job->run, closing, error)
        && ledger_set_state(job->session, job->run, RUN_FINISHING, error);
}

bool transfer_run(Job *job, Builder *builder, GError **error)
{
    job->run->max_errors = job->options->max_errors < 0 ? UINT64_MAX : (uint64_t)job->options->max_errors;
    if (!repair_run(job, error))
        return false;
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    bool reconciled = true;
    for (size_t i = 0; i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        reconciled &= !table->outdated;
        table->lacks_basis = table_rows_read(table) == 0;
        if (table->state == TABLE_FAILED && !table->outdated)
            g_ptr_array_add(failed, table);
    }
    run_count_errors(job->run);
    return (!reconciled || ledger_set_reconciled(job->session, job->run, true, error))
        && (failed->len == 0 || (prepare_tables(job, builder, error) && revive_tables(job, failed, error)))
        && load_tables(job, builder, failed->len > 0, error) && replay_queues(job, builder, error)
        && generated_verify(job, error) && settle_tables(job, error) && basis_confirm(job, error)
        && close_lease(job, error);
}
