/* The command verify: compares the target with a fresh snapshot. It changes nothing and trusts no bookkeeping. */
#include <inttypes.h>
#include <stdio.h>

#include "agent-target/choice.h"
#include "agent-target/compare/comparison.h"
#include "agent-target/compare/findings.h"
#include "agent-target/compare/large_objects.h"
#include "agent-target/ledger/store.h"
#include "agent-target/load/generated.h"
#include "agent-target/load/sequences.h"
#include "agent-target/managed/assignment.h"
#include "agent-target/plan/destinations.h"
#include "agent-target/sql.h"
#include "agent-target/verdict.h"
#include "common/base/log.h"
#include "common/base/problems.h"
#include "common/pg/pattern.h"
#include "common/pg/positions.h"

enum {
    MAX_LOST_LEASES = 3,
    SHOWN_OBJECTS = 3,
};

typedef struct {
    Job *job;
    GString *text;
    size_t differences, tables;
    uint64_t rows;
} Verification;

G_GNUC_PRINTF(2, 3) static void differ(Verification *verification, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = log_printable(line);
    g_string_append_printf(verification->text, "%s\n", printable);
    verification->differences++;
}

static bool matches_any(const GPtrArray *patterns, Row table)
{
    for (size_t i = 0; i < patterns->len; i++) {
        g_autoptr(Pattern) pattern = pattern_new(patterns->pdata[i], NULL);
        if (pattern && pattern_matches(pattern, row_text(table, "schema"), row_text(table, "name"), true))
            return true;
    }
    return false;
}

/* A restricted export says nothing of the tables that it does not offer, and a managed target has its own. */
static bool compare_tables(Verification *verification, GError **error)
{
    const Run *run = verification->job->run;
    g_autoptr(GString) known = g_string_new("{}");
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        sql_array_add(known, table->destination);
        if (!table->existed && !table_is_large_objects(table))
            differ(verification, "%s: the target has no such table",
                   table->redirected ? table_destination_label(table) : table->label);
        for (size_t j = 0; j < table->column_differences->len; j++)
            differ(verification, "%s: %s", table->label, (const char *)table->column_differences->pdata[j]);
    }
    if (verification->job->source->catalog->restricted || run->loads)
        return true;
    g_autoptr(PGresult) others = session_query(verification->job->session, SQL_OTHER_TABLES, PARAMS(known->str), error);
    FOR_ROWS(row, others) {
        if ((run->patterns->len == 0 || matches_any(run->patterns, row)) && !matches_any(run->excludes, row))
            differ(verification, "%s.%s: the source has no such table", row_text(row, "schema"), row_text(row, "name"));
    }
    return others != NULL;
}

static bool compare_rows(Verification *verification, GError **error)
{
    Job *job = verification->job;
    g_autoptr(GPtrArray) groups = run_group_by_destination(job->run), compared = g_ptr_array_new();
    job->differences = g_ptr_array_new_with_free_func((GDestroyNotify)difference_free);
    for (size_t i = 0; i < groups->len; i++) {
        GPtrArray *group = groups->pdata[i];
        const Table *first = group->pdata[0];
        /* Where every column is computed, nothing is left to compare. */
        if (!first->existed || first->given_up || (first->computed->len > 0 && first->columns->len == 0))
            continue;
        for (size_t j = 0; j < group->len; j++)
            table_cover_whole(group->pdata[j], job->source->catalog, (uint64_t)job->options->jobs);
        g_ptr_array_add(job->differences, difference_new(group));
    }
    if (!comparison_run(job, job->differences, false, true, error))
        return false;
    for (size_t i = 0; i < job->differences->len; i++) {
        const Difference *difference = job->differences->pdata[i];
        verification->tables += difference->group->len;
        verification->rows += difference->source.digest.rows;
        if (difference->kind == DIFFERENCE_NONE)
            g_ptr_array_add(compared, difference_table(difference));
    }
    g_autoptr(GPtrArray) computed = generated_find_different(job, compared, error);
    for (size_t i = 0; computed && i < computed->len; i++)
        differ(verification, "%s: its generated columns differ", ((const Table *)computed->pdata[i])->label);
    return computed && findings_describe(job, job->differences, verification->text, &verification->differences, error);
}

static void append_objects(GString *text, const char *label, const GArray *objects)
{
    for (guint i = 0; i < MIN(objects->len, SHOWN_OBJECTS); i++)
        g_string_append_printf(text, "  %-8s %u\n", label, g_array_index(objects, Oid, i));
}

static bool compare_large_objects(Verification *verification, GError **error)
{
    Job *job = verification->job;
    if (!run_find_table(job->run, "pg_catalog", "pg_largeobject"))
        return true;
    g_autoptr(LargeObjectDifference) objects = large_objects_compare(job, error);
    if (!objects)
        return false;
    /* Where only some tables are compared, the others may have objects of their own. */
    if (job->run->patterns->len > 0 || job->run->loads || job->source->catalog->restricted)
        g_array_set_size(objects->extra, 0);
    if (objects->missing->len + objects->extra->len + objects->changed->len > 0)
        differ(verification, "large objects: %u missing, %u extra, %u changed", objects->missing->len,
               objects->extra->len, objects->changed->len);
    append_objects(verification->text, "missing", objects->missing);
    append_objects(verification->text, "extra", objects->extra);
    append_objects(verification->text, "changed", objects->changed);
    return true;
}

static bool compare_sequence(Verification *verification, const WireSequence *sequence, Position *position,
                             GError **error)
{
    if (error_has_sqlstate(position->failure, "42P01") || error_has_sqlstate(position->failure, "42703"))
        differ(verification, "%s.%s: the target has no such sequence", sequence->name->schema, sequence->name->name);
    else if (position->failure)
        return error_pass(error, &position->failure);
    else if (position->last_value != sequence->last_value || position->is_called != (bool)sequence->is_called)
        differ(verification, "%s.%s: the sequence is %s %" PRId64 " at the source, and %s %" PRId64 " at the target",
               sequence->name->schema, sequence->name->name, sequence->is_called ? "at" : "before",
               sequence->last_value, position->is_called ? "at" : "before", position->last_value);
    return true;
}

static bool close_and_compare_sequences(Verification *verification, GError **error)
{
    g_autoptr(WireCloseResponse) closing = source_close(verification->job->source, error);
    if (!closing)
        return false;
    g_autoptr(GPtrArray) plain = sequences_list_plain(verification->job->run, closing);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < plain->len; i++) {
        const WireName *name = ((const WireSequence *)plain->pdata[i])->name;
        g_ptr_array_add(names, sql_qualified(name->schema, name->name));
    }
    g_autoptr(GArray) positions = positions_read(verification->job->session, names, error);
    for (guint i = 0; positions && i < positions->len; i++) {
        if (!compare_sequence(verification, plain->pdata[i], &g_array_index(positions, Position, i), error))
            return false;
    }
    return positions != NULL;
}

static bool verify_run(Verification *verification, GError **error)
{
    Job *job = verification->job;
    job->run->read_only = true;
    job->source = source_open(job->link, job->run, job->options->export_name, "", error);
    if (!job->source)
        return false;
    const WireCatalog *catalog = job->source->catalog;
    job->run->search_path = g_strdup(catalog->search_path);
    source_note_problems(job->source, job->problems);
    report_stage(job->report, "comparing the target with a new snapshot");
    if (assignment_make(job, error) && destinations_resolve(job->session, job->run, catalog, job->problems, error)
        && job_raise_problem(job, error) && compare_tables(verification, error) && compare_rows(verification, error)
        && compare_large_objects(verification, error) && close_and_compare_sequences(verification, error)) {
        verdict_list_computed(job->run, "are not compared", verification->text);
        g_autofree char *name = log_printable(catalog->identity->export_name),
                        *time = log_printable(catalog->snapshot_time);
        g_string_append_printf(
            verification->text,
            "The target %s \"%s\" as of %.10s %.8s UTC. Tables compared: %zu, with %" PRIu64 " rows.\n",
            verification->differences ? "differs from" : "is equal to", name, time,
            time + MIN(strlen(time), strlen("YYYY-MM-DDT")), verification->tables, verification->rows);
        return true;
    }
    source_abandon(job->source);
    return false;
}

/* The ledger, where there is one that this role may read, only says which tables are meant. */
static bool begin_attempt(Job *job, GError **error)
{
    job->session = session_open(job->options->db, SESSION_READING, NULL, error);
    job->has_ledger = job->session && store_exists(job->session, &job->has_ledger, NULL) && job->has_ledger;
    return job->session && choice_find_run(job, error);
}

static bool verify_all(Job *job, GString *text, bool *equal, GError **error)
{
    for (int lost_leases = 0;; job_end_attempt(job)) {
        if (!begin_attempt(job, error) || !job->run)
            return job->run == NULL && !*error;
        g_autoptr(GString) found = g_string_new(NULL);
        Verification verification = {job, found};
        if (verify_run(&verification, error)) {
            g_string_append(text, found->str);
            *equal &= verification.differences == 0;
            choice_finish_run(job);
        } else if (error_is(*error, ERROR_LEASE_LOST) && ++lost_leases < MAX_LOST_LEASES) {
            log_warning("%s", (*error)->message);
            g_clear_error(error);
        } else {
            return false;
        }
    }
}

ExitStatus verify_command(const TargetOptions *options, GError **error)
{
    g_autoptr(Link) link = link_new(options, error);
    g_autoptr(Report) report = link ? report_new(options->log_dir, error) : NULL;
    if (!report)
        return error_exit_status(*error);
    g_auto(Job) job = job_new(options, report, link);
    job.verifying = true;
    g_autoptr(GString) text = g_string_new(NULL);
    GError *failure = NULL;
    bool equal = true;
    if (!verify_all(&job, text, &equal, &failure))
        g_ptr_array_add(job.problems, failure);
    report_summary(report);
    (void)fputs(text->str, stdout);
    return failure ? job_report_problems(&job) : equal ? EXIT_EQUAL : EXIT_INCOMPLETE;
}
