/* Runs the steps that must come before the rows. */
#pragma once

#include "agent-target/job.h"
#include "agent-target/pool.h"

/* Making tables is most of the work of a large schema, so the pool's sessions share that. They must be idle. */
MUST_CHECK bool definitions_run(Job *job, Pool *pool, GError **error);
