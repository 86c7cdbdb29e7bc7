/* What a lease remembers of the reads that it has summed up, so that it finds their rows again without a scan. */
#pragma once

#include "agent-source/read_query.h"

/* Any number of threads may use one. */
typedef struct Recollection Recollection;

Recollection *recollection_new(void);
void recollection_free(Recollection *recollection);

/* Gives its room on the disk back, for a lease that has ended. */
void recollection_discard(Recollection *recollection);

/* A roster for the rows of `query`, or NULL if they are not simply a table's between two rowids, or it has too many. */
Roster *recollection_begin(Recollection *recollection, const ReadQuery *query);

/* Takes over that roster, once it has had all the rows. */
void recollection_keep(Recollection *recollection, const ReadQuery *query, Roster *roster);

/* The RosterSpans that make up the rows of `query`, in order, or NULL unless it remembers them all. */
GArray *recollection_find(Recollection *recollection, const ReadQuery *query);
