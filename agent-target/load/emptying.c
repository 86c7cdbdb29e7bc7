#include "agent-target/load/emptying.h"

#include "agent-target/load/large_objects.h"
#include "agent-target/pool.h"
#include "agent-target/schema/stage.h"
#include "agent-target/sql.h"

/* Never with CASCADE, and never beyond the table's own local partitions. */
static bool begin_and_empty(Session *session, const Table *table, GError **error)
{
    if (table_is_large_objects(table))
        return large_objects_empty(session, table, error) && session_run(session, "BEGIN", error);
    g_autofree char *search_path = run_search_path_sql(table->run); /* For the functions in its indexes. */
    g_autofree char *begin = g_strconcat("BEGIN;", search_path, NULL);
    g_autoptr(GString) sql = g_string_new(NULL);
    if (table->kind == TABLE_KIND(EXTENSION_CONFIGURATION)) {
        g_string_printf(sql, "DELETE FROM %s", table->scope);
        return stage_run(session, begin, sql->str, "", error);
    }

    g_autofree char *destination = sql_array((char *[]){table->destination, NULL});
    g_autoptr(PGresult) leaves = session_query_often(session, SQL_LEAVES, PARAMS(destination), error);
    FOR_ROWS(row, leaves)
        g_string_append_printf(sql, " TRUNCATE ONLY %s;", row_text(row, "name"));
    return leaves && stage_run(session, begin, sql->str, "", error);
}

static bool empty_group(void *context, void *item, Session *session, GError **error)
{
    (void)context;
    const GPtrArray *group = item;
    const Table *first = group->pdata[0];
    g_autoptr(GString) ids = g_string_new("{}");
    for (size_t i = 0; i < group->len; i++) {
        Table *table = group->pdata[i];
        table->must_empty = false;
        table->rows_to_empty = 0;
        sql_array_add(ids, NUMBER(table->id));
    }
    return (begin_and_empty(session, first, error)
            && session_runf(session, error,
                            "UPDATE longhaul.RunTable SET MustEmpty = false WHERE TableID = ANY ('%s'); COMMIT",
                            ids->str))
        || error_wrap(error, "could not empty %s", first->label);
}

/* Each TRUNCATE waits for the disk, so several run side by side. */
bool emptying_run(const Job *job, GError **error)
{
    g_autoptr(GPtrArray) groups = run_group_by_destination(job->run);
    g_autoptr(Pool) pool = pool_new(job->options->db, (size_t)job->options->jobs, NULL);
    for (size_t i = 0; i < groups->len; i++) {
        if (((const Table *)((const GPtrArray *)groups->pdata[i])->pdata[0])->must_empty)
            pool_add(pool, empty_group, groups->pdata[i]);
    }
    return pool_wait(pool, error);
}
