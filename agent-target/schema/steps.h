/* Runs schema steps. Each is recorded in the transaction that performs it. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* Runs one step, unless it is done. A failure is rolled back. */
MUST_CHECK bool steps_run_one(Session *session, const Run *run, Step *step, GError **error);

/*
 * Runs the pending steps among [first, end) in order, many to a transaction. Returns the first that fails, or
 * `end`.
 */
size_t steps_run_in_order(Session *session, const Run *run, size_t first, size_t end, GError **error);

/* Runs what must come before the rows. */
MUST_CHECK bool steps_define(Session *session, const Run *run, GError **error);

/* Begins a transaction, with the step recorded as done in it. */
MUST_CHECK bool steps_begin(Session *session, const Run *run, const Step *step, GError **error);
