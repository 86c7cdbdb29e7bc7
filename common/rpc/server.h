/* Serving calls over mutual TLS, each on a thread of its own. */
#pragma once

#include "common/base/stop.h"
#include "common/rpc/methods.h"
#include "common/tls/credentials.h"

typedef struct RpcServer RpcServer;

/* One call in progress. */
typedef struct RpcExchange RpcExchange;

/* Sends the call's responses. An error becomes its status. */
typedef bool RpcHandler(void *context, RpcExchange *exchange, const void *request, GError **error);

typedef struct {
    const RpcMethod *method;
    RpcHandler *handle;
} RpcRoute;

/* Listens on `address`. `routes` ends with a zeroed entry. Calls beyond `max_calls` are refused with ERROR_BUSY. */
MUST_CHECK RpcServer *rpc_server_new(const char *address, const Credentials *credentials, const RpcRoute *routes,
                                     void *context, int max_calls, GError **error);

int rpc_server_port(const RpcServer *server);

/* Serves until a signal raises every Stop, waits for the calls to end, and frees the server. */
void rpc_server_run(RpcServer *server);

/* Waits while the client is behind. */
MUST_CHECK bool rpc_send(RpcExchange *exchange, const void *response, GError **error);

/* Raised when the client goes away. For the handler's thread alone, which may give it a parent while it runs. */
Stop *rpc_stop(RpcExchange *exchange);

/* The client's address, for the log. */
const char *rpc_peer(const RpcExchange *exchange);
