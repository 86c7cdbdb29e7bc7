#include "agent-target/schema/rebuilding.h"

#include "agent-target/managed/order.h"
#include "agent-target/pool.h"
#include "agent-target/schema/suspension.h"
#include "agent-target/sql.h"
#include "common/pg/bulk.h"

enum {
    /* Below this, there is too little to gain. */
    LARGE_LOAD_BYTES = 4 << 20,
};

/* A transform or a check may look rows up in these while it loads, which would take for ever without their indexes. */
static GHashTable *find_consulted(const Run *run)
{
    g_autoptr(GHashTable) lists = g_hash_table_new(NULL, NULL);
    GHashTable *consulted = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        const GPtrArray *read = table->source->calls_functions ? run->tables
            : table->computed->len > 0                         ? order_after(table)
                                                               : NULL;
        bool is_new = read && g_hash_table_add(lists, (void *)read);
        for (size_t j = 0; is_new && j < read->len; j++)
            g_hash_table_add(consulted, read->pdata[j]);
    }
    return consulted;
}

static void add_candidate(Bulk *candidates, const GPtrArray *group, GHashTable *consulted)
{
    uint64_t left_bytes = 0, loaded_bytes = 0;

    for (size_t i = 0; i < group->len; i++) {
        const Table *table = group->pdata[i];
        if (!table->existed || table->kind != TABLE_KIND(ORDINARY) || g_hash_table_contains(consulted, table)
            || (table->routed && !table_fills_destination(table)))
            return;
        uint64_t left = table_is_loading(table) ? (uint64_t)((1 - table_share(table)) * (double)table->size_bytes) : 0;
        left_bytes += left;
        loaded_bytes += table->size_bytes - MIN(left, table->size_bytes);
    }
    if (left_bytes >= loaded_bytes)
        bulk_add(candidates,
                 PARAMS(((const Table *)group->pdata[0])->destination, NUMBER(left_bytes), NUMBER(LARGE_LOAD_BYTES)));
}

PGresult *rebuilding_list(Session *session, const Run *run, GError **error)
{
    g_autoptr(GHashTable) consulted = find_consulted(run);
    g_autoptr(GPtrArray) groups = run_group_by_destination(run);
    g_autoptr(Bulk) candidates = bulk_new(3);
    for (size_t i = 0; i < groups->len; i++)
        add_candidate(candidates, groups->pdata[i], consulted);
    if (bulk_count(candidates) == 0)
        return PQmakeEmptyPGresult(NULL, PGRES_TUPLES_OK);
    return session_query(session, SQL_REBUILDABLE, bulk_parameters(candidates), error);
}

typedef struct {
    const PGresult *indexes;
    bool *rejecting; /* For each: it could not be built because of a row. */
} Rebuilding;

static bool rebuild(void *context, void *item, Session *session, GError **error)
{
    const Rebuilding *rebuilding = context;
    g_autoptr(GError) failure = NULL;
    if (suspension_restore(session, (Row){rebuilding->indexes, GPOINTER_TO_INT(item)}, &failure))
        return true;
    rebuilding->rejecting[GPOINTER_TO_INT(item)] =
        error_has_sqlstate(failure, "22") || error_has_sqlstate(failure, "54");
    return error_is(failure, ERROR_FAILED) || error_pass(error, &failure);
}

static bool ask_for_reload(Job *job, const Rebuilding *rebuilding, GError **error)
{
    g_autoptr(GString) destinations = g_string_new("{}");
    for (size_t i = 0; i < job->run->tables->len; i++)
        sql_array_add(destinations, ((const Table *)job->run->tables->pdata[i])->destination);
    FOR_ROWS(index, rebuilding->indexes) {
        if (!rebuilding->rejecting[index.index])
            continue;
        g_autoptr(PGresult) found =
            session_query(job->session, SQL_SAME_TREE, PARAMS(destinations->str, row_text(index, "Reads")), error);
        if (!found)
            return false;
        FOR_ROWS(row, found)
            g_hash_table_add(job->reloads, row_copy(row, "name"));
    }
    job->keeps_indexes = g_hash_table_size(job->reloads) > 0;
    return !job->keeps_indexes
        || error_set(error, ERROR_LEASE_LOST,
                     "an index does not take every row, so its table is loaded again with it in place");
}

bool rebuilding_run(Job *job, GError **error)
{
    g_autoptr(PGresult) indexes = session_query(
        job->session, "SELECT * FROM longhaul.Suspended WHERE Object LIKE 'index %' ORDER BY Stage, Object", NO_PARAMS,
        error);
    if (PQntuples(indexes) == 0)
        return indexes != NULL;
    report_stage(job->report, "rebuilding indexes");
    g_autofree bool *rejecting = g_new0(bool, (size_t)PQntuples(indexes));
    Rebuilding rebuilding = {indexes, rejecting};
    g_autoptr(Pool) pool = pool_new(job->options->db, (size_t)job->options->jobs, &rebuilding);
    FOR_ROWS(row, indexes) {
        /* A partitioned index takes in those of its partitions, which have an earlier stage. */
        bool waits = row.index > 0 && row_number(row, "Stage") != row_number((Row){indexes, row.index - 1}, "Stage");
        if (waits && !pool_wait(pool, error))
            return false;
        pool_add(pool, rebuild, GINT_TO_POINTER(row.index));
    }
    bool may_reload = !job->keeps_indexes && (job->source || job->run->state != RUN_ENDED);
    return pool_wait(pool, error) && (!may_reload || ask_for_reload(job, &rebuilding, error));
}

void rebuilding_mark_reloads(const Job *job)
{
    for (size_t i = 0; i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        bool reloads = g_hash_table_contains(job->reloads, table->destination);
        table->restart |= reloads;
        table->must_empty |= reloads;
    }
    g_hash_table_remove_all(job->reloads);
}
