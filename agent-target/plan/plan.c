#include "agent-target/plan/plan.h"

#include "agent-target/plan/adoption.h"
#include "agent-target/plan/claims.h"
#include "agent-target/plan/compatibility.h"
#include "agent-target/plan/contents.h"
#include "agent-target/plan/destinations.h"
#include "agent-target/plan/privileges.h"
#include "agent-target/schema/suspension.h"
#include "common/base/log.h"
#include "common/base/problems.h"

enum {
    /* Each range starts its compression from nothing, and costs a call. */
    MIN_RANGE_BYTES = 12 << 20,
    MAX_RANGE_BYTES = 128 << 20,
    FIRST_VERSION_WITH_RANGE_SCANS = 140000,
    NAMED_OBJECTS = 10,
};

static bool goes_on(Job *job, bool succeeded, GError **error)
{
    return succeeded || problems_note(job->problems, error);
}

static void cut_ranges(Table *table, const WireCatalog *catalog, uint64_t jobs)
{
    uint64_t pages = catalog->server_version >= FIRST_VERSION_WITH_RANGE_SCANS ? table->source->pages : 0;
    uint64_t count = MAX(MIN(jobs, table->size_bytes / MIN_RANGE_BYTES), table->size_bytes / MAX_RANGE_BYTES + 1);
    count = MAX(1, MIN(count, pages));
    g_ptr_array_set_size(table->ranges, 0);
    for (uint64_t i = 0; i < count; i++)
        table_add_range(table, (uint32_t)(pages * i / count), i + 1 < count ? (uint32_t)(pages * (i + 1) / count) : 0);
}

/* Tables that share a destination can only be emptied together. */
static bool restart_tables(Job *job, GError **error)
{
    g_autoptr(GPtrArray) groups = run_group_by_destination(job->run);
    for (size_t i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        bool restart = false, must_empty = false, has_rows = false;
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
            g_free(table->readback);
            table->readback = contents_readback(table);
            table->state = TABLE_IN_PROCESS;
            table->errors = table->waived = 0;
            table->analyzed = false;
            cut_ranges(table, job->source->catalog, (uint64_t)job->options->jobs);
        }
    }
    return true;
}

static WireRead *read_copied_part(const void *item)
{
    const Range *range = item;
    WireRead *read = range_read(range);
    if (!range->done)
        read->last = wire_rowid(g_array_index(range->cache, Rowid, range->cache->len - 1));
    return read;
}

/* Rowids mean nothing under a new lease, unless the pages up to them still hold the same rows. */
static bool compare_digests(Job *job, GError **error)
{
    g_autoptr(GPtrArray) ranges = g_ptr_array_new();
    for (size_t i = 0; i < job->run->tables->len; i++) {
        const Table *table = job->run->tables->pdata[i];
        for (size_t j = 0; !table->restart && j < table->ranges->len; j++) {
            Range *range = table->ranges->pdata[j];
            if (range->done || range->cache->len > 0)
                g_ptr_array_add(ranges, range);
        }
    }
    report_stage(job->report, "comparing what was copied with the new snapshot");
    g_autofree Digest *digests = g_new(Digest, ranges->len);
    if (!source_read_digests(job->source, ranges, read_copied_part, (size_t)job->options->jobs, digests, error))
        return false;
    size_t changed = 0;
    for (size_t i = 0; i < ranges->len; i++) {
        const Range *range = ranges->pdata[i];
        if (range->table->restart || digest_equal(range->digest, digests[i]))
            continue;
        range->table->restart = true;
        if (changed++ < NAMED_OBJECTS)
            log_info("%s has changed at the source, and is loaded again", range->table->label);
    }
    if (changed > NAMED_OBJECTS)
        log_info("so are %zu more tables", changed - NAMED_OBJECTS);
    return true;
}

static bool plan_under_new_lease(Job *job, bool refresh, bool recreate, Plan *plan, GError **error)
{
    Run *run = job->run;
    g_autoptr(WireSchemaResponse) schema = source_read_schema(job->source, run->no_owner, error);
    if (!schema)
        return false;
    g_autofree char *change = job->problems->len ? NULL : adoption_find_change(run, job->source->catalog, schema);
    if (change && !job->options->recreate) {
        error_set(error, ERROR_REFUSED, "the source's schema has changed since the run began: %s", change);
        return error_set_hint(error,
                              "To drop what Longhaul created here and copy it all again, run copy with %s--recreate.",
                              run->state == RUN_ENDED ? "--refresh " : "");
    }
    if (change || recreate) {
        *plan = PLAN_RECREATE;
        return adoption_check_requirements(job->session, run, schema, error);
    }
    for (size_t i = 0; i < run->tables->len; i++)
        ((Table *)run->tables->pdata[i])->restart |= refresh;
    if (!destinations_resolve(job->session, run, job->source->catalog, job->problems, error))
        return false;
    /* Digests take long, and change what is loaded but not whether it can be. */
    return job->problems->len > 0 || (job->rehearsal && !job->options->dry_run) || compare_digests(job, error);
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

static bool plan_schema(Job *job, GError **error)
{
    Run *run = job->run;
    g_autoptr(GError) failure = NULL;
    g_autoptr(WireSchemaResponse) schema = source_read_schema(job->source, run->no_owner, &failure);
    /* A source that has listed its problems may give one of them as its reason. */
    if (!schema)
        return (job->source->catalog->n_problems > 0 && error_is(failure, ERROR_REFUSED))
            || error_pass(error, &failure);
    if (!goes_on(job, compatibility_check_schema(job->session, job->source->catalog, schema, error), error)
        || !adoption_add_steps(job->session, run, job->has_ledger, schema, error)
        || !goes_on(job, privileges_check(job->session, run, job->options->skip_privileged, error), error)
        || !goes_on(job, adoption_check_requirements(job->session, run, schema, error), error))
        return false;
    warn_of_omissions(job, schema);
    return true;
}

static bool plan_new_run(Job *job, Plan *plan, GError **error)
{
    Run *run = job->run, *earlier = NULL;
    const WireCatalog *catalog = job->source->catalog;
    g_free(run->database_id);
    run->database_id = g_strdup(catalog->identity->database_id);
    run->export_name = g_strdup(catalog->identity->export_name);
    run->search_path = g_strdup(catalog->search_path);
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

bool plan_make(Job *job, bool refresh, bool recreate, Plan *plan, GError **error)
{
    const WireCatalog *catalog = job->source->catalog;
    *plan = PLAN_LOAD;
    bool made;
    if (!job->run->id)
        made = plan_new_run(job, plan, error);
    else if (recreate || !g_str_equal(job->run->lease, catalog->lease))
        made = plan_under_new_lease(job, refresh, recreate, plan, error);
    else
        made = destinations_resolve(job->session, job->run, catalog, job->problems, error);
    if (!made || *plan != PLAN_LOAD)
        return made;

    if (!restart_tables(job, error))
        return false;
    warn_of_idle_caps(job);
    g_autoptr(GPtrArray) written = plan_written_tables(job);
    check_emptying(job, written);
    return suspension_check(job->session, written, job->problems, error);
}

bool plan_replays(const Job *job, const Table *table)
{
    return table->errors > 0 && !table->given_up
        && (job->retrying || table->state == TABLE_FAILED || table->source->calls_functions);
}

GPtrArray *plan_written_tables(const Job *job)
{
    GPtrArray *tables = g_ptr_array_new();
    for (size_t i = 0; i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        if (!table->given_up && (table->state != TABLE_COMPLETED || plan_replays(job, table)))
            g_ptr_array_add(tables, table);
    }
    return tables;
}
