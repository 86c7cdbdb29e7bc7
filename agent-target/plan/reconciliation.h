/*
 * Under a new lease, finds out what is left of the work that the target has. Sets the job's differences, which are
 * to be repaired, and marks `restart` the tables that are better loaded again. Nothing here changes the target.
 */
#pragma once

#include "agent-target/job.h"

/* sync reads every table at both ends. Otherwise only a table that has changed at the source is read at the target. */
MUST_CHECK bool reconciliation_plan(Job *job, GError **error);
