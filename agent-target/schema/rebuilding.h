/*
 * Drops the plain indexes of existing tables for a large load, and builds them again side by side, which is faster
 * than keeping them up row by row. They wait in longhaul.Suspended, like keys and triggers.
 */
#pragma once

#include "agent-target/job.h"

/* The indexes that are worth it, as rows for suspension_remove. */
MUST_CHECK PGresult *rebuilding_list(Session *session, const Run *run, GError **error);

/*
 * An index that a row is too large for must be there to send that row to ReplQueue. Then this fails with
 * ERROR_LEASE_LOST, and the next attempt loads the table again and keeps its indexes. One that fails otherwise stays
 * suspended, for suspension_end to report.
 */
MUST_CHECK bool rebuilding_run(Job *job, GError **error);

/* Has such tables emptied and loaded by this attempt. */
void rebuilding_mark_reloads(const Job *job);
