/* Writes rows to their destination: by COPY, through a transform, or from a table of the same database. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* Runs the statements `prelude`, and then writes all of rows [first, end) or fails. */
MUST_CHECK bool writer_write(Session *session, const char *prelude, const Table *table, const Batch *batch,
                             size_t first, size_t end, GError **error);

/*
 * The same in parts, for a table without `insert`, so that the database works while more rows are on their way.
 * Only the first part has a `prelude`. What the database thinks of the `count` rows shows when they are finished.
 */
MUST_CHECK bool writer_write_ahead(Session *session, const char *prelude, const Table *table, const Batch *batch,
                                   size_t first, size_t end, GError **error);
MUST_CHECK bool writer_finish_ahead(Session *session, const Table *table, size_t count, GError **error);

/* Whether some row is to blame for a failure of those, so that the others may load without it. */
bool writer_blames_rows(const Table *table, const GError *failure);

/* The statement, for the log. */
char *writer_describe(const Table *table);
