/* Calling a source agent. */
#pragma once

#include "common/base/stop.h"
#include "common/rpc/methods.h"
#include "common/tls/credentials.h"

/* One TCP connection, which it begins to make at once. Several threads may call through it. */
typedef struct RpcChannel RpcChannel;

RpcChannel *rpc_channel_new(const char *address, const Credentials *credentials);
void rpc_channel_free(RpcChannel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RpcChannel, rpc_channel_free)

/* Takes over one response, for wire_free. */
typedef bool RpcReceiver(void *data, void *response, GError **error);

/*
 * Makes a call and gives each response to `receive`. Fails if that does, if `stop` is raised, or with what the
 * agent or the link reports. A broken link is ERROR_UNAVAILABLE.
 */
MUST_CHECK bool rpc_stream(RpcChannel *channel, const RpcMethod *method, const void *request, RpcReceiver *receive,
                           void *data, const Stop *stop, GError **error);
