/* What a rule with `table` chooses of one of the tables that it matches. */
#pragma once

#include "agent-source/subset/graph.h"
#include "agent-source/subset/inquiry.h"

typedef struct {
    const Rule *rule;
    const Node *node;
    char *sql; /* A SELECT of the rows' tableoid and ctid. NULL for the whole table. */
} Seed;

/* Adds a Seed for each table. Refuses a rule that is wrong, without reading rows. */
MUST_CHECK bool seeds_add(GPtrArray *seeds, const Inquiry *inquiry, const Graph *graph, const Rule *rule,
                          GError **error);
void seed_free(Seed *seed);
