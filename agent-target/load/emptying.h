/* Removes the rows that a load is to replace. */
#pragma once

#include "agent-target/job.h"

/* Empties each table marked `must_empty`, and clears the mark with it. Keys and triggers are suspended by now. */
MUST_CHECK bool emptying_run(const Job *job, GError **error);
