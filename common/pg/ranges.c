#include "common/pg/ranges.h"

enum {
    /* Each range starts its compression from nothing, and costs a call. */
    MIN_RANGE_BYTES = 12 << 20,
    MAX_RANGE_BYTES = 128 << 20,
    FIRST_VERSION_WITH_RANGE_SCANS = 140000,
};

uint64_t ranges_pages(const WireCatalog *catalog, const WireTable *table)
{
    return catalog->server_version >= FIRST_VERSION_WITH_RANGE_SCANS ? table->pages : 0;
}

uint64_t ranges_count(uint64_t size_bytes, uint64_t pages, uint64_t jobs)
{
    uint64_t count = MAX(MIN(jobs, size_bytes / MIN_RANGE_BYTES), size_bytes / MAX_RANGE_BYTES + 1);
    return MAX(1, MIN(count, pages));
}

uint32_t ranges_boundary(uint64_t pages, uint64_t index, uint64_t count)
{
    return index < count ? (uint32_t)(pages * index / count) : 0;
}
