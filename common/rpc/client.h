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

typedef struct RpcCall RpcCall;

/* Sets a call going, without waiting for anything. It must not outlive the channel. */
RpcCall *rpc_call_start(RpcChannel *channel, const RpcMethod *method, const void *request);

/* Cancels it if it has not ended. */
void rpc_call_free(RpcCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RpcCall, rpc_call_free)

/*
 * Gives each of its responses to `receive`. Fails if that does, if `stop` is raised, or with what the agent or the
 * link reports. A broken link is ERROR_UNAVAILABLE.
 */
MUST_CHECK bool rpc_call_finish(RpcCall *call, RpcReceiver *receive, void *data, const Stop *stop, GError **error);
