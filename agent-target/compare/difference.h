/* How the rows at one destination differ from the source's. Nothing here changes anything. */
#pragma once

#include <pthread.h>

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
    GPtrArray *leaves, *parts;
    Tally source, target;
    bool target_unreadable; /* It has a value that the source's type could not hold. */

    DifferenceKind kind;
    Fingerprints missing, extra;
    Sketch *sketch;        /* While those are looked for. */
    pthread_mutex_t mutex; /* For the threads that work on it together. */
} Difference;

/* The pages [first_page, end_page) of a leaf, which one session reads. An end of 0 is none. */
typedef struct {
    Difference *difference;
    Leaf *leaf;
    uint32_t first_page, end_page;
    Digest digest;  /* Of its rows as they were tallied, */
    Roster *roster; /* and a list of those, or NULL. */
} Part;

static inline RosterSpan part_span(const Part *part)
{
    return (RosterSpan){part->roster, 0, UINT64_MAX};
}

/* Compares what the ranges of the group have read. */
Difference *difference_new(GPtrArray *group);
void difference_free(Difference *difference);

static inline Table *difference_table(const Difference *difference)
{
    return difference->group->pdata[0];
}

uint64_t difference_size_bytes(const Difference *difference);

/* The text of an SQL array with the destination of each. */
char *differences_list_destinations(const GPtrArray *differences);

/* Over how many jobs the source's rows are worth sharing out, if each share adds so many bytes on the wire. */
size_t difference_count_shares(const Difference *difference, size_t share_bytes, size_t jobs);

/* One of those shares, as an array of Reach. */
GArray *difference_share(const Difference *difference, size_t share, size_t shares);

/* Shows a part's rows as the source would send them. */
MUST_CHECK bool difference_scan_part(const Part *part, Session *session, ScanVisitor *visit, void *data,
                                     GError **error);

/* Fails if a part's rows are no longer those of its digest. None can have changed before transaction `horizon`. */
MUST_CHECK bool difference_confirm_part(const Part *part, Session *session, const char *horizon, GError **error);

bool difference_refuse_written(const Difference *difference, GError **error);

/* Deletes the rows that the leaves note as extra, in the session's transaction, and adds them to `deleted`. */
MUST_CHECK bool difference_delete_extra(const Difference *difference, Session *session, Digest *deleted,
                                        GError **error);
