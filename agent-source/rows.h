/* The calls that read rows: Get and GetDigests. */
#pragma once

#include "agent-source/lease.h"
#include "common/rpc/server.h"

/* A call on a live lease, with a session of its own that is outside any transaction. */
typedef struct {
    RpcExchange *exchange;
    Lease *lease;
    Session *session;
} LeaseCall;

MUST_CHECK bool rows_serve_get(const LeaseCall *call, const void *request, GError **error);
MUST_CHECK bool rows_serve_digests(const LeaseCall *call, const void *request, GError **error);
