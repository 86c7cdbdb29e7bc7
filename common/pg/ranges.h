/* Cuts a table into ranges of pages. */
#pragma once

#include "common/rpc/messages.h"

enum {
    /* Ranges are bundled up to this size, so that small tables share a call. A larger one has its own. */
    RANGES_BUNDLE_BYTES = 4 << 20
};

/* The pages that can be shared out: none if the server reads the whole table for each range. */
uint64_t ranges_pages(const WireCatalog *catalog, const WireTable *table);

/* Into how many ranges a table of this size is cut, and where the one at `index` begins. The last ends at 0. */
uint64_t ranges_count(uint64_t size_bytes, uint64_t pages, uint64_t jobs);
uint32_t ranges_boundary(uint64_t pages, uint64_t index, uint64_t count);
