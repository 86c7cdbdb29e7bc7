/* Runs schema steps. Each is recorded in the transaction that performs it, and logged. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* A step locks about five objects, and the lock table has 64 places for each connection, in use or not. */
enum {
    STEPS_PER_TRANSACTION = 50
};

/*
 * Runs one step, unless it is done. If the database turns it down, it is rolled back and the step keeps the
 * failure. Only a lost connection or a stop is an error.
 */
MUST_CHECK bool steps_try(Session *session, const Run *run, Step *step, GError **error);

/* The same for quick steps, which share a transaction unless one of them fails. */
MUST_CHECK bool steps_try_together(Session *session, const Run *run, Step *const *steps, size_t count, GError **error);

/*
 * Tries the pending steps among [first, end) in order, many to a transaction. pg_dump cannot see what the body of
 * a function needs, so those that miss something are tried again for as long as others succeed.
 */
MUST_CHECK bool steps_try_in_order(Session *session, const Run *run, size_t first, size_t end, GError **error);

/* Begins a transaction, with the step recorded as done in it. */
MUST_CHECK bool steps_begin(Session *session, const Run *run, const Step *step, GError **error);
