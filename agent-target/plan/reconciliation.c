#include "agent-target/plan/reconciliation.h"

#include "agent-target/compare/comparison.h"
#include "agent-target/compare/large_objects.h"
#include "agent-target/plan/claims.h"
#include "agent-target/plan/contents.h"
#include "agent-target/plan/recomputation.h"
#include "common/base/log.h"
#include "common/base/problems.h"

enum {
    NAMED_TABLES = 10
};

/* What a group's rows at the target stand for. */
typedef enum {
    EXTENT_NOTHING,
    EXTENT_READ,  /* The parts of its ranges that have been read. */
    EXTENT_WHOLE, /* The whole of it, which sync replaces in one transaction. */
} Extent;

static bool find_extent(Job *job, const GPtrArray *group, Extent *extent, GError **error)
{
    bool loading = false, begun = false, restart = false, skip = false;
    for (size_t i = 0; i < group->len; i++) {
        const Table *table = group->pdata[i];
        loading |= table->state == TABLE_IN_PROCESS && table->id;
        begun |= table->state != TABLE_IN_PROCESS;
        for (size_t j = 0; j < table->ranges->len; j++)
            begun |= range_is_begun(table->ranges->pdata[j]);
        restart |= table->restart;
        skip |= table->must_empty || table->given_up || !(table->existed || table_is_large_objects(table));
    }
    *extent = skip || restart || !begun ? EXTENT_NOTHING : EXTENT_READ;
    /* Large objects are compared one by one, which a part of one cannot be. */
    if (job->syncing && table_is_large_objects(group->pdata[0]) && (job->has_ledger || job->options->adopt)) {
        *extent = skip ? EXTENT_NOTHING : EXTENT_WHOLE;
        return true;
    }
    if (!job->syncing || skip || (loading && begun))
        return true;
    Contents contents = CONTENTS_FOREIGN;
    if (!begun && !contents_glance(job->session, group, &contents, error))
        return false;
    *extent = contents == CONTENTS_FOREIGN ? EXTENT_WHOLE : EXTENT_NOTHING;
    return true;
}

static void cover_whole(Job *job, const GPtrArray *group)
{
    for (size_t i = 0; i < group->len; i++) {
        Table *table = group->pdata[i];
        table_cover_whole(table, job->source->catalog, (uint64_t)job->options->jobs);
        table->restart = table->id == 0;
    }
}

static bool is_as_recorded(const Difference *difference)
{
    for (size_t i = 0; i < difference->ranges->len; i++) {
        if (!digest_equal(((const Range *)difference->ranges->pdata[i])->digest, difference->source_digests[i]))
            return false;
    }
    return true;
}

/* Leaves in `differences` those that have changed at the source, and that nobody has written to at the target. */
static bool keep_changed(Job *job, GPtrArray *differences, GError **error)
{
    for (guint i = differences->len; i-- > 0;) {
        const Difference *difference = differences->pdata[i];
        bool changed = !is_as_recorded(difference),
             repairable = changed && !table_is_large_objects(difference_table(difference))
            && !table_is_opaque(difference_table(difference));
        difference_table(difference)->restart = changed && !repairable;
        if (repairable && !claims_check_reload(job, difference->group, error) && !problems_note(job->problems, error))
            return false;
        if (!repairable)
            g_ptr_array_remove_index(differences, i);
    }
    return true;
}

/* sync never replaces a large object that Longhaul did not make, unless it is told to adopt them. */
static bool check_large_objects(Job *job, GError **error)
{
    if (job->options->adopt || job->large_objects->changed->len == 0)
        return true;
    g_autofree char *changed = large_objects_array(job->large_objects->changed);
    g_autoptr(PGresult) foreign = session_query(job->session,
                                                "SELECT unnest($1::oid[]) AS object EXCEPT SELECT ObjectID FROM "
                                                "longhaul.LargeObject WHERE DatabaseID = $2 LIMIT 1",
                                                PARAMS(changed, job->run->database_id), error);
    if (!foreign || PQntuples(foreign) == 0)
        return foreign != NULL;
    error_set(error, ERROR_REFUSED, "large object %s was made at the target, and the source has one with that OID",
              row_text(first_row(foreign), "object"));
    return error_set_hint(error, "To replace it with the source's, add --adopt.");
}

/* How a group with a transform is to be synced, which must be settled while its ranges are still the ledger's. */
typedef struct {
    Digest recorded;
    bool untouched; /* Its rows are all of those, as this transform made them. */
    bool by_ledger; /* Its rows cannot be compared, so it is replaced unless it is untouched and the source is too. */
} Standing;

static bool find_standing(Job *job, const GPtrArray *group, Standing *standing, GError **error)
{
    const Table *first = group->pdata[0];
    bool current = true, whole = true;
    for (size_t i = 0; i < group->len; i++) {
        const Table *table = group->pdata[i];
        current &= !table->retransformed && (!*table->transform || table->state != TABLE_IN_PROCESS);
        whole &= table_rows_loaded(table) == table_rows_read(table) && table->state == TABLE_COMPLETED;
        for (size_t j = 0; j < table->ranges->len; j++)
            standing->recorded = digest_sum(standing->recorded, ((const Range *)table->ranges->pdata[j])->digest);
    }
    Contents contents = CONTENTS_ACCOUNTED;
    if (current && first->computed->len > 0 && !contents_examine(job->session, group, &contents, error))
        return false;
    current &= contents == CONTENTS_ACCOUNTED;
    standing->untouched = current && whole;
    standing->by_ledger = !current || table_is_opaque(first);
    return true;
}

static bool judge_by_ledger(Job *job, const GPtrArray *differences, GHashTable *whole, GError **error)
{
    if (!comparison_read_source(job, differences, false, error))
        return false;
    for (size_t i = 0; i < differences->len; i++) {
        Difference *difference = differences->pdata[i];
        const Standing *standing = g_hash_table_lookup(whole, difference);
        Contents contents = CONTENTS_FOREIGN;
        if (!standing && is_as_recorded(difference)
            && !contents_examine(job->session, difference->group, &contents, error))
            return false;
        bool same = standing ? standing->untouched && digest_equal(standing->recorded, difference->source.digest)
                             : contents == CONTENTS_ACCOUNTED && difference_table(difference)->errors == 0;
        difference->kind = same ? DIFFERENCE_NONE : DIFFERENCE_VAST;
        difference->target.digest.rows = standing ? standing->recorded.rows : 0;
    }
    return true;
}

static bool compare_for_sync(Job *job, GPtrArray *differences, GHashTable *whole, GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new(), objects = g_ptr_array_new(), opaque = g_ptr_array_new();
    for (size_t i = 0; i < differences->len; i++) {
        const Table *table = difference_table(differences->pdata[i]);
        const Standing *standing = g_hash_table_lookup(whole, differences->pdata[i]);

        bool by_ledger = standing ? standing->by_ledger : table->computed->len > 0;
        g_ptr_array_add(table_is_large_objects(table) ? objects : by_ledger ? opaque : tables, differences->pdata[i]);
    }
    if (opaque->len > 0 && !judge_by_ledger(job, opaque, whole, error))
        return false;
    if (objects->len > 0) {
        job->large_objects = large_objects_compare(job, error);
        if (!job->large_objects || !comparison_read_source(job, objects, false, error)
            || (!check_large_objects(job, error) && !problems_note(job->problems, error)))
            return false;
    }
    return comparison_run(job, tables, false, false, error);
}

/* A first load need not be kept from readers, and is quicker done anew than through the stage. */
static void settle(Job *job, GPtrArray *differences, GHashTable *whole)
{
    size_t changed = 0;
    for (guint i = 0; i < differences->len;) {
        Difference *difference = differences->pdata[i];
        bool reload = difference->kind == DIFFERENCE_VAST && !g_hash_table_contains(whole, difference);
        if (!job->syncing && difference->kind != DIFFERENCE_NONE && changed++ < NAMED_TABLES)
            log_info("%s has changed at the source, and is %s", difference_table(difference)->label,
                     reload ? "loaded again" : "repaired");
        for (size_t j = 0; j < difference->group->len; j++) {
            Table *table = difference->group->pdata[j];
            table->compared = !reload;
            table->loses_rows = difference->kind == DIFFERENCE_VAST || difference->extra.total > 0;
            table->restart |= reload;
            table->must_empty |= reload;
            table->may_replace |= reload && job->syncing;
            if (!reload)
                contents_set_readback(table);
        }
        if (reload)
            g_ptr_array_remove_index(differences, i);
        else
            i++;
    }
    if (changed > NAMED_TABLES)
        log_info("so have %zu more tables", changed - NAMED_TABLES);
}

bool reconciliation_plan(Job *job, GError **error)
{
    g_autoptr(GPtrArray) groups = run_group_by_destination(job->run);
    g_autoptr(GHashTable) whole = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GPtrArray *differences = job->differences = g_ptr_array_new_with_free_func((GDestroyNotify)difference_free);
    for (size_t i = 0; i < groups->len; i++) {
        GPtrArray *group = groups->pdata[i];
        Extent extent;
        Standing standing = {0};
        if (!find_extent(job, group, &extent, error)
            || (extent == EXTENT_WHOLE && !find_standing(job, group, &standing, error)))
            return false;
        if (extent == EXTENT_WHOLE)
            cover_whole(job, group);
        if (extent != EXTENT_NOTHING)
            g_ptr_array_add(differences, difference_new(group));
        if (extent == EXTENT_WHOLE)
            g_hash_table_insert(whole, differences->pdata[differences->len - 1], g_memdup2(&standing, sizeof standing));
    }
    if (differences->len == 0)
        return true;

    report_stage(job->report, "comparing the target with the new snapshot");
    if (job->syncing ? !compare_for_sync(job, differences, whole, error)
                     : !comparison_read_source(job, differences, true, error) || !keep_changed(job, differences, error)
                || (job->problems->len == 0 && !comparison_run(job, differences, true, false, error)))
        return false;
    settle(job, differences, whole);
    recomputation_plan(job, whole);
    return true;
}
