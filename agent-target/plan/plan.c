#include "agent-target/plan/plan.h"

#include "agent-target/compare/difference.h"
#include "agent-target/managed/assignment.h"
#include "agent-target/managed/basis.h"
#include "agent-target/managed/order.h"
#include "agent-target/plan/adoption.h"
#include "agent-target/plan/claims.h"
#include "agent-target/plan/compatibility.h"
#include "agent-target/plan/contents.h"
#include "agent-target/plan/destinations.h"
#include "agent-target/plan/privileges.h"
#include "agent-target/plan/reconciliation.h"
#include "agent-target/plan/revision.h"
#include "agent-target/schema/dropping.h"
#include "agent-target/schema/suspension.h"
#include "common/base/log.h"
#include "common/base/problems.h"

enum {
    NAMED_OBJECTS = 10,
};

static bool goes_on(Job *job, bool succeeded, GError **error)
{
    return succeeded || problems_note(job->problems, error);
}

/* Tables that share a destination can only be emptied together. */
static bool restart_tables(Job *job, GError **error)
{
    g_autoptr(GPtrArray) groups = run_group_by_destination(job->run);
    for (size_t i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        bool restart = false, must_empty = false, has_rows = false;
        if (((const Table *)group->pdata[0])->compared)
            continue;
        for (size_t j = 0; j < group->len; j++) {
            const Table *table = group->pdata[j];
            restart |= table->restart;
            must_empty |= table->must_empty;
            has_rows |= table_rows_loaded(table) > 0;
        }
        if (restart && has_rows && !must_empty && !goes_on(job, claims_check_reload(job, group, error), error))
            return false;
        for (size_t j = 0; restart && j < group->len; j++) {
            Table *table = group->pdata[j];
            table->restart = true;
            table->must_empty = must_empty || has_rows;
            table->rows_to_empty += table_rows_loaded(table);
            contents_set_readback(table);
            table->errors = table->waived = 0;
            table->analyzed = false;
            table_cut_ranges(table, job->source->catalog, (uint64_t)job->options->jobs);
        }
    }
    return true;
}

static void warn_of_omissions(const Job *job, const WireSchemaResponse *schema)
{
    const WireCatalog *catalog = job->source->catalog;
    for (size_t i = 0; i < catalog->n_idle_excludes; i++)
        log_warning("--exclude %s matches nothing; outside the search path, write SCHEMA.TABLE",
                    catalog->idle_excludes[i]);
    bool creates = run_has_pending(job->run, STEP_KIND(DEFINITION));
    for (size_t i = 0; creates && i < MIN(schema->n_left_out, NAMED_OBJECTS); i++)
        log_warning("%s is left out, since it needs a table that is not chosen", schema->left_out[i]);
    if (creates && schema->n_left_out > NAMED_OBJECTS)
        log_warning("so are %zu more objects", schema->n_left_out - NAMED_OBJECTS);
}

static bool adopt_schema(Job *job, WireSchemaResponse *schema, GError **error)
{
    Run *run = job->run;
    if (!goes_on(job, compatibility_check_schema(job->session, job->source->catalog, schema, error), error)
        || !adoption_add_steps(job->session, run, job->has_ledger, schema, error)
        || !goes_on(job, privileges_check(job->session, run, job->options->skip_privileged, error), error)
        || !goes_on(job, adoption_check_requirements(job->session, run, schema, error), error))
        return false;
    warn_of_omissions(job, schema);
    return true;
}

static bool plan_schema(Job *job, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(WireSchemaResponse) schema = source_read_schema(job->source, job->run->no_owner, &failure);
    /* A source that has listed its problems may give one of them as its reason. */
    if (!schema)
        return (job->source->catalog->n_problems > 0 && error_is(failure, ERROR_REFUSED))
            || error_pass(error, &failure);
    return adopt_schema(job, schema, error);
}

/* New tables join the run, and any change brings it the source's present steps. */
static bool revise(Job *job, WireSchemaResponse *schema, bool changed, GError **error)
{
    bool released = false;
    if (!revision_release(job, &released, error)
        || !destinations_resolve(job->session, job->run, job->source->catalog, job->problems, error))
        return false;
    return !(changed || released || job->run->redefined)
        || (goes_on(job, claims_make(job, NULL, error), error) && adopt_schema(job, schema, error));
}

static bool plan_under_new_lease(Job *job, bool refresh, bool recreate, Plan *plan, GError **error)
{
    Run *run = job->run;
    /* The schema of a source that has problems is not whole. */
    if (job->source->catalog->n_problems > 0)
        return job_raise_problem(job, error);
    g_autoptr(WireSchemaResponse) schema = source_read_schema(job->source, run->no_owner, error);
    if (!schema)
        return false;
    if (run->loads)
        revision_mark(job);
    if (job->revising && !claims_renew(job, &recreate, error))
        return false;
    g_autofree char *change = adoption_find_change(run, job->source->catalog, schema);
    if (change && !job->options->recreate && !run->loads) {
        error_set(error, ERROR_REFUSED, "the source's schema has changed since the run began: %s", change);
        return error_set_hint(error, "To drop what Longhaul created here and copy it all again, run %s--recreate.",
                              job->syncing         ? "sync with "
                                  : run->has_ended ? "copy with --refresh "
                                                   : "copy with ");
    }
    if ((change && job->options->recreate) || recreate) {
        *plan = PLAN_RECREATE;
        return goes_on(job, dropping_check(job->session, run, error), error)
            && adoption_check_requirements(job->session, run, schema, error);
    }
    for (size_t i = 0; i < run->tables->len; i++)
        ((Table *)run->tables->pdata[i])->restart |= refresh;
    return run->loads ? revise(job, schema, change != NULL, error)
                      : destinations_resolve(job->session, run, job->source->catalog, job->problems, error);
}

static bool plan_new_run(Job *job, Plan *plan, GError **error)
{
    Run *run = job->run, *earlier = NULL;
    const WireCatalog *catalog = job->source->catalog;
    g_free(run->database_id);
    run->database_id = g_strdup(catalog->identity->database_id);
    run->export_name = g_strdup(catalog->identity->export_name);

    if (!goes_on(job, compatibility_check_servers(job->session, catalog, error), error)
        || !destinations_resolve(job->session, run, catalog, job->problems, error)
        || !goes_on(job, claims_make(job, &earlier, error), error))
        return false;
    if (earlier) {
        run_free(run);
        job->run = earlier;
        *plan = PLAN_COPIED;
        return true;
    }
    if (job_starts_plainly(job))
        return true;
    job_drop_feed(job);
    return plan_schema(job, error);
}

static void warn_of_idle_caps(const Job *job)
{
    g_autoptr(GHashTable) tables = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < job->run->tables->len; i++)
        g_hash_table_add(tables, ((Table *)job->run->tables->pdata[i])->dotted);
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(job->properties->values, NULL);
    for (const char **name = names; *name; name++) {
        if (properties_table_of(*name) && !g_hash_table_contains(tables, properties_table_of(*name)))
            log_warning("property %s names no table of this run", *name);
    }
}

static void check_emptying(Job *job, const GPtrArray *tables)
{
    g_autofree char *role = sql_name(PQuser(session_connection(job->session)));
    for (size_t i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        if (!table->must_empty || table->truncatable || table->given_up)
            continue;
        GError *problem = NULL;
        error_set(&problem, ERROR_REFUSED, "role %s may not empty %s", role, table->destination);
        error_set_hint(&problem, "Connect as its owner, or run:\nGRANT TRUNCATE ON %s TO %s;", table->destination,
                       role);
        g_ptr_array_add(job->problems, problem);
    }
}

/* Where no table can fail, a plain copy has nothing to gain from waiting. */
static bool is_awaited(const void *data, const Table *table)
{
    const Job *job = data;
    return job->run->loads || properties_error_cap(job->properties, table->dotted) != PROPERTIES_NO_CAP;
}

bool plan_make(Job *job, bool refresh, bool recreate, Plan *plan, GError **error)
{
    const WireCatalog *catalog = job->source->catalog;
    *plan = PLAN_LOAD;
    bool made, holds = job->run->reconciled && g_str_equal(job->run->lease, catalog->lease);
    if (!job->run->id)
        job->run->search_path = g_strdup(catalog->search_path);
    if (!assignment_make(job, error))
        return false;
    if (!job->run->id)
        made = plan_new_run(job, plan, error);
    else if (recreate || !holds)
        made = plan_under_new_lease(job, refresh, recreate, plan, error);
    else
        made = destinations_resolve(job->session, job->run, catalog, job->problems, error);
    if (!made || *plan != PLAN_LOAD)
        return made;

    bool schema_is_last = job_starts_plainly(job);
    if (!order_make(job->session, job->run, is_awaited, job, error) || !basis_survey(job, error))
        return false;
    /* Comparing takes long, and changes what is loaded but not whether it can be. */
    bool compares = !holds && job->problems->len == 0 && !(job->rehearsal && !job->options->dry_run);
    if ((compares && !reconciliation_plan(job, error)) || !restart_tables(job, error))
        return false;
    if (schema_is_last)
        job_start_feed(job);
    if (schema_is_last && !plan_schema(job, error))
        return false;
    job->run->has_ended |= job->syncing && job->differences && job->differences->len > 0 && !job->run->id;
    Table *objects = run_find_table(job->run, "pg_catalog", "pg_largeobject");
    if (objects)
        objects->may_replace |= job->may_truncate;
    warn_of_idle_caps(job);
    /* A plan may well leave to another what its tables come after. */
    if (job->run->loads && !job->run->loads->plan && job->run->patterns->len == 0)
        order_warn_of_idle(job->run, job->run->loads);
    g_autoptr(GPtrArray) written = plan_written_tables(job);
    check_emptying(job, written);
    for (size_t i = 0; job->differences && i < job->differences->len; i++) {
        const Difference *difference = job->differences->pdata[i];
        if (difference->kind != DIFFERENCE_NONE)
            g_ptr_array_extend(written, difference->group, NULL, NULL);
    }
    return suspension_check(job->session, written, job->problems, error);
}

bool plan_replays(const Job *job, const Table *table)
{
    return table->errors > 0 && !table->given_up && !table->skipped_for
        && (job->retrying || table->state == TABLE_FAILED || table->source->calls_functions);
}

GPtrArray *plan_written_tables(const Job *job)
{
    GPtrArray *tables = g_ptr_array_new();
    for (size_t i = 0; i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        if (!table->given_up && !table->outdated && !table->skipped_for
            && (table->state != TABLE_COMPLETED || plan_replays(job, table)))
            g_ptr_array_add(tables, table);
    }
    return tables;
}
