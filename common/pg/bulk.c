#include "common/pg/bulk.h"

struct Bulk {
    int columns;
    size_t count;
    GString **arrays;
    const char **values;
};

Bulk *bulk_new(int columns)
{
    Bulk *bulk = g_new(Bulk, 1);
    *bulk = (Bulk){columns, 0, g_new(GString *, (size_t)columns), g_new(const char *, (size_t)columns)};
    for (int i = 0; i < columns; i++)
        bulk->arrays[i] = g_string_new("{}");
    return bulk;
}

void bulk_free(Bulk *bulk)
{
    for (int i = 0; i < bulk->columns; i++)
        g_string_free(bulk->arrays[i], true);
    g_free(bulk->arrays);
    g_free(bulk->values);
    g_free(bulk);
}

void bulk_add(Bulk *bulk, Parameters row)
{
    g_assert(row.count == bulk->columns);
    for (int i = 0; i < bulk->columns; i++)
        sql_array_add(bulk->arrays[i], row.values[i]);
    bulk->count++;
}

size_t bulk_count(const Bulk *bulk)
{
    return bulk->count;
}

Parameters bulk_parameters(Bulk *bulk)
{
    for (int i = 0; i < bulk->columns; i++)
        bulk->values[i] = bulk->arrays[i]->str;
    return (Parameters){bulk->columns, bulk->values};
}
