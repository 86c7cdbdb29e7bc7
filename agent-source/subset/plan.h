/* A subset's file, applied to the tables of a snapshot. */
#pragma once

#include "agent-source/subset/link.h"
#include "agent-source/subset/seed.h"

typedef struct {
    GPtrArray *seeds;
    GPtrArray *links; /* In the order in which to prefer them, so that each is followed as few times as may be. */
    GPtrArray *masks; /* What masks_assign gave. */
} Plan;

/* Refuses what is wrong with the file, as far as that shows without reading rows. It refers to its arguments. */
MUST_CHECK Plan *plan_make(const Inquiry *inquiry, const Graph *graph, const SubsetRules *rules, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
