/* Matches a run's load objects against the tables that the source has now. Nothing here changes the target. */
#pragma once

#include "agent-target/job.h"

/*
 * Refuses an object that names a table which the source never had, and says which tables have appeared or gone since
 * the last run. A table that a pattern has newly matched, and that holds rows at the target, is held back. Such
 * tables, and those that a plan does not take, are moved from the job's catalog to the run's `left_out`.
 */
MUST_CHECK bool assignment_make(Job *job, GError **error);
