/* Gets hold of the rows that differ: it fetches those that the target lacks, while it finds those that it has too many.
 */
#pragma once

#include "agent-target/compare/difference.h"
#include "agent-target/job.h"

typedef struct {
    Difference *difference;
    Table *table;
    const Batch *batch;
    bool missing; /* Else they are extra. */

    /* Of the thread that has found them. The session of one that finds extra rows is busy with that. */
    Session *session;
    size_t thread; /* Below gathering_threads. */
} Gathered;

/* It is called by several threads, but by one at a time for each difference. */
typedef bool GatheredVisitor(void *data, const Gathered *gathered, GError **error);

size_t gathering_threads(const Job *job);

/*
 * Shows the rows that each difference lists, which uses the lists up, and notes the rowids of the extra ones in its
 * leaves. Where a difference is vast, all the source's rows are missing. Unless the job is verifying, the sessions can
 * write, and extra rows may be noted without being shown.
 */
MUST_CHECK bool gathering_run(Job *job, const GPtrArray *differences, GatheredVisitor *visit, void *data,
                              GError **error);
