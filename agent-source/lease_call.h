/* Work under a lease, for a target's call or for extract. */
#pragma once

#include "agent-source/lease.h"
#include "common/rpc/server.h"

/* A call on a live lease, with a session of its own that is outside any transaction. */
typedef struct {
    RpcExchange *exchange; /* NULL if the work is this process's own. */
    Lease *lease;
    Session *session;
    Stop *stop; /* For this thread alone, and without a parent. */
} LeaseCall;

typedef bool LeaseHandler(const LeaseCall *call, const void *request, GError **error);

/* Gives `call` a session, and runs `handle` so that it stops when the lease ends. Ends a lease that it finds spoilt. */
MUST_CHECK bool lease_call_run(LeaseCall call, LeaseHandler *handle, const void *request, GError **error);

/* Confirms that the catalog still holds, and leaves the sequences in lease_answer. It takes no request. */
MUST_CHECK bool lease_call_confirm(const LeaseCall *call, const void *request, GError **error);

/*
 * Chooses the rows of a lease whose export has a subset. Until then it serves none. It may be called again with other
 * rules, while nothing reads under the lease, and continues from the rows that it has unless subset_rules_withdrawn
 * says otherwise. The catalog's sizes and large objects follow. A mistake in the rules is ERROR_REFUSED, whose detail
 * and hint are for this site alone. After any failure the lease serves what it did before.
 */
MUST_CHECK bool lease_choose(Lease *lease, SubsetRules *rules, const Stop *stop, GError **error);

/* Replaces the estimated totals of lease_counts with exact ones, by reading each table that has not been counted. */
MUST_CHECK bool lease_count_tables(Lease *lease, const Stop *stop, GError **error);
