/* Finds by their fingerprints the rows in which tables differ, from sketches that both ends make at the same time. */
#pragma once

#include "agent-target/compare/difference.h"
#include "agent-target/job.h"
#include "agent-target/pool.h"

/*
 * For differences whose tallies are known: sets the kind of each, and its rows if they can be listed. Unless
 * `exhaustive`, they are not where most of a large table differs. The target is read in `pool`.
 */
MUST_CHECK bool listing_run(Job *job, Pool *pool, const GPtrArray *differences, bool exhaustive, GError **error);
