#include "agent-target/managed/basis.h"

#include "agent-target/managed/order.h"
#include "agent-target/sql.h"

static bool has_basis(const Table *table)
{
    return table->computed->len > 0 && table->load->after->len > 0;
}

/* The ids of the tables in it, as an array's text. */
static char *list_members(const Table *table)
{
    GString *ids = g_string_new(table->foreign_basis ? table->foreign_basis : "{}");
    const GPtrArray *after = order_after(table);
    for (size_t i = 0; after && i < after->len; i++)
        sql_array_add(ids, NUMBER(((const Table *)after->pdata[i])->id));
    return g_string_free(ids, false);
}

static char *find_foreign_members(const LoadObject *object, const PGresult *others)
{
    GString *ids = g_string_new("{}");
    FOR_ROWS(row, others) {
        for (size_t i = 0; i < object->after->len; i++) {
            const Pattern *pattern = object->after->pdata[i];
            if (pattern_matches(pattern, row_text(row, "SchemaName"), row_text(row, "TableName"), true)
                || (row_text(row, "root")
                    && pattern_matches(pattern, row_text(row, "SchemaName"), row_text(row, "root"), true)))
                sql_array_add(ids, row_text(row, "TableID"));
        }
    }
    return g_string_free(ids, false);
}

static bool has_moved(Session *session, const Table *table, bool *moved, GError **error)
{
    *moved = false;
    if (!has_basis(table) || !table->id || table_rows_read(table) == 0 || table->outdated || table->skipped_for)
        return true;
    g_autofree char *members = list_members(table);
    g_autoptr(PGresult) basis = session_query_often(session, SQL_BASIS, PARAMS(NUMBER(table->id), members, "f"), error);
    *moved = basis && row_flag(first_row(basis), "moved");
    return basis != NULL;
}

bool basis_survey(Job *job, GError **error)
{
    g_autoptr(PGresult) others = NULL;
    g_autoptr(GHashTable) by_object = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; job->has_ledger && i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        if (!has_basis(table))
            continue;
        if (!others)
            others = session_query(job->session, SQL_TABLES_OF_OTHER_RUNS, PARAMS(NUMBER(job->run->id)), error);
        if (!others)
            return false;
        const char *known = g_hash_table_lookup(by_object, table->load);
        table->foreign_basis = known ? g_strdup(known) : find_foreign_members(table->load, others);
        g_hash_table_insert(by_object, (void *)table->load, table->foreign_basis);
        if (!has_moved(job->session, table, &table->stale, error))
            return false;
    }
    return true;
}

bool basis_record(Session *session, const Table *table, GError **error)
{
    g_autofree char *members = has_basis(table) ? list_members(table) : NULL;
    return !members || session_execute(session, SQL_BASIS, PARAMS(NUMBER(table->id), members, "t"), error);
}

bool basis_confirm(Job *job, GError **error)
{
    for (size_t i = 0; i < job->run->tables->len; i++) {
        const Table *table = job->run->tables->pdata[i];
        bool moved = false;
        if (!has_moved(job->session, table, &moved, error))
            return false;
        if (moved)
            return ledger_set_reconciled(job->session, job->run, false, error)
                && error_set(error, ERROR_LEASE_LOST,
                             "%s is computed again, since a table that it comes after has changed", table->label);
    }
    return true;
}
