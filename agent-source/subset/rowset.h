/* A set of one table's rowids, in compressed bitmaps. Any number of threads may read one that does not change. */
#pragma once

#include "common/codec/batch.h"

enum {
    /* A page of 32 kB, the largest there is, holds 1,169 rows. */
    ROWSET_MAX_ITEM = 2047
};

typedef struct RowSet RowSet;

RowSet *rowset_new(void);
RowSet *rowset_copy(const RowSet *set);
void rowset_free(RowSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowSet, rowset_free)

/* Returns whether it is new. Its item is at most ROWSET_MAX_ITEM. */
bool rowset_add(RowSet *set, Rowid rowid);

bool rowset_contains(const RowSet *set, Rowid rowid);
uint64_t rowset_count(const RowSet *set);

/* 0 if it is empty. */
Rowid rowset_last(const RowSet *set);

/* An array of the first `limit` rowids in (after, last], in order. */
GArray *rowset_slice(const RowSet *set, Rowid after, Rowid last, size_t limit);

/*
 * Appends a condition that a row's ctid is among the rowids, in a form that hides their number from the planner. It
 * then fetches each row directly, where it would otherwise read the whole table and search the list for every row.
 */
void rowids_append_condition(GString *sql, const GArray *rowids);
