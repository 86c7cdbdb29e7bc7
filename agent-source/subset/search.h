/* The statements that find rows: those of a seed, and those that a link leads to from a set of rows. */
#pragma once

#include "agent-source/subset/harvest.h"
#include "agent-source/subset/link.h"
#include "agent-source/subset/seed.h"

MUST_CHECK bool search_seed(const Inquiry *inquiry, const Seed *seed, Finder finder, GError **error);

/* `starts` maps nodes to the RowSet to start from, or to NULL for all their rows. */
MUST_CHECK bool search_link(const Inquiry *inquiry, const Link *link, GHashTable *starts, Finder finder,
                            GError **error);

/* Finds every pair of rows that the link joins, whether chosen or not, as where it begins and where it leads. It stops
 * at `limit`. */
MUST_CHECK bool search_pairs(const Inquiry *inquiry, const Link *link, uint64_t limit, Finder finder, GError **error);

/* About how many rows the nodes have. */
uint64_t search_estimate(const GPtrArray *nodes);
