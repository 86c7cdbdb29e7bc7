#include "agent-source/anticipation.h"

#include "common/pg/ranges.h"

static int compare_sizes(const void *first, const void *second)
{
    const WireTable *a = *(const WireTable *const *)first, *b = *(const WireTable *const *)second;
    return (a->size_bytes < b->size_bytes) - (a->size_bytes > b->size_bytes);
}

static WireRead *read_range(const WireTable *table, uint64_t pages, uint64_t index, uint64_t count)
{
    WireRead *read = wire_read_new();
    read->table = wire_name(table->name->schema, table->name->name);
    read->first_page = ranges_boundary(pages, index, count);
    read->end_page = ranges_boundary(pages, index + 1, count);
    for (size_t i = 0; i < table->n_columns; i++)
        read->as_text |= table->columns[i]->needs_text;
    return read;
}

/* The target takes the largest tables first, and their ranges in order. */
static WireRead *guess_read(const WireCatalog *catalog, const WireAnticipation *anticipation)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    for (size_t i = 0; i < catalog->n_tables; i++) {
        if (catalog->tables[i]->size_bytes > RANGES_BUNDLE_BYTES && !catalog->tables[i]->calls_functions)
            g_ptr_array_add(tables, catalog->tables[i]);
    }
    g_ptr_array_sort(tables, compare_sizes);
    for (uint64_t i = 0, index = anticipation->job; i < tables->len; i++) {
        const WireTable *table = tables->pdata[i];
        uint64_t pages = ranges_pages(catalog, table),
                 count = ranges_count(table->size_bytes, pages, anticipation->jobs);
        if (index < count)
            return read_range(table, pages, index, count);
        index -= count;
    }
    return NULL;
}

WireGetRequest *anticipation_resolve(const WireGetRequest *request, const Lease *lease)
{
    WireRead *read = guess_read(lease_catalog(lease)->description, request->anticipation);
    if (!read)
        return NULL;
    WireGetRequest meant = *request;
    meant.anticipation = NULL;
    meant.lease = (char *)lease_id(lease);
    meant.reads = &read;
    meant.n_reads = 1;
    WireGetRequest *resolved = wire_copy(&meant);
    wire_free(read);
    return resolved;
}
