/* Asks the source again for the rows in ReplQueue, and loads those that the target now takes. */
#pragma once

#include "agent-target/job.h"

/* The table's digests must hold under the job's lease. Adds the number of rows that loaded to `*loaded`. */
MUST_CHECK bool replay_table(Job *job, Table *table, uint64_t *loaded, GError **error);
