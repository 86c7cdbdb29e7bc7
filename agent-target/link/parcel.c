#include "agent-target/link/parcel.h"

enum {
    ITEM_OVERHEAD_BYTES = 256,
    MIN_PARCEL_BYTES = 256 << 10,
    TABLE_COST_BYTES = 16 << 10, /* What a table counts for, besides its size. */
};

void item_free(Item *item)
{
    wire_free(item->response);
    g_free(item);
}

size_t item_bytes(const Item *item)
{
    return item->response->data.len + ITEM_OVERHEAD_BYTES;
}

static void leg_free(void *data)
{
    g_queue_clear_full(&((Leg *)data)->items, (GDestroyNotify)item_free);
    g_free(data);
}

static Parcel *parcel_new(size_t prerequisites)
{
    Parcel *parcel = g_new(Parcel, 1);
    *parcel = (Parcel){g_ptr_array_new(), 0, prerequisites, g_ptr_array_new_with_free_func(leg_free)};
    g_ptr_array_add(parcel->legs, g_memdup2(&(Leg){parcel}, sizeof(Leg)));
    return parcel;
}

static void parcel_free(void *data)
{
    Parcel *parcel = data;
    g_ptr_array_unref(parcel->ranges);
    g_ptr_array_unref(parcel->legs);
    g_clear_pointer(&parcel->decoder, decoder_free);
    g_free(parcel);
}

/* A table may join a parcel that holds what it waits for, since a parcel is loaded in order. */
static void bundle_table(GPtrArray *parcels, const Table *table, size_t prerequisites, uint64_t parcel_bytes)
{
    uint64_t range_bytes = table->size_bytes / table->ranges->len + TABLE_COST_BYTES;

    for (size_t i = 0; i < table->ranges->len; i++) {
        Range *range = table->ranges->pdata[i];
        if (range->done)
            continue;
        Parcel *parcel = parcels->len ? parcels->pdata[parcels->len - 1] : NULL;
        if (!parcel || parcel->size_bytes + range_bytes > parcel_bytes
            || parcel->prerequisites < MIN(prerequisites, parcels->len - 1)) {
            parcel = parcel_new(prerequisites);
            g_ptr_array_add(parcels, parcel);
        }
        g_ptr_array_add(parcel->ranges, range);
        parcel->size_bytes += range_bytes;
    }
}

GPtrArray *parcels_make(const Run *run, size_t jobs)
{
    GPtrArray *parcels = g_ptr_array_new_with_free_func(parcel_free);
    g_autoptr(GPtrArray) tables = run_loading_order(run);
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < tables->len; i++)
        total_bytes += ((const Table *)tables->pdata[i])->size_bytes + TABLE_COST_BYTES;
    for (size_t i = 0, prerequisites = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i], *before = tables->pdata[i ? i - 1 : 0];
        if (table->lateness > 0 || table->level != before->level)
            prerequisites = parcels->len;
        bundle_table(parcels, table, prerequisites, CLAMP(total_bytes / jobs, MIN_PARCEL_BYTES, RANGES_BUNDLE_BYTES));
    }
    return parcels;
}

Item *parcel_take(Parcel *parcel, bool *finished, size_t *freed_bytes)
{
    parcel->taken = true;
    for (;;) {
        Leg *leg = parcel->legs->pdata[parcel->current];
        Item *item = g_queue_pop_head(&leg->items);
        bool last = parcel->current + 1 == parcel->legs->len;
        *freed_bytes += item ? item_bytes(item) : 0;
        *finished = !item && leg->state != LEG_OPEN;
        if (item ? !parcel->has_gap : leg->state == LEG_OPEN || last)
            return item;
        if (item) {
            item_free(item);
        } else {
            parcel->has_gap |= leg->state == LEG_BROKEN;
            parcel->current++;
        }
    }
}

bool leg_is_awaited(const Leg *leg)
{
    return leg->parcel->taken && leg->parcel->legs->pdata[leg->parcel->current] == leg && leg->items.length == 0;
}

bool leg_is_wanted(const Leg *leg)
{
    const GPtrArray *ranges = leg->parcel->ranges;
    for (size_t i = leg->next; i < ranges->len; i++) {
        if (table_is_loading(((const Range *)ranges->pdata[i])->table))
            return true;
    }
    return false;
}

void leg_add_reads(const Leg *leg, WireGetRequest *request)
{
    for (size_t i = leg->next; i < leg->parcel->ranges->len; i++) {
        const Range *range = leg->parcel->ranges->pdata[i];
        WireRead *read = range_read(range);
        /* Once rows have been delivered, the range belongs to its loader. */
        bool begun = i == leg->next && leg->position;
        if (begun)
            WIRE_ADD(read, rowid_cache, wire_rowid(leg->position));
        for (guint j = 0; !begun && j < range->cache->len; j++)
            WIRE_ADD(read, rowid_cache, wire_rowid(g_array_index(range->cache, Rowid, j)));
        if (leg->end_page)
            read->end_page = leg->end_page;
        WIRE_ADD(request, reads, read);
    }
}

Item *leg_advance(Leg *leg, WireGetResponse *whole)
{
    bool more = whole->status == GET_STATUS(MORE);
    Item item = {leg->parcel->ranges->pdata[leg->next], whole, !more && !leg->end_page};
    leg->position = more ? rowid_from_wire(whole->rowids[0]) : 0;
    leg->next += !more;
    return g_memdup2(&item, sizeof item);
}

uint32_t leg_divisible_pages(const Leg *leg, const WireCatalog *catalog)
{
    if (!leg->position || leg->next + 1 != leg->parcel->ranges->len)
        return 0;
    const Range *range = leg->parcel->ranges->pdata[leg->next];
    uint64_t pages = table_is_large_objects(range->table) ? 0 : ranges_pages(catalog, range->table->source);
    uint64_t end_page = MIN(pages, leg->end_page ? leg->end_page : range->end_page ? range->end_page : pages);
    return (uint32_t)(end_page - MIN(end_page, rowid_page(leg->position)));
}

void leg_divide(Leg *leg, uint32_t pages, uint32_t count, GQueue *unfetched)
{
    guint place = 0;
    g_ptr_array_find(leg->parcel->legs, leg, &place);
    Rowid position = leg->position;
    for (uint32_t i = 1; i <= count; i++) {
        uint32_t end_page = i < count ? rowid_page(leg->position) + ranges_boundary(pages, i, count) : leg->end_page;
        Leg *part = g_memdup2(&(Leg){leg->parcel, leg->next, position, end_page}, sizeof(Leg));
        g_ptr_array_insert(leg->parcel->legs, (int)(place + i), part);
        g_queue_push_tail(unfetched, part);
        position = rowid_make(end_page, 0);
    }
    leg->next = leg->parcel->ranges->len;
}
