/* Runs statements that find rows, on two sessions in turn so that one need not wait for the other, and reads their
 * rows. */
#pragma once

#include "agent-source/subset/portion.h"

/* A row of any table. */
typedef struct {
    Oid table;
    Rowid rowid;
} Place;

/* Is told each row that is found: one place, or two where a statement finds pairs. */
typedef struct {
    void (*found)(void *data, const Place *places);
    void *data;
} Finder;

/* Set the first four. After a failure the sessions are of no more use. */
typedef struct {
    const Inquiry *inquiry;
    Finder finder;
    const Node *node; /* The table that is searched, as node_append_leaves names it, and the reason: for errors too. */
    Reason reason;
    uint64_t sent, read;
} Harvest;

/*
 * Starts a SELECT of a tableoid and a ctid, or of two such, after the statements in `settings`. `most_rows` is about
 * the most that it can find, or UINT64_MAX for pairs.
 */
MUST_CHECK bool harvest_add(Harvest *harvest, const char *settings, const char *select, uint64_t most_rows,
                            GError **error);

/* Waits for the rows that have not been told yet. */
MUST_CHECK bool harvest_finish(Harvest *harvest, GError **error);
