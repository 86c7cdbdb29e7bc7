/* ReplQueue: the rows that the target rejected. */
#pragma once

#include "agent-target/load/readable.h"
#include "agent-target/load/sifter.h"

/* Adds an entry for each Reject of `batch`, in the session's transaction. */
MUST_CHECK bool queue_add(Session *session, Readable *readable, const Table *table, const Batch *batch,
                          const GArray *rejects, GError **error);

/* Closes the entries of tables that are about to be reloaded or repaired. A row that is rejected again gets a new one.
 */
MUST_CHECK bool queue_supersede(Session *session, const GPtrArray *tables, GError **error);

/*
 * Once such a table is complete: marks each superseded entry as loaded if the table now has a row with its key, and
 * otherwise as gone, and counts the table's errors anew.
 */
MUST_CHECK bool queue_settle(Session *session, Table *table, GError **error);
