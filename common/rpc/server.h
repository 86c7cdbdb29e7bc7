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

/* Uses these for the connections that follow. */
void rpc_server_set_credentials(RpcServer *server, const Credentials *credentials);

/* The number of calls in progress. */
int rpc_server_calls(const RpcServer *server);

/* Accepts calls for a moment. */
void rpc_server_poll(RpcServer *server);

/* Calls off the calls in progress, and waits for them to end. */
void rpc_server_free(RpcServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RpcServer, rpc_server_free)

/* Waits while the client is behind. */
MUST_CHECK bool rpc_send(RpcExchange *exchange, const void *response, GError **error);

/* Raised when the client goes away. For the handler's thread alone, which may give it a parent while it runs. */
Stop *rpc_stop(RpcExchange *exchange);

/* The client's address, for the log. */
const char *rpc_peer(const RpcExchange *exchange);

/* The common name in the client's certificate. */
const char *rpc_client(const RpcExchange *exchange);
