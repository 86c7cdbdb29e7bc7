/* Which tables must be loaded before which: by `after`, and by the foreign keys that the target has. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* Says whether others should wait for a table that their foreign keys refer to. */
typedef bool OrderFilter(const void *data, const Table *table);

/*
 * Sets the run's order, and the `level` and `lateness` of its tables. Foreign keys that form a cycle give way, and
 * a cycle of `after` is refused. Without a session, only `after` counts.
 */
MUST_CHECK bool order_make(Session *session, Run *run, OrderFilter *is_awaited, const void *data, GError **error);
void order_free(Order *order);

/* Warns of each entry of `after` that matches none of the run's tables, and so may be mistyped. */
void order_warn_of_idle(const Run *run, const Loads *loads);

/* The tables that `after` puts before this one, or NULL. */
const GPtrArray *order_after(const Table *table);

/* The tables that it waits for, each with whether that is by a foreign key. */
typedef void OrderVisitor(void *data, const Table *table, const Table *before, bool by_key);
void order_visit_prerequisites(const Table *table, OrderVisitor *visit, void *data);

/* Adds to `found` the tables that wait for this one, and those that wait for such of them as `passes_on`. */
void order_find_dependents(const Table *table, bool (*passes_on)(const Table *), GPtrArray *found);
