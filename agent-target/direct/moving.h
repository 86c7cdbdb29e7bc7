/*
 * Has the server move the rows that marks stand for. The writing transaction cannot join the snapshot, since it must
 * see the ledger and the tables that were loaded before. It need not: while the snapshot is held, a rowid names no
 * other row. Only rows that have since been changed or deleted are read under the snapshot, by a second session.
 */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* Inserts rows [first, end), just after the savepoint `rows`. */
MUST_CHECK bool moving_insert(Session *session, const Table *table, const Batch *batch, size_t first, size_t end,
                              uint64_t *written, GError **error);

char *moving_describe(const Table *table);

/* The values of one row's fetched columns, for ReplQueue. `session` is in no transaction. */
MUST_CHECK PGresult *moving_read_row(Session *session, const Table *table, const Batch *batch, size_t row,
                                     GError **error);
