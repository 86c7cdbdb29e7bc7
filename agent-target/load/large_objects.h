/* Loads the rows that stand for large objects. */
#pragma once

#include "agent-target/job.h"

/* Writes the rows from `first` up to `*end` in the session's transaction. It lowers `*end` to spare the lock table. */
MUST_CHECK bool large_objects_write(Session *session, const Run *run, const Table *table, const Batch *batch,
                                    size_t first, size_t *end, GError **error);

/* Removes those that Longhaul made from this source, unless other tables than the run's may refer to them. */
MUST_CHECK bool large_objects_empty(Session *session, const Table *table, GError **error);

/* Applies the job's difference of large objects. Each object changes in one transaction. */
MUST_CHECK bool large_objects_repair(Job *job, GError **error);
