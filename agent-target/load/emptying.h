/* Removes the rows that a load is to replace. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* Empties each table marked `must_empty`, and clears the mark with it. Keys and triggers are suspended by now. */
MUST_CHECK bool emptying_run(Session *session, Run *run, GError **error);
