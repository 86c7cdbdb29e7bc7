/* Reads a target table, whatever stands between this session and its rows. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* It must begin afresh each time that it is called. */
typedef bool TableReader(Session *session, void *data, GError **error);

/*
 * Calls `read` in a transaction that is rolled back. If need be it calls it again: with the source's search path,
 * which the functions in the table's indexes may rely on, or with the forced row security of `relation` lifted, as
 * its owner may.
 */
MUST_CHECK bool access_read(Session *session, const Run *run, const char *relation, TableReader *read, void *data,
                            GError **error);
