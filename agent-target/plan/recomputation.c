#include "agent-target/plan/recomputation.h"

#include "agent-target/compare/difference.h"
#include "agent-target/managed/order.h"

typedef enum {
    CHANGE_NONE,
    CHANGE_REPAIR,
    CHANGE_LOAD, /* It comes after all repairs. */
} Change;

static Change find_change(const GPtrArray *tables, GHashTable *by_table)
{
    Change change = CHANGE_NONE;
    for (size_t i = 0; tables && i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        const Difference *difference = g_hash_table_lookup(by_table, table);
        if (difference && difference->kind != DIFFERENCE_NONE)
            change = MAX(change, CHANGE_REPAIR);
        if (table->state == TABLE_IN_PROCESS || (table->restart && !table->compared))
            change = CHANGE_LOAD;
    }
    return change;
}

static void restart_group(Job *job, Difference *difference, GHashTable *by_table)
{
    for (size_t i = 0; i < difference->group->len; i++) {
        Table *table = difference->group->pdata[i];
        table->compared = false;
        table->must_empty |= job->syncing;
        table->may_replace |= job->syncing;
        g_hash_table_remove(by_table, table);
    }
    g_ptr_array_remove(job->differences, difference);
}

void recomputation_plan(Job *job, GHashTable *whole)
{
    g_autoptr(GHashTable) by_table = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    for (size_t i = 0; i < job->differences->len; i++) {
        Difference *difference = job->differences->pdata[i];
        for (size_t j = 0; j < difference->group->len; j++)
            g_hash_table_insert(by_table, difference->group->pdata[j], difference);
    }
    g_ptr_array_extend(tables, job->run->tables, NULL, NULL);
    g_ptr_array_sort(tables, table_compare_order);
    for (size_t i = 0; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        Difference *difference = g_hash_table_lookup(by_table, table);
        bool has_rows = table->computed->len > 0 && (difference || table_rows_read(table) > 0);
        Change change = has_rows
            ? MAX(find_change(order_after(table), by_table), table->stale ? CHANGE_REPAIR : CHANGE_NONE)
            : CHANGE_NONE;
        if (change == CHANGE_REPAIR && difference && g_hash_table_contains(whole, difference)) {
            difference->kind = DIFFERENCE_VAST;
            table->loses_rows = true;
        } else if (change != CHANGE_NONE) {
            table->restart = true;
            if (difference)
                restart_group(job, difference, by_table);
        }
    }
}
