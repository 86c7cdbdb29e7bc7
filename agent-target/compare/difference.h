/* How the rows at one destination differ from the source's. Nothing here changes anything. */
#pragma once

#include "agent-target/link/summaries.h"
#include "common/pg/scan.h"

typedef enum {
    DIFFERENCE_NONE,
    DIFFERENCE_KNOWN, /* `missing` and `extra` say which rows. */
    DIFFERENCE_VAST,  /* Too many rows to list. */
} DifferenceKind;

/* A table that holds some of the destination's rows: itself, or one of its partitions. */
typedef struct {
    char *name; /* As SQL. */
    GArray *extra_rowids;
} Leaf;

typedef struct {
    GPtrArray *group;       /* The tables that share the destination. */
    GPtrArray *ranges;      /* Of those, the ones that are compared, as far as each has been read. */
    Digest *source_digests; /* Of each of these. */
    GPtrArray *leaves;
    Tally source, target;
    bool target_unreadable; /* It has a value that the source's type could not hold. */

    DifferenceKind kind;
    Fingerprints missing, extra;
} Difference;

/* Compares what the ranges of the group have read. */
Difference *difference_new(GPtrArray *group);
void difference_free(Difference *difference);

static inline Table *difference_table(const Difference *difference)
{
    return difference->group->pdata[0];
}

/* Shows the rows on the pages [first_page, end_page) of a leaf as the source would send them. An end of 0 is none. */
MUST_CHECK bool difference_scan_leaf(const Difference *difference, Session *session, const Leaf *leaf,
                                     uint32_t first_page, uint32_t end_page, ScanVisitor *visit, void *data,
                                     GError **error);

/* Finds the extra rows, which uses them up, notes their rowids in the leaves, and shows them unless `visit` is NULL. */
MUST_CHECK bool difference_locate_extra(Difference *difference, Session *session, ScanVisitor *visit, void *data,
                                        GError **error);

/* Deletes the rows that were located, in the session's transaction, and adds them to `deleted`. */
MUST_CHECK bool difference_delete_extra(const Difference *difference, Session *session, Digest *deleted,
                                        GError **error);
