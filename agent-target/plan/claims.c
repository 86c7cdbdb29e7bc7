#include "agent-target/plan/claims.h"

#include "agent-target/plan/contents.h"
#include "agent-target/sql.h"
#include "common/base/problems.h"

enum {
    NAMED_TABLES = 10
};

static void mark_for_emptying(const GPtrArray *group, bool foreign_rows)
{
    for (size_t i = 0; i < group->len; i++) {
        Table *table = group->pdata[i];
        table->restart = table->must_empty = true;
        table->may_replace |= foreign_rows;
    }
}

static bool refuse_foreign_rows(const Job *job, const GPtrArray *tables, GError **error)
{
    const Table *first = tables->pdata[0];
    const char *name = table_is_large_objects(first) ? "pg_largeobject" : first->destination;
    g_autoptr(GString) others = g_string_new(NULL);
    for (size_t i = 1; i < MIN(tables->len, NAMED_TABLES); i++)
        g_string_append_printf(others, "%s%s", i > 1 ? ", " : "", ((const Table *)tables->pdata[i])->destination);
    if (tables->len > NAMED_TABLES)
        g_string_append_printf(others, " and %u more", tables->len - NAMED_TABLES);

    if (table_rows_loaded(first) + first->rows_to_empty > 0)
        error_set(error, ERROR_REFUSED, "someone has written to %s at the target since Longhaul loaded it", name);
    else
        error_set(error, ERROR_REFUSED, "%s already holds rows at the target", name);
    if (others->len > 0)
        error_set_detail(error, "The same goes for %s.", others->str);
    if (job->syncing)
        return error_set_hint(error,
                              "No run from this source has loaded it, so check --db. To make its rows equal to the "
                              "source's, add --adopt.");
    if (!job->run->id || !first->id)
        return error_set_hint(error,
                              "Check --db. To replace those rows, add %s--truncate; to leave a table alone, --exclude.",
                              job->run->has_ended && !job->options->refresh ? "--refresh " : "");
    return error_set_hint(error, "To replace what is there with the source's rows, run sync, or copy with %s.",
                          job->run->has_ended ? "--refresh --truncate" : "--truncate");
}

static bool refuse_missing(const Job *job, const Table *table, Contents contents, GError **error)
{
    error_set(error, ERROR_REFUSED, "%s, which the run of %s filled, is %s", table->label, job->run->snapshot_time,
              contents == CONTENTS_EMPTIED ? "empty" : "gone");
    return error_set_hint(error, "To copy again, run copy with %s%s.", job->run->has_ended ? "--refresh " : "",
                          contents == CONTENTS_EMPTIED || (job->run->loads && job->run->has_ended) ? "" : "--recreate");
}

static bool all_are_released(const GPtrArray *group)
{
    bool all = true;
    for (size_t i = 0; i < group->len; i++)
        all &= ((const Table *)group->pdata[i])->released;
    return all;
}

/* A managed run that starts anew takes up a table that is gone as it would a new one. */
static bool handle_missing(Job *job, const GPtrArray *group, bool *table_gone, GError **error)
{
    const Table *first = group->pdata[0];
    if (first->shaped && first->state == TABLE_IN_PROCESS && table_rows_read(first) == 0)
        return true;
    if (!job->revising && !job->options->recreate)
        return refuse_missing(job, first, CONTENTS_NO_TABLE, error);
    *table_gone |= job->options->recreate;
    for (size_t i = 0; job->revising && i < group->len; i++)
        ((Table *)group->pdata[i])->released = true;
    return true;
}

static bool may_be_replaced(const GPtrArray *group)
{
    const Table *first = group->pdata[0];
    return all_are_released(group)
        || (first->must_empty && (first->may_replace || first->kind != TABLE_KIND(ORDINARY)));
}

/* sync compares what is there, whoever wrote it, so its tables need only exist. */
static bool renew_for_sync(Job *job, const GPtrArray *groups, bool *table_gone, GError **error)
{
    g_autoptr(GString) names = g_string_new("{}");
    for (size_t i = 0; i < groups->len; i++)
        sql_array_add(names, ((const Table *)((const GPtrArray *)groups->pdata[i])->pdata[0])->destination);
    g_autoptr(PGresult) missing = session_query(job->session, SQL_TABLES_MISSING, PARAMS(names->str), error);
    FOR_ROWS(row, missing) {
        const GPtrArray *group = groups->pdata[row_number(row, "place") - 1];
        if (!may_be_replaced(group) && !handle_missing(job, group, table_gone, error))
            return false;
    }
    return missing != NULL;
}

bool claims_renew(Job *job, bool *table_gone, GError **error)
{
    g_autoptr(GPtrArray) groups = run_group_by_destination(job->run);
    g_autoptr(GPtrArray) foreign = g_ptr_array_new();
    bool defined = !run_has_pending(job->run, STEP_KIND(DEFINITION));
    if (job->syncing)
        return !defined || renew_for_sync(job, groups, table_gone, error);
    for (size_t i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        Contents contents = CONTENTS_ACCOUNTED;
        if (!may_be_replaced(group) && !contents_examine(job->session, group, &contents, error))
            return false;
        if (contents == CONTENTS_NO_TABLE && defined && !handle_missing(job, group, table_gone, error))
            return false;
        if (contents == CONTENTS_FOREIGN && !job->may_truncate)
            g_ptr_array_add(foreign, group->pdata[0]);
        else if (contents == CONTENTS_FOREIGN || contents == CONTENTS_EMPTIED)
            mark_for_emptying(group, contents == CONTENTS_FOREIGN);
    }
    return foreign->len == 0 || refuse_foreign_rows(job, foreign, error);
}

bool claims_check_reload(Job *job, const GPtrArray *group, GError **error)
{
    Contents contents = CONTENTS_ACCOUNTED;
    return job->may_truncate || job->syncing
        || (contents_hash(job->session, group, &contents, error)
            && (contents != CONTENTS_FOREIGN || refuse_foreign_rows(job, &(GPtrArray){group->pdata, 1}, error)));
}

bool claims_confirm(Job *job, GError **error)
{
    g_autoptr(GPtrArray) groups = run_group_by_destination(job->run);
    for (size_t i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        Contents contents;
        if (!contents_glance(job->session, group, &contents, error))
            return false;
        if (contents == CONTENTS_NO_TABLE || contents == CONTENTS_EMPTIED)
            return refuse_missing(job, group->pdata[0], contents, error);
    }
    return true;
}

/* A destination that another run has loaded. */
typedef struct {
    Run *run;
    GPtrArray *group;
} Claim;

static void claim_free(void *data)
{
    g_ptr_array_unref(((Claim *)data)->group);
    g_free(data);
}

static bool read_claims(Job *job, GPtrArray *runs, GHashTable *claims, GError **error)
{
    g_autoptr(PGresult) listed =
        ledger_list_runs(job->session, job->options->tables, job->options->excludes, "", error);
    FOR_ROWS(row, listed) {
        Run *run = ledger_read_run(job->session, row, error);
        if (!run)
            return false;
        g_ptr_array_add(runs, run);
        g_autoptr(GPtrArray) groups = run_group_by_destination(run);
        for (size_t i = 0; i < groups->len; i++) {
            Claim claim = {run, g_ptr_array_ref(groups->pdata[i])};
            g_hash_table_insert(claims, ((const Table *)claim.group->pdata[0])->destination,
                                g_memdup2(&claim, sizeof claim));
        }
    }
    return listed != NULL;
}

static const Claim *claim_on(GHashTable *claims, const Table *table)
{
    const Claim *claim = g_hash_table_lookup(claims, table->destination);
    bool stands =
        claim && (table_is_large_objects(table) ? table_rows_loaded(claim->group->pdata[0]) > 0 : table->existed);
    return stands ? claim : NULL;
}

/* The one ended run that has copied every table of the new one, if there is such a run. */
static Run *find_covering_run(const Run *run, GHashTable *claims)
{
    Run *covering = NULL;
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        const Claim *claim = claim_on(claims, table);
        if (!claim && table_is_large_objects(table) && table->size_bytes == 0)
            continue;
        if (!claim || (covering && claim->run != covering) || !run_find_table(claim->run, table->schema, table->name))
            return NULL;
        covering = claim->run;
    }
    return covering && covering->state == RUN_ENDED && !covering->loads
            && g_str_equal(covering->database_id, run->database_id)
        ? covering
        : NULL;
}

static bool check_takeover(const Job *job, const Table *table, const Claim *claim, GError **error)
{
    if (!g_str_equal(claim->run->database_id, job->run->database_id) && !job->options->adopt) {
        error_set(error, ERROR_REFUSED, "%s was copied from a different database, \"%s\" at %s", table->label,
                  claim->run->export_name, claim->run->address);
        return error_set_hint(error,
                              "Check --from and --db. To replace that copy, run \"longhaul-target forget\" and "
                              "then copy with --truncate.");
    }
    if (job->options->refresh || job->options->recreate || job->syncing || claim->run->state == RUN_DROPPING
        || claim->run->id == job->run->id)
        return true;
    error_set(error, ERROR_REFUSED, "%s was copied already, as of %s", table->label, claim->run->snapshot_time);
    return error_set_hint(error, "Add --refresh to copy it again with the others, or leave it out with --exclude.");
}

/* Emptying a root would also empty the partitions that were not chosen. */
static bool check_whole_tree(const Table *table, GError **error)
{
    if (!table->routed || table_fills_destination(table))
        return true;
    error_set(error, ERROR_REFUSED, "%s holds rows, and only some of its partitions are chosen", table->destination);
    error_set_detail(
        error, "Rows hash to other partitions here than at the source, so they can only be replaced all at once.");
    return error_set_hint(error, "Choose the whole table.");
}

static bool claim_for_sync(Job *job, const GPtrArray *group, const Claim *claim, GPtrArray *foreign, GError **error)
{
    Table *first = group->pdata[0];
    if (claim || job->options->adopt)
        return (!claim || check_takeover(job, first, claim, error)) && check_whole_tree(first, error);
    Contents contents;
    if (!contents_glance(job->session, group, &contents, error))
        return false;
    if (contents == CONTENTS_FOREIGN)
        g_ptr_array_add(foreign, first);
    return true;
}

static bool claim_group(Job *job, const GPtrArray *group, const Claim *claim, GPtrArray *foreign, GError **error)
{
    Table *first = group->pdata[0];
    if (first->given_up || first->id)
        return true;
    if (!first->existed && !table_is_large_objects(first)) {
        /* An extension's script may fill its table with rows that the source has since changed. */
        first->must_empty = first->kind == TABLE_KIND(EXTENSION_CONFIGURATION);
        return true;
    }
    if (job->syncing)
        return claim_for_sync(job, group, claim, foreign, error);
    Contents contents;
    if ((claim && !check_takeover(job, first, claim, error))
        || !contents_examine(job->session, claim ? claim->group : group, &contents, error))
        return false;
    if (contents == CONTENTS_FOREIGN && !job->may_truncate) {
        g_ptr_array_add(foreign, claim ? claim->group->pdata[0] : first);
        return true;
    }
    if (contents != CONTENTS_FOREIGN && !claim)
        return true;
    if (claim && contents == CONTENTS_ACCOUNTED && !((const Table *)claim->group->pdata[0])->must_empty
        && !claims_check_reload(job, claim->group, error))
        return false;
    mark_for_emptying(group, contents == CONTENTS_FOREIGN);
    for (size_t i = 0; claim && i < claim->group->len; i++)
        first->rows_to_empty +=
            table_rows_loaded(claim->group->pdata[i]) + ((const Table *)claim->group->pdata[i])->rows_to_empty;
    return check_whole_tree(first, error);
}

bool claims_make(Job *job, Run **earlier, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GHashTable) claims = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, claim_free);
    if (job->has_ledger && !read_claims(job, runs, claims, error))
        return false;
    guint index;
    if (!job->options->refresh && !job->syncing && !job->run->loads
        && g_ptr_array_find(runs, find_covering_run(job->run, claims), &index)) {
        *earlier = g_ptr_array_steal_index(runs, index);
        return true;
    }

    g_autoptr(GPtrArray) groups = run_group_by_destination(job->run);
    g_autoptr(GPtrArray) foreign = g_ptr_array_new();
    size_t refused = 0;
    for (size_t i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (claim_group(job, group, claim_on(claims, group->pdata[0]), foreign, &failure))
            continue;
        if (!error_is(failure, ERROR_REFUSED))
            return error_pass(error, &failure);
        /* A copy into the wrong database would have this to say of every table. */
        if (refused++ < NAMED_TABLES)
            problems_note(job->problems, &failure);
    }
    return foreign->len == 0 || refuse_foreign_rows(job, foreign, error);
}
