/* Loads the rows that stand for large objects. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* Writes the rows from `first` up to `*end` in the session's transaction. It lowers `*end` to spare the lock table. */
MUST_CHECK bool large_objects_write(Session *session, const Run *run, const Table *table, const Batch *batch,
                                    size_t first, size_t *end, GError **error);

/* Removes those that Longhaul made. */
MUST_CHECK bool large_objects_empty(Session *session, GError **error);
