#include "agent-target/schema/rebuilding.h"

#include "agent-target/managed/order.h"
#include "agent-target/pool.h"
#include "agent-target/schema/suspension.h"
#include "agent-target/sql.h"
#include "common/pg/bulk.h"

enum {
    /* Below this, there is too little to gain. */
    LARGE_LOAD_BYTES = 4 << 20,
    PAGE_BYTES = 8192,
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
    bool narrow = true;
    for (size_t i = 0; i < group->len; i++) {
        const Table *table = group->pdata[i];
        if (!table->existed || table->kind != TABLE_KIND(ORDINARY) || g_hash_table_contains(consulted, table)
            || (table->routed && !table_fills_destination(table)))
            return;
        uint64_t left = table_is_loading(table) ? (uint64_t)((1 - table_share(table)) * (double)table->size_bytes) : 0;
        left_bytes += left;
        loaded_bytes += table->size_bytes - MIN(left, table->size_bytes);
        /* A value that its table keeps in line fits an index too. */
        narrow &= table->size_bytes <= (uint64_t)table->source->pages * PAGE_BYTES && table->computed->len == 0;
    }
    if (left_bytes >= loaded_bytes)
        bulk_add(candidates, PARAMS(((const Table *)group->pdata[0])->destination, NUMBER(left_bytes), BOOLEAN(narrow),
                                    NUMBER(LARGE_LOAD_BYTES)));
}

PGresult *rebuilding_list(Session *session, const Run *run, GError **error)
{
    g_autoptr(GHashTable) consulted = find_consulted(run);
    g_autoptr(GPtrArray) groups = run_group_by_destination(run);
    g_autoptr(Bulk) candidates = bulk_new(4);
    for (size_t i = 0; i < groups->len; i++)
        add_candidate(candidates, groups->pdata[i], consulted);
    if (bulk_count(candidates) == 0)
        return PQmakeEmptyPGresult(NULL, PGRES_TUPLES_OK);
    return session_query(session, SQL_REBUILDABLE, bulk_parameters(candidates), error);
}

static bool rebuild(void *indexes, void *item, Session *session, GError **error)
{
    return suspension_try_restore(session, (Row){indexes, GPOINTER_TO_INT(item)}, error);
}

bool rebuilding_run(Job *job, GError **error)
{
    g_autoptr(PGresult) indexes = session_query(
        job->session, "SELECT * FROM longhaul.Suspended WHERE Object LIKE 'index %' ORDER BY Stage, Object", NO_PARAMS, error);
    if (PQntuples(indexes) == 0)
        return indexes != NULL;
    report_stage(job->report, "rebuilding indexes");
    g_autoptr(Pool) pool = pool_new(job->options->db, (size_t)job->options->jobs, indexes);
    FOR_ROWS(row, indexes) {
        /* A partitioned index takes in those of its partitions, which have an earlier stage. */
        bool waits = row.index > 0 && row_number(row, "Stage") != row_number((Row){indexes, row.index - 1}, "Stage");
        if (waits && !pool_wait(pool, error))
            return false;
        pool_add(pool, rebuild, GINT_TO_POINTER(row.index));
    }
    return pool_wait(pool, error);
}
