#include "agent-source/subset/counts.h"

static void reason_clear(void *reason)
{
    g_free(((ReasonCount *)reason)->title);
}

static void table_clear(void *data)
{
    TableCount *table = data;
    g_free(table->schema);
    g_free(table->name);
    g_array_unref(table->reasons);
}

SubsetCounts *subset_counts_new(void)
{
    SubsetCounts *counts = g_new0(SubsetCounts, 1);
    counts->tables = g_array_new(false, false, sizeof(TableCount));
    g_array_set_clear_func(counts->tables, table_clear);
    return counts;
}

void subset_counts_free(SubsetCounts *counts)
{
    g_array_unref(counts->tables);
    g_free(counts);
}

TableCount *subset_counts_add(SubsetCounts *counts, const char *schema, const char *name)
{
    TableCount table = {g_strdup(schema), g_strdup(name), .reasons = g_array_new(false, false, sizeof(ReasonCount))};
    g_array_set_clear_func(table.reasons, reason_clear);
    g_array_append_val(counts->tables, table);
    return &g_array_index(counts->tables, TableCount, counts->tables->len - 1);
}
