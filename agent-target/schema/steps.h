/* Runs schema steps. Each is recorded in the transaction that performs it. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/*
 * Runs one step, unless it is done. If the database turns it down, it is rolled back and the step keeps the
 * failure. Only a lost connection or a stop is an error.
 */
MUST_CHECK bool steps_try(Session *session, const Run *run, Step *step, GError **error);

/*
 * Tries the pending steps among [first, end) in order, many to a transaction. pg_dump cannot see what the body of
 * a function needs, so those that miss something are tried again for as long as others succeed.
 */
MUST_CHECK bool steps_try_in_order(Session *session, const Run *run, size_t first, size_t end, GError **error);

/* Runs what must come before the rows. */
MUST_CHECK bool steps_define(Session *session, const Run *run, GError **error);

/* Begins a transaction, with the step recorded as done in it. */
MUST_CHECK bool steps_begin(Session *session, const Run *run, const Step *step, GError **error);
