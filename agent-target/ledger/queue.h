/* ReplQueue: the rows that the target rejected. */
#pragma once

#include "agent-target/load/readable.h"
#include "agent-target/load/sifter.h"

/* Adds an entry for each Reject of `batch`, in the session's transaction. */
MUST_CHECK bool queue_add(Session *session, Readable *readable, const Range *range, const Batch *batch,
                          const GArray *rejects, GError **error);

/*
 * A table that was reloaded has superseded entries. This closes each as loaded if the table now has a row with
 * its key, and otherwise as gone.
 */
MUST_CHECK bool queue_settle(Session *session, Table *table, GError **error);
