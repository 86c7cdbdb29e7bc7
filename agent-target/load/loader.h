/* Loads what a feed delivers, in checkpoints, with a session for each job. */
#pragma once

#include "agent-target/job.h"
#include "agent-target/link/feed.h"
#include "agent-target/schema/builder.h"

/*
 * Returns when the feed has nothing more. Each table that is completed goes to `builder`. A table that exceeds its
 * error cap, or that cannot be read or written, is ended and reported, and is no failure here.
 */
MUST_CHECK bool loader_run(Job *job, Feed *feed, Builder *builder, GError **error);
