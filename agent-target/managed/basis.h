/*
 * An expression may read the tables that its own comes `after`, whichever run loads them. So the ledger keeps, for a
 * table with computed columns, the versions of those that its rows were computed from: its basis.
 */
#pragma once

#include "agent-target/job.h"

/* Finds the tables of other runs that belong to a basis, and marks `stale` the tables whose basis has moved. */
MUST_CHECK bool basis_survey(Job *job, GError **error);

/* For a table that is about to be loaded from nothing, or has just been replaced. */
MUST_CHECK bool basis_record(Session *session, const Table *table, GError **error);

/* Fails with ERROR_LEASE_LOST, so that the run is planned again, if a basis has moved since the run was planned. */
MUST_CHECK bool basis_confirm(Job *job, GError **error);
