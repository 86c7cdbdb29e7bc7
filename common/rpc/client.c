#include "common/rpc/client.h"

#include <grpc/grpc_security.h>
#include <string.h>

#include "common/rpc/transport.h"

enum {
    CONNECT_TIMEOUT_MS = 10000,
    /* Rows come in small pieces. This is for the catalog, which takes about 50 bytes a column. */
    MAX_RESPONSE_BYTES = 256 << 20,
};

struct RpcChannel {
    grpc_channel *channel;
    char *address;
};

/* gRPC gives the cause of a failed connection only as text. */
static const struct {
    const char *symptom;
    ErrorKind kind;
    const char *reason, *hint;
} DIAGNOSES[] = {
    {"is not in peer certificate", ERROR_REFUSED, "its certificate is for another host name",
     "Use a name or address in --from that was given to \"longhaul-source pair --host\", or pair again with this one."},
    {"certificate verify failed", ERROR_REFUSED, "its certificate is not signed by our authority, or is out of date",
     "Both agents need the folders of one \"longhaul-source pair\": DIR/source there, and DIR/target here."},
    {"wrong version number", ERROR_UNAVAILABLE, "what answers there is not a Longhaul source agent",
     "Check that --from has the port on which \"longhaul-source serve\" listens, not the database's."},
    {"larger than max", ERROR_FAILED, "a message is over the size limit", "Copy fewer tables at a time, with --table."},
    {"DNS resolution failed", ERROR_UNAVAILABLE, "the host name is unknown", "Check the host name in --from."},
    {"Connection refused", ERROR_UNAVAILABLE, "connection refused",
     "Start \"longhaul-source serve\" there, with a --listen address that this host can reach, and check --from."},
    {"timed out", ERROR_UNAVAILABLE, "no answer", "Check --from, and that no firewall blocks the port."},
    {"", ERROR_UNAVAILABLE, "the connection failed",
     "Check --from and the link, that the agent runs, and that both agents have certificates from one "
     "\"longhaul-source pair\"."},
};

RpcChannel *rpc_channel_new(const char *address, const Credentials *credentials)
{
    transport_start();
    grpc_arg arguments[] = {
        TRANSPORT_KEEPALIVE,
        TRANSPORT_INTEGER(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, MAX_RESPONSE_BYTES),
        TRANSPORT_INTEGER(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1), /* Else channels share a connection. */
        TRANSPORT_INTEGER(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
        TRANSPORT_INTEGER(GRPC_ARG_ENABLE_RETRIES, 0),
        TRANSPORT_INTEGER(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
    };
    grpc_ssl_pem_key_cert_pair pair = {credentials->key, credentials->certificate};
    grpc_channel_credentials *tls = grpc_ssl_credentials_create(credentials->authority, &pair, NULL, NULL);
    /* Without a scheme, a host named "unix" would be taken for one. */
    g_autofree char *target = g_strconcat("dns:///", address, NULL);

    RpcChannel *channel = g_new0(RpcChannel, 1);
    channel->address = g_strdup(address);
    channel->channel = grpc_channel_create(target, tls, &(grpc_channel_args){G_N_ELEMENTS(arguments), arguments});
    grpc_channel_credentials_release(tls);
    grpc_channel_check_connectivity_state(channel->channel, true);
    return channel;
}

void rpc_channel_free(RpcChannel *channel)
{
    grpc_channel_destroy(channel->channel);
    g_free(channel->address);
    g_free(channel);
}

/* Words an error that gRPC made up itself, because the agent gave no status. */
static void diagnose(const RpcChannel *channel, grpc_slice message, GError **error)
{
    g_autofree char *text = transport_text(message);
    size_t i = 0;
    while (!strstr(text, DIAGNOSES[i].symptom))
        i++;
    error_set(error, DIAGNOSES[i].kind, "could not reach the source agent at %s: %s", channel->address,
              DIAGNOSES[i].reason);
    if (!*DIAGNOSES[i].symptom)
        error_set_detail(error, "gRPC said: %s", text);
    error_set_hint(error, "%s", DIAGNOSES[i].hint);
}

struct RpcCall {
    const RpcChannel *channel;
    const RpcMethod *method;
    grpc_completion_queue *queue;
    grpc_call *call;
    grpc_metadata_array headers, trailers;
    grpc_byte_buffer *request;
    bool greeting, asking; /* Two batches that are under way, whose tags are these fields' addresses. */
    const Stop *stop;
};

RpcCall *rpc_call_start(RpcChannel *channel, const RpcMethod *method, const void *request)
{
    RpcCall *call = g_new(RpcCall, 1);
    *call =
        (RpcCall){channel, method, grpc_completion_queue_create_for_pluck(NULL), .request = transport_pack(request)};
    call->call = grpc_channel_create_call(channel->channel, NULL, GRPC_PROPAGATE_DEFAULTS, call->queue,
                                          grpc_slice_from_static_string(method->path), NULL,
                                          gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
    grpc_op greet = {.op = GRPC_OP_SEND_INITIAL_METADATA};
    grpc_op ask[] = {
        {.op = GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = call->request},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {.op = GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata.recv_initial_metadata = &call->headers},
    };
    call->greeting = grpc_call_start_batch(call->call, &greet, 1, &call->greeting, NULL) == GRPC_CALL_OK;
    call->asking = grpc_call_start_batch(call->call, ask, G_N_ELEMENTS(ask), &call->asking, NULL) == GRPC_CALL_OK;
    return call;
}

/* The headers go out as soon as there is a connection, whereas a large request may take long. */
static void await_request(RpcCall *call)
{
    if (call->greeting)
        transport_await(call->call, call->queue, &call->greeting, call->stop, CONNECT_TIMEOUT_MS);
    if (call->asking)
        transport_await(call->call, call->queue, &call->asking, call->stop, 0);
    call->greeting = call->asking = false;
}

void rpc_call_free(RpcCall *call)
{
    if (call->greeting || call->asking)
        grpc_call_cancel(call->call, NULL);
    await_request(call);
    grpc_call_unref(call->call); /* This cancels a call that has not ended. */
    grpc_byte_buffer_destroy(call->request);
    grpc_metadata_array_destroy(&call->headers);
    grpc_metadata_array_destroy(&call->trailers);
    transport_destroy_queue(call->queue);
    g_free(call);
}

static bool receive_responses(RpcCall *call, RpcReceiver *receive, void *data, GError **error)
{
    for (;;) {
        grpc_byte_buffer *buffer = NULL;
        grpc_op op = {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &buffer};
        transport_run(call->call, call->queue, &op, 1, call->stop, 0);
        if (!buffer)
            return true;
        void *response = transport_unpack(buffer, call->method->response, error);
        if (!response || !receive(data, response, error) || !stop_check(call->stop, error))
            return false;
    }
}

static bool receive_status(RpcCall *call, GError **error)
{
    grpc_status_code status = GRPC_STATUS_UNKNOWN;
    grpc_slice message = grpc_empty_slice();
    grpc_op op = {.op = GRPC_OP_RECV_STATUS_ON_CLIENT,
                  .data.recv_status_on_client = {&call->trailers, &status, &message, NULL}};
    transport_run(call->call, call->queue, &op, 1, call->stop, 0);

    if (status != GRPC_STATUS_OK && stop_check(call->stop, error)
        && !transport_reported(status, message, &call->trailers, error))
        diagnose(call->channel, message, error);
    grpc_slice_unref(message);
    return status == GRPC_STATUS_OK;
}

bool rpc_call_finish(RpcCall *call, RpcReceiver *receive, void *data, const Stop *stop, GError **error)
{
    call->stop = stop;
    await_request(call);
    return receive_responses(call, receive, data, error) && receive_status(call, error);
}
