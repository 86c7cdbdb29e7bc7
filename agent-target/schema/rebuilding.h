/*
 * Drops the plain indexes of existing tables for a large load, and builds them again side by side, which is faster
 * than keeping them up row by row. They wait in longhaul.Suspended, like keys and triggers.
 */
#pragma once

#include "agent-target/job.h"

/* The indexes that are worth it, as rows for suspension_remove. */
MUST_CHECK PGresult *rebuilding_list(Session *session, const Run *run, GError **error);

/* An index that fails here stays suspended, for suspension_end to report. */
MUST_CHECK bool rebuilding_run(Job *job, GError **error);
