/* The calls of longhaul.proto. */
#pragma once

#include "agent-source/leases.h"
#include "common/rpc/server.h"

typedef struct {
    const SourceOptions *options;
    Exports *exports;
    Leases *leases;
} Service;

/* Their context is a Service. */
extern const RpcRoute SERVICE_ROUTES[];
