/* Chooses how to write each column of a table, by trying forms on a sample now and then. */
#pragma once

#include "common/codec/column.h"

typedef struct Planner Planner;

Planner *planner_new(void);
void planner_free(Planner *planner);

void planner_start_table(Planner *planner, const uint32_t *types, size_t column_count);

/* The plan for a column's values in this slice. The columns before it have been written. */
const Plan *planner_plan(Planner *planner, const Slice *slice, const Present *present, int effort);

/* Says what the values took under that plan. */
void planner_note_size(Planner *planner, const Present *present, size_t size);

/* Has the column planned again for its next slice. */
void planner_discard(Planner *planner, size_t column);
