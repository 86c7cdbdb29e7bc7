/* Decides whether a run may write to its tables: no rows are overwritten unasked. Nothing here changes anything. */
#pragma once

#include "agent-target/job.h"

/*
 * For the tables that are new to a run, once their destinations are resolved. Marks those that must be emptied, and
 * refuses those with rows that may not be replaced. If one ended run has copied all of them already, sets `*earlier` to
 * that instead.
 */
MUST_CHECK bool claims_make(Job *job, Run **earlier, GError **error);

/*
 * For a run that goes on. Marks `restart` the tables that have lost their rows or may be replaced, and refuses if
 * someone else has written to one. A table that is gone is refused too, or with --recreate sets `*table_gone`.
 */
MUST_CHECK bool claims_renew(Job *job, bool *table_gone, GError **error);

/* For a run that is complete. Refuses if a table that it filled is gone or empty. */
MUST_CHECK bool claims_confirm(Job *job, GError **error);

/* Before rows that the run loaded are replaced: refuses unless they are still as it loaded them. */
MUST_CHECK bool claims_check_reload(Job *job, const GPtrArray *group, GError **error);
