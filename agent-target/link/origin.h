/* What answers a link's calls, which are those of longhaul.proto. */
#pragma once

#include "common/rpc/client.h"

typedef struct Origin Origin;

/* Each kind of origin is a struct that begins with this one. */
struct Origin {
    /* As rpc_call_start and rpc_call_finish. Calls on different lanes come side by side. */
    bool (*call)(Origin *origin, size_t lane, const RpcMethod *method, const void *request, RpcReceiver *receive,
                 void *data, const Stop *stop, GError **error);
    /* Gets a lane ready for calls that are to come. It may be NULL. */
    void (*warm_up)(Origin *origin, size_t lane);
    void (*free)(Origin *origin);
    /* Drops whatever is still on its way over a lane. It may be NULL. */
    void (*hang_up)(Origin *origin, size_t lane);
    /* As link_anticipate. It may be NULL. */
    void (*anticipate)(Origin *origin, size_t lane, const WireGetRequest *request);
    const char *only_lease; /* If it has one snapshot and never another. Else NULL. */
};
