#include "agent-target/plan/revision.h"

#include "agent-target/plan/claims.h"

static bool goes_to(const Table *table, const LoadObject *object, const WireName *name)
{
    g_autoptr(WireName) place = load_place(object, name);
    g_autofree char *quoted = sql_qualified(place->schema, place->name);
    return g_str_equal(quoted, table->destination);
}

void revision_mark(Job *job)
{
    const Run *run = job->run;
    const WireCatalog *catalog = job->source->catalog;
    for (size_t i = 0; i < run->tables->len; i++)
        ((Table *)run->tables->pdata[i])->released = true;
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *source = catalog->tables[i];
        const LoadObject *object = run_find_load(run, source);
        Table *table = run_find_table(run, source->name->schema, source->name->name);
        if (table)
            table->released = !goes_to(table, object, table->routed && source->root ? source->root : source->name);
    }
}

/* sync finds the released rows as extra ones. */
static bool prepare_rest(Job *job, const GPtrArray *group, GError **error)
{
    Table *stays = NULL;
    uint64_t released_rows = 0;
    for (size_t i = 0; i < group->len; i++) {
        Table *table = group->pdata[i];
        if (table->released)
            released_rows += table_rows_loaded(table) + table->rows_to_empty;
        else
            stays = table;
    }
    if (!stays || released_rows == 0)
        return true;
    bool compares = job->syncing && stays->state == TABLE_COMPLETED;
    if (!compares && !stays->must_empty && !claims_check_reload(job, group, error))
        return false;

    stays->rows_to_empty += compares ? 0 : released_rows;
    stays->restart |= !compares;
    stays->must_empty |= !compares;
    return true;
}

bool revision_release(Job *job, bool *any, GError **error)
{
    Run *run = job->run;
    g_autoptr(GPtrArray) groups = run_group_by_destination(run);
    for (size_t i = 0; i < groups->len; i++) {
        if (!prepare_rest(job, groups->pdata[i], error))
            return false;
    }
    for (guint i = run->tables->len; i-- > 0;) {
        if (((const Table *)run->tables->pdata[i])->released)
            run_release_table(run, i);
    }
    *any = run->released_ids->len > 0;
    return true;
}
