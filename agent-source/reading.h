/* Reading rows under a lease. */
#pragma once

#include "agent-source/lease_call.h"
#include "agent-source/read_query.h"

/* Begins a transaction for `reads` reads. Refuses too many, or none. */
MUST_CHECK bool reading_begin(const LeaseCall *call, size_t reads, GError **error);

/* The scan refers to `query`, and moves it on. Errors from a subset's table hold nothing of its rows. */
MUST_CHECK Scan *reading_start(const LeaseCall *call, ReadQuery *query, GError **error);

/* Shows all the rows of a read to `visit`. */
MUST_CHECK bool reading_each(const LeaseCall *call, ReadQuery *query, ScanVisitor *visit, void *data, GError **error);
