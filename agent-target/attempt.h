/* Takes a run as far as one connection to the database and one lease allow. */
#pragma once

#include "agent-target/job.h"

typedef enum {
    ATTEMPT_ENDED,    /* The run has come to its end. */
    ATTEMPT_WAS_OVER, /* It had ended before, and there was nothing to do. */
    ATTEMPT_DROPPED,  /* --recreate has cleared the way for a new run. */
    ATTEMPT_COVERED,  /* Only on the way: an earlier run has all the tables, and is taken up instead. */
} AttemptOutcome;

/* `may_refresh` is false once this process has begun a run, so that --refresh acts once. */
MUST_CHECK bool attempt_run(Job *job, bool *may_refresh, AttemptOutcome *outcome, GError **error);
