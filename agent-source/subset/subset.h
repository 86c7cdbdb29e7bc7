/* A lease's subset: the rows that it serves, and the attempt to choose others. One thread changes it at a time. */
#pragma once

#include "agent-source/subset/choice.h"
#include "agent-source/subset/counts.h"

typedef struct Subset Subset;

/* It refers to the snapshot. */
Subset *subset_new(const Snapshot *snapshot);
void subset_free(Subset *subset);

/* Chooses rows in two sessions, continuing from those that it has if the rules allow. subset_settle must follow. */
MUST_CHECK const Choice *subset_attempt(Subset *subset, Session *session, Session *second, SubsetRules *rules,
                                        GError **error);

/* With no `failure`, the attempt replaces the rows that it had. Otherwise those stay. */
void subset_settle(Subset *subset, const GError *failure);

/* These do the work of lease_count_tables and lease_counts. */
MUST_CHECK bool subset_count_tables(Subset *subset, Session *session, GError **error);
SubsetCounts *subset_counts(Subset *subset);

/* Refuses what is wrong with an export's subset, as far as that shows without reading rows. */
MUST_CHECK bool subset_check(const Export *export, GError **error);
