/*
 * Lists of rows by fingerprint and rowid, so that a table which turns out to differ need not be read again. They are
 * kept in a temporary file without a name, at 16 bytes a row. It takes at most a tenth of the room that was free.
 */
#pragma once

#include "common/codec/sketch.h"

/* Any number of threads may use one. */
typedef struct RosterFile RosterFile;

/* It makes no file until a roster needs one. */
RosterFile *roster_file_new(void);
void roster_file_free(RosterFile *file);

/* Gives the room back at once. Its rosters cannot be read any more, and it takes no others. */
void roster_file_discard(RosterFile *file);

typedef struct Roster Roster;

/* `file` must outlive it. */
Roster *roster_new(RosterFile *file);
void roster_free(Roster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Roster, roster_free)

/* Adds rows to a tally, and to `roster` unless that is NULL. */
void roster_tally_rows(Roster *roster, Tally *tally, const Batch *batch);

/* Ends the adding. Returns false, and the roster is of no use, if the file had no room for it. */
bool roster_finish(Roster *roster);

/* The rows in (after, last]. */
typedef struct {
    const Roster *roster;
    Rowid after, last;
} RosterSpan;

MUST_CHECK bool roster_fill_sketch(RosterSpan span, Sketch *sketch, GError **error);

/* Appends to `rowids` each row whose fingerprint it can take from `wanted`. */
MUST_CHECK bool roster_pick(RosterSpan span, Fingerprints *wanted, GArray *rowids, GError **error);
