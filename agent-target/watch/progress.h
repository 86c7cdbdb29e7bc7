/* A job's row of longhaul.Progress, written on a session of its own. One thread uses it. */
#pragma once

#include "agent-target/link/link.h"
#include "agent-target/report/state.h"

/* The job at one moment. */
typedef struct {
    int run_id;
    char stage[128];
    uint64_t wire_bytes; /* Of this process. */
    Totals totals;
    Bottleneck bottleneck;
    bool link_down;
    uint64_t rate_limit;
} ProgressFigures;

typedef struct {
    uint64_t rate_limit;
    int64_t leased_at_s; /* Since 1970, or 0 if the run needs no lease any more. */
} ProgressAnswer;

typedef struct Progress Progress;

/* Does not connect yet. */
Progress *progress_new(const char *conninfo);
void progress_free(Progress *progress);

bool progress_is_connected(const Progress *progress);

/* Connects if need be. A failure is not reported, as the job meets the same trouble, and the next call tries anew. */
MUST_CHECK bool progress_record(Progress *progress, const ProgressFigures *figures, ProgressAnswer *answer);

/* What the table and the metrics call a bottleneck. NULL for none. */
const char *progress_bottleneck_name(Bottleneck bottleneck);
