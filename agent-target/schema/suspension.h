/*
 * Takes foreign keys, triggers and forced row security out of the way of a load, and brings them back as they were.
 * Each is written to longhaul.Suspended in the transaction that removes it.
 */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* Adds a problem for all that `tables` need suspended and this role could not suspend and restore. */
MUST_CHECK bool suspension_check(Session *session, const GPtrArray *tables, GPtrArray *problems, GError **error);

/* The statements that suspension_begin would run. */
MUST_CHECK GPtrArray *suspension_list(Session *session, const GPtrArray *tables, GError **error);

/* Suspends what stands in the way of writing `tables`, and event triggers. */
MUST_CHECK bool suspension_begin(Session *session, const GPtrArray *tables, GError **error);

/* The last two for other objects, as rows like those of sql/suspendable.sql. */
void suspension_add_statements(GPtrArray *statements, const PGresult *objects);
MUST_CHECK bool suspension_remove(Session *session, const PGresult *objects, GError **error);

/* Restores a row of longhaul.Suspended that needs no validation. */
MUST_CHECK bool suspension_restore(Session *session, Row recorded, GError **error);

/*
 * Restores and validates everything that is suspended, whichever run did it. What cannot come back whole is
 * reported, stays recorded, and is added to `*unfinished`.
 */
MUST_CHECK bool suspension_end(Session *session, size_t *unfinished, GError **error);

/*
 * The same two inside the session's transaction, so that nobody else sees anything suspended. Foreign keys come back
 * NOT VALID, and suspension_end validates them later without keeping readers out.
 */
MUST_CHECK PGresult *suspension_lift(Session *session, const GPtrArray *tables, GError **error);
MUST_CHECK bool suspension_put_back(Session *session, const PGresult *lifted, GError **error);

MUST_CHECK bool suspension_count(Session *session, size_t *count, GError **error);

/* Adds the foreign key of a step that the table's rows break as NOT VALID, for suspension_end to validate. */
MUST_CHECK bool suspension_add_unvalidated(Session *session, const Run *run, Step *step, GError **error);
