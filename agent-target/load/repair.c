#include "agent-target/load/repair.h"

#include <inttypes.h>

#include "agent-target/compare/difference.h"
#include "agent-target/compare/staging.h"
#include "agent-target/ledger/queue.h"
#include "agent-target/load/large_objects.h"
#include "agent-target/load/linking.h"
#include "agent-target/managed/basis.h"
#include "agent-target/managed/failure.h"
#include "agent-target/schema/suspension.h"
#include "common/codec/codec.h"

/* The tables of the differences, with the figures that they have once they are equal to the source. */
static GPtrArray *take_source_figures(const GPtrArray *differences)
{
    GPtrArray *tables = g_ptr_array_new();
    for (size_t i = 0; i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        for (size_t j = 0; j < difference->ranges->len; j++) {
            Range *range = difference->ranges->pdata[j];
            range->digest = difference->source_digests[j];
            range->loaded = range->digest.rows;
        }
        for (size_t j = 0; j < difference->group->len; j++) {
            Table *table = difference->group->pdata[j];
            table->errors = table->waived = 0;
            /* As for autovacuum, statistics hold until a tenth of the rows have changed. */
            table->analyzed &= difference->kind == DIFFERENCE_NONE
                || (difference->kind == DIFFERENCE_KNOWN
                    && tally_estimate(&difference->source, &difference->target) < difference->source.digest.rows / 10);
            g_ptr_array_add(tables, table);
        }
    }
    return tables;
}

typedef struct {
    Job *job;
    Readable *readable;
    Batch *batch;
    Table *capped; /* The table whose errors exceeded its cap. */
} Applying;

static bool write_batch(Applying *applying, Table *table, Sifter *sifter, GError **error)
{
    Session *session = applying->job->session;
    const Batch *batch = applying->batch;
    uint64_t cap = properties_error_cap(applying->job->properties, table->dotted);
    for (size_t first = 0, end; first < batch->count; first = end) {
        g_autoptr(GArray) rejects = rejects_new();
        end = batch->count;
        if (!sifter_write(sifter, session, table, batch, first, &end, cap, rejects, error)
            || !queue_add(session, applying->readable, table, batch, rejects, error))
            return false;
        if (rejects->len > 0 && !sifter_prepare(session, table->run, error))
            return false;
        for (guint i = 0; i < rejects->len; i++)
            table_range_of(table, batch->rows[g_array_index(rejects, Reject, i).row].rowid)->loaded--;
        if (rejects->len > 0 && failure_exceeds_cap(applying->job, table)) {
            applying->capped = table;
            failure_describe_cap(applying->job, table, error);
            error_wrap(error, "%s keeps its old rows", table->label);
            if (rejects->len > 0)
                error_set_detail(error, "The last was rejected because: %s",
                                 g_array_index(rejects, Reject, rejects->len - 1).error->message);
            return false;
        }
    }
    return true;
}

static bool add_staged_rows(Applying *applying, Table *table, Digest *added, GError **error)
{
    static const char NEXT[] =
        "SELECT * FROM longhaul.Stage WHERE TableID = $1 AND BatchNo > $2 ORDER BY BatchNo LIMIT 1";
    g_autoptr(Decoder) decoder = decoder_new();
    Sifter sifter = {0};
    for (int64_t number = -1;;) {
        g_autoptr(PGresult) staged =
            session_query_often(applying->job->session, NEXT, PARAMS(NUMBER(table->id), NUMBER(number)), error);
        if (!staged || PQntuples(staged) == 0)
            return staged != NULL;
        number = row_number(first_row(staged), "BatchNo");
        size_t size;
        g_autofree uint8_t *packed = PQunescapeBytea((const uint8_t *)row_text(first_row(staged), "Packed"), &size);
        if (!decoder_decode(decoder, packed, size, applying->batch, error)
            || !write_batch(applying, table, &sifter, error))
            return false;
        *added = digest_sum(*added, digest_of_rows(applying->batch, 0, applying->batch->count));
    }
}

/* Leaves the session ready for the sifter. Unlike TRUNCATE, DELETE leaves the old rows to older snapshots. */
static bool remove_rows(const Applying *applying, const Difference *difference, Digest *removed, GError **error)
{
    Session *session = applying->job->session;
    if (difference->kind == DIFFERENCE_VAST) {
        *removed = difference->target.digest;
        g_autofree char *sql = g_strconcat("DELETE FROM ", difference_table(difference)->scope, NULL);
        g_autoptr(PGresult) deleted =
            sifter_prepare(session, applying->job->run, error) ? session_query(session, sql, NO_PARAMS, error) : NULL;
        difference_table(difference)->rows_removed = deleted ? g_ascii_strtoull(PQcmdTuples(deleted), NULL, 10) : 0;
        return deleted != NULL;
    }
    /* The rows must print as they did when they were hashed, which is as in access_read. */
    g_autoptr(GError) failure = NULL;
    g_autofree char *search_path = run_search_path_sql(applying->job->run);
    bool deleted =
        session_run(session, "SET LOCAL TimeZone = 'GMT'; SET LOCAL search_path = ''; SAVEPOINT deleting", &failure)
        && difference_delete_extra(difference, session, removed, &failure);
    if (error_has_sqlstate(failure, "42") && error_context(failure)) {
        g_clear_error(&failure);
        *removed = (Digest){0};
        deleted = session_runf(session, &failure, "ROLLBACK TO deleting; %s", search_path)
            && difference_delete_extra(difference, session, removed, &failure);
    }
    difference_table(difference)->rows_removed = removed->rows;
    return (deleted || error_pass(error, &failure))
        && session_run(session, "RELEASE deleting; SET LOCAL enable_seqscan = on", error)
        && sifter_prepare(session, applying->job->run, error);
}

/* The full hashes of what went and what came must turn the target's digest into the source's. */
static bool apply_difference(Applying *applying, const Difference *difference, GError **error)
{
    Table *table = difference_table(difference);
    Digest removed = {0}, added = {0};
    bool applied = remove_rows(applying, difference, &removed, error);
    for (size_t i = 0; applied && i < difference->group->len; i++)
        applied = add_staged_rows(applying, difference->group->pdata[i], &added, error);
    if (!applied)
        return !applying->capped && error_wrap(error, "could not repair %s", table->label);
    table->rows_added = added.rows;
    return digest_equal(digest_sum(difference->target.digest, added), digest_sum(difference->source.digest, removed))
        || difference_refuse_written(difference, error);
}

static bool apply_together(Applying *applying, const GPtrArray *differences, const GPtrArray *tables, GError **error)
{
    Job *job = applying->job;
    g_autoptr(PGresult) suspended =
        session_run(job->session, "BEGIN", error) ? suspension_lift(job->session, tables, error) : NULL;
    if (!suspended || !queue_supersede(job->session, tables, error))
        return false;
    for (size_t i = 0; i < differences->len; i++) {
        if (!apply_difference(applying, differences->pdata[i], error))
            return false;
    }
    return suspension_put_back(job->session, suspended, error) && ledger_commit_comparison(job->session, tables, error);
}

static void forget_attempt(const GPtrArray *tables)
{
    for (size_t i = 0; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        table->errors = table->rows_removed = table->rows_added = 0;
    }
}

/* They keep their old rows. */
static bool fail_linked(Job *job, const GPtrArray *tables, const GError *why, GError **error)
{
    for (size_t i = 0; i < tables->len; i++)
        failure_spread(job, tables->pdata[i]);
    forget_attempt(tables);
    for (size_t i = 0; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        table->outdated = true;
        if (!table->skipped_for)
            report_table_end(table->report, REPORT_FAILED, why);
        if (!ledger_set_failed(job->session, table, true, error))
            return false;
    }
    return true;
}

static const Table *find_cause_of_skip(const GPtrArray *tables)
{
    for (size_t i = 0; i < tables->len; i++) {
        if (((const Table *)tables->pdata[i])->skipped_for)
            return ((const Table *)tables->pdata[i])->skipped_for;
    }
    return NULL;
}

static bool note_repaired(Job *job, const GPtrArray *tables, GError **error)
{
    for (size_t i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        if (table->rows_removed + table->rows_added > 0)
            report_table_log(table->report, "repaired: %" PRIu64 " rows removed, %" PRIu64 " added",
                             table->rows_removed, table->rows_added);
        if (!basis_record(job->session, table, error))
            return false;
    }
    return true;
}

/* Where one of them is skipped or exceeds a cap, they all fail, or if they are `separable` all go on waiting. */
static bool repair_together(Job *job, const GPtrArray *differences, bool separable, GError **error)
{
    g_autoptr(Readable) readable = readable_new(job->options->db, NULL, job->session);
    g_autoptr(Batch) batch = batch_new();
    g_autoptr(GPtrArray) tables = take_source_figures(differences);
    g_autoptr(GError) failure = NULL;
    Applying applying = {job, readable, batch};
    const Table *cause = find_cause_of_skip(tables);
    run_count_errors(job->run);
    bool applied = !cause && apply_together(&applying, differences, tables, &failure);
    session_rollback(job->session);
    if (!applied && !cause && !applying.capped)
        return error_pass(error, &failure);
    if (!applied && separable) {
        forget_attempt(tables);
        return true;
    }
    for (size_t i = 0; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        table->awaits_repair = false;
        table->skipped_for = cause ? cause : table != applying.capped ? applying.capped : NULL;
    }
    return applied ? note_repaired(job, tables, error) : fail_linked(job, tables, failure, error);
}

static bool repair_differing(Job *job, const GPtrArray *differences, GError **error)
{
    g_autoptr(GArray) bundles = linking_bundle(job->session, differences, error);
    for (guint i = 0; bundles && i < bundles->len; i++) {
        Bundle bundle = g_array_index(bundles, Bundle, i);
        if (!repair_together(job, bundle.differences, bundle.separable, error))
            return false;
        for (guint j = 0; j < bundle.differences->len; j++) {
            if (difference_table(bundle.differences->pdata[j])->awaits_repair
                && !repair_together(job, &(GPtrArray){bundle.differences->pdata + j, 1}, false, error))
                return false;
        }
    }
    return bundles != NULL;
}

bool repair_run(Job *job, GError **error)
{
    g_autoptr(GPtrArray) differing = g_ptr_array_new(), equal = g_ptr_array_new(), none = g_ptr_array_new();
    for (size_t i = 0; job->differences && i < job->differences->len; i++) {
        Difference *difference = job->differences->pdata[i];
        g_ptr_array_add(difference->kind == DIFFERENCE_NONE ? equal : differing, difference);
    }
    if (equal->len + differing->len == 0)
        return true;

    report_stage(job->report, "fetching the rows that differ");
    if (!session_run(job->session, "DELETE FROM longhaul.Stage", error) || !staging_run(job, differing, error))
        return false;
    report_stage(job->report, "repairing");
    if ((differing->len > 0 && !suspension_begin(job->session, none, error))
        || !repair_differing(job, differing, error))
        return false;

    /* The large objects are among these: they are repaired one by one, and only their figures remain to be noted. */
    g_autoptr(GPtrArray) tables = take_source_figures(equal);
    bool repaired = (!job->large_objects || large_objects_repair(job, error))
        && session_run(job->session, "BEGIN; DELETE FROM longhaul.Stage", error)
        && queue_supersede(job->session, tables, error) && ledger_commit_comparison(job->session, tables, error);
    ledger_report(job->run, job->report);
    return repaired;
}
