#include "common/rpc/server.h"

#include <grpc/grpc_security.h>
#include <grpc/support/alloc.h>
#include <string.h>

#include "common/base/pulse.h"
#include "common/base/thread.h"
#include "common/rpc/transport.h"

enum {
    MAX_REQUEST_BYTES = 4 << 20,
    REQUEST_TIMEOUT_MS = 60000,
    /* Refusals are sent by the thread that accepts calls, which a client that does not read must not hold up. */
    REFUSAL_TIMEOUT_MS = 100,
};

struct RpcServer {
    grpc_server *server;
    grpc_completion_queue *arrivals;
    const RpcRoute *routes;
    void *context;
    int port, max_calls;
    atomic_int calls;
    RpcExchange *expected;
    _Atomic(grpc_ssl_server_certificate_config *) certificates; /* Those that gRPC has not taken yet. */
};

struct RpcExchange {
    RpcServer *server;
    const RpcRoute *route;
    grpc_completion_queue *queue;
    grpc_call *call;
    grpc_call_details details;
    grpc_metadata_array headers;
    char *peer, *client;
    Stop stop;
    int cancelled; /* Its address is the tag of the operation that completes when the call is over. */
    bool over, greeted;
};

static RpcExchange *expect_call(RpcServer *server)
{
    RpcExchange *exchange = g_new0(RpcExchange, 1);
    exchange->server = server;
    exchange->queue = grpc_completion_queue_create_for_pluck(NULL);
    grpc_call_details_init(&exchange->details);
    grpc_server_request_call(server->server, &exchange->call, &exchange->details, &exchange->headers, exchange->queue,
                             server->arrivals, exchange);
    return exchange;
}

static void replace_certificates(RpcServer *server, grpc_ssl_server_certificate_config *certificates)
{
    grpc_ssl_server_certificate_config_destroy(atomic_exchange(&server->certificates, certificates));
}

void rpc_server_set_credentials(RpcServer *server, const Credentials *credentials)
{
    grpc_ssl_pem_key_cert_pair pair = {credentials->key, credentials->certificate};
    replace_certificates(server, grpc_ssl_server_certificate_config_create(credentials->authority, &pair, 1));
}

/* gRPC asks before each handshake. */
static grpc_ssl_certificate_config_reload_status
hand_over_certificates(void *data, grpc_ssl_server_certificate_config **certificates)
{
    *certificates = atomic_exchange(&((RpcServer *)data)->certificates, NULL);
    return *certificates ? GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW : GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
}

RpcServer *rpc_server_new(const char *address, const Credentials *credentials, const RpcRoute *routes, void *context,
                          int max_calls, GError **error)
{
    transport_start();
    grpc_arg arguments[] = {
        TRANSPORT_KEEPALIVE,
        TRANSPORT_INTEGER(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, MAX_REQUEST_BYTES),
        TRANSPORT_INTEGER(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 2000),
        TRANSPORT_INTEGER(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0), /* Pings that measure the link may come at any time. */
        TRANSPORT_INTEGER(GRPC_ARG_ALLOW_REUSEPORT, 0),        /* Else a second agent binds the same port silently. */
    };
    g_autofree RpcServer *server = g_new0(RpcServer, 1);
    server->routes = routes;
    server->context = context;
    server->max_calls = max_calls;
    server->server = grpc_server_create(&(grpc_channel_args){G_N_ELEMENTS(arguments), arguments}, NULL);
    server->arrivals = grpc_completion_queue_create_for_next(NULL);
    grpc_server_register_completion_queue(server->server, server->arrivals, NULL);

    rpc_server_set_credentials(server, credentials);
    grpc_server_credentials *tls =
        grpc_ssl_server_credentials_create_with_options(grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY, hand_over_certificates, server));
    server->port = grpc_server_add_http2_port(server->server, address, tls);
    grpc_server_credentials_release(tls);
    if (server->port <= 0) {
        replace_certificates(server, NULL);
        grpc_server_destroy(server->server);
        transport_destroy_queue(server->arrivals);
        error_set(error, ERROR_REFUSED, "could not listen on %s", address);
        error_set_detail(error, "Another program has the port, or the address is not one of this host's.");
        error_set_hint(error, "Choose another --listen, such as 0.0.0.0:PORT for every address of this host.");
        return NULL;
    }
    grpc_server_start(server->server);
    server->expected = expect_call(server);
    return g_steal_pointer(&server);
}

int rpc_server_port(const RpcServer *server)
{
    return server->port;
}

int rpc_server_calls(const RpcServer *server)
{
    return server->calls;
}

static bool await_end(RpcExchange *exchange, gpr_timespec deadline)
{
    exchange->over = exchange->over
        || grpc_completion_queue_pluck(exchange->queue, &exchange->cancelled, deadline, NULL).type == GRPC_OP_COMPLETE;
    return exchange->over;
}

static bool is_over(void *exchange)
{
    return await_end(exchange, gpr_inf_past(GPR_CLOCK_MONOTONIC));
}

/* Runs `op`, after the call's headers if they have not gone out yet. */
static bool send_op(RpcExchange *exchange, grpc_op op, int64_t timeout_ms)
{
    grpc_op ops[] = {op, {.op = GRPC_OP_SEND_INITIAL_METADATA}};
    grpc_metadata gzip = {grpc_slice_from_static_string(GRPC_COMPRESSION_REQUEST_ALGORITHM_MD_KEY),
                          grpc_slice_from_static_string("gzip")};
    ops[1].data.send_initial_metadata.count = exchange->route && exchange->route->method->gzip;
    ops[1].data.send_initial_metadata.metadata = &gzip;
    size_t count = exchange->greeted ? 1 : 2;
    exchange->greeted = true;
    return transport_run(exchange->call, exchange->queue, ops, count, &exchange->stop, timeout_ms);
}

bool rpc_send(RpcExchange *exchange, const void *response, GError **error)
{
    grpc_byte_buffer *buffer = transport_pack(response);
    bool sent = send_op(exchange, (grpc_op){.op = GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = buffer}, 0);
    grpc_byte_buffer_destroy(buffer);
    return sent || error_set(error, ERROR_STOPPED, "the client went away");
}

Stop *rpc_stop(RpcExchange *exchange)
{
    return &exchange->stop;
}

const char *rpc_peer(const RpcExchange *exchange)
{
    return exchange->peer;
}

const char *rpc_client(const RpcExchange *exchange)
{
    return exchange->client;
}

static char *find_client(grpc_call *call)
{
    grpc_auth_context *context = grpc_call_auth_context(call);
    grpc_auth_property_iterator names = grpc_auth_context_find_properties_by_name(context, GRPC_X509_CN_PROPERTY_NAME);
    const grpc_auth_property *name = grpc_auth_property_iterator_next(&names);
    /* A name with a NUL in it must not pass for its beginning. */
    char *client = g_strdup(name && strlen(name->value) == name->value_length ? name->value : "");
    grpc_auth_context_release(context);
    return client;
}

static void exchange_free(RpcExchange *exchange)
{
    if (exchange->call)
        grpc_call_unref(exchange->call);
    grpc_call_details_destroy(&exchange->details);
    grpc_metadata_array_destroy(&exchange->headers);
    transport_destroy_queue(exchange->queue);
    gpr_free(exchange->peer);
    g_free(exchange->client);
    g_free(exchange);
}

static void exchange_end(RpcExchange *exchange, const GError *error, int64_t timeout_ms)
{
    grpc_slice message;
    grpc_metadata trailers[TRANSPORT_MAX_TRAILERS];
    size_t count;
    grpc_status_code status = transport_status(error, &message, trailers, &count);
    if (!exchange->route)
        status = GRPC_STATUS_UNIMPLEMENTED;
    grpc_op op = {.op = GRPC_OP_SEND_STATUS_FROM_SERVER,
                  .data.send_status_from_server = {count, trailers, status, &message}};
    /* The call is over as soon as the status is on its way, which must not be taken for the client's going. */
    exchange->stop.probe = NULL;
    if (!send_op(exchange, op, timeout_ms))
        grpc_call_cancel(exchange->call, NULL);
    await_end(exchange, gpr_inf_future(GPR_CLOCK_MONOTONIC));

    grpc_slice_unref(message);
    for (size_t i = 0; i < count; i++)
        grpc_slice_unref(trailers[i].value);
    exchange_free(exchange);
}

static bool handle(RpcExchange *exchange, GError **error)
{
    grpc_byte_buffer *buffer = NULL;
    grpc_op op = {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &buffer};
    transport_run(exchange->call, exchange->queue, &op, 1, &exchange->stop, REQUEST_TIMEOUT_MS);
    if (!buffer)
        return error_set(error, ERROR_MALFORMED, "the call has no request of at most %d bytes", MAX_REQUEST_BYTES);

    void *request = transport_unpack(buffer, exchange->route->method->request, error);
    bool handled = request && exchange->route->handle(exchange->server->context, exchange, request, error);
    wire_free(request);
    return handled;
}

static void *serve_call(void *data)
{
    RpcExchange *exchange = data;
    RpcServer *server = exchange->server;
    pulse_ignore_this_thread(); /* The agent is alive while it accepts calls. */
    g_autoptr(GError) error = NULL;
    handle(exchange, &error);
    exchange_end(exchange, error, REQUEST_TIMEOUT_MS);
    server->calls--;
    return NULL;
}

static void dispatch(RpcServer *server, RpcExchange *exchange)
{
    grpc_op op = {.op = GRPC_OP_RECV_CLOSE_ON_SERVER, .data.recv_close_on_server.cancelled = &exchange->cancelled};
    exchange->over = grpc_call_start_batch(exchange->call, &op, 1, &exchange->cancelled, NULL) != GRPC_CALL_OK;
    exchange->stop.probe = is_over;
    exchange->stop.probe_data = exchange;
    exchange->peer = grpc_call_get_peer(exchange->call);
    exchange->client = find_client(exchange->call);
    for (const RpcRoute *route = server->routes; route->method; route++) {
        if (grpc_slice_str_cmp(exchange->details.method, route->method->path) == 0)
            exchange->route = route;
    }

    g_autoptr(GError) refusal = NULL;
    if (!exchange->route) {
        error_set(&refusal, ERROR_FAILED, "this agent does not know the call");
    } else if (server->calls >= server->max_calls) {
        error_set(&refusal, ERROR_BUSY, "too many calls: the limit is %d", server->max_calls);
        error_set_hint(&refusal, "Use fewer --jobs, or raise the source agent's --max-calls.");
    }
    if (refusal) {
        exchange_end(exchange, refusal, REFUSAL_TIMEOUT_MS);
        return;
    }
    server->calls++;
    pthread_detach(thread_start(serve_call, exchange));
}

static grpc_event next_arrival(RpcServer *server)
{
    return grpc_completion_queue_next(server->arrivals, transport_deadline(STOP_POLL_MS), NULL);
}

void rpc_server_poll(RpcServer *server)
{
    pulse_beat();
    if (next_arrival(server).type == GRPC_OP_COMPLETE) {
        dispatch(server, server->expected);
        server->expected = expect_call(server);
    }
}

void rpc_server_free(RpcServer *server)
{
    grpc_server_shutdown_and_notify(server->server, server->arrivals, server);
    grpc_server_cancel_all_calls(server->server);
    bool down = false;
    while (server->expected || !down || server->calls > 0) {
        grpc_event event = next_arrival(server);
        if (event.type == GRPC_OP_COMPLETE && event.tag == server)
            down = true;
        else if (event.type == GRPC_OP_COMPLETE)
            g_clear_pointer(&server->expected, exchange_free);
    }
    grpc_server_destroy(server->server);
    transport_destroy_queue(server->arrivals);
    replace_certificates(server, NULL);
    g_free(server);
}
