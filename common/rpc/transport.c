#include "common/rpc/transport.h"

#include <grpc/byte_buffer_reader.h>
#include <grpc/support/log.h>
#include <openssl/crypto.h>
#include <string.h>

#include "common/base/pulse.h"
#include "common/base/thread.h"

/* gRPC takes 8 KiB of metadata in all, and may spell a byte of the message with three. */
enum {
    MAX_MESSAGE_BYTES = 700,
    MAX_TRAILER_BYTES = 2000
};

static const char DETAIL_KEY[] = "longhaul-detail-bin", HINT_KEY[] = "longhaul-hint-bin";

/* Read downwards in both directions. Whatever is missing is ERROR_FAILED, or INTERNAL. */
static const struct {
    ErrorKind kind;
    grpc_status_code status;
} STATUSES[] = {
    {ERROR_REFUSED, GRPC_STATUS_FAILED_PRECONDITION}, {ERROR_MALFORMED, GRPC_STATUS_INVALID_ARGUMENT},
    {ERROR_UNAVAILABLE, GRPC_STATUS_UNAVAILABLE},     {ERROR_BUSY, GRPC_STATUS_RESOURCE_EXHAUSTED},
    {ERROR_LEASE_LOST, GRPC_STATUS_ABORTED},          {ERROR_DATABASE_GONE, GRPC_STATUS_UNAVAILABLE},
    {ERROR_STOPPED, GRPC_STATUS_UNAVAILABLE},
};

/* Failures reach the user as errors of ours, so gRPC's own lines appear only if they were asked for. */
static void drop_log_line(gpr_log_func_args *line)
{
    (void)line;
}

/*
 * Both must come before there are threads. gRPC is to use the system's resolver, as libpq does. And its threads may
 * still be in a handshake when the process exits, so OpenSSL must not tear itself down then.
 */
__attribute__((constructor)) static void prepare_process(void)
{
    g_setenv("GRPC_DNS_RESOLVER", "native", false);
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}

static void start_once(void)
{
    if (!g_getenv("GRPC_VERBOSITY"))
        gpr_set_log_function(drop_log_line);
    grpc_init();
}

void transport_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
}

gpr_timespec transport_deadline(int64_t from_now_ms)
{
    return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(from_now_ms, GPR_TIMESPAN));
}

bool transport_run(grpc_call *call, grpc_completion_queue *queue, const grpc_op *ops, size_t count, const Stop *stop,
                   int64_t timeout_ms)
{
    int tag;
    return grpc_call_start_batch(call, ops, count, &tag, NULL) == GRPC_CALL_OK
        && transport_await(call, queue, &tag, stop, timeout_ms);
}

bool transport_await(grpc_call *call, grpc_completion_queue *queue, void *tag, const Stop *stop, int64_t timeout_ms)
{
    int64_t start_ms = now_ms();
    for (;;) {
        grpc_event event = grpc_completion_queue_pluck(queue, tag, transport_deadline(STOP_POLL_MS), NULL);
        pulse_beat();
        if (event.type == GRPC_OP_COMPLETE)
            return event.success;
        if (timeout_ms && now_ms() - start_ms > timeout_ms)
            grpc_call_cancel_with_status(call, GRPC_STATUS_DEADLINE_EXCEEDED, "timed out", NULL);
        else if (stop_raised(stop))
            grpc_call_cancel(call, NULL);
    }
}

void transport_destroy_queue(grpc_completion_queue *queue)
{
    grpc_completion_queue_shutdown(queue);
    grpc_completion_queue_destroy(queue);
}

grpc_byte_buffer *transport_pack(const void *message)
{
    grpc_slice slice = grpc_slice_malloc(protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, GRPC_SLICE_START_PTR(slice));
    grpc_byte_buffer *buffer = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_slice_unref(slice);
    return buffer;
}

void *transport_unpack(grpc_byte_buffer *buffer, const ProtobufCMessageDescriptor *descriptor, GError **error)
{
    void *message = NULL;
    grpc_byte_buffer_reader reader;
    if (grpc_byte_buffer_reader_init(&reader, buffer)) {
        grpc_slice slice = grpc_byte_buffer_reader_readall(&reader);
        message = protobuf_c_message_unpack(descriptor, NULL, GRPC_SLICE_LENGTH(slice), GRPC_SLICE_START_PTR(slice));
        grpc_slice_unref(slice);
        grpc_byte_buffer_reader_destroy(&reader);
    }
    grpc_byte_buffer_destroy(buffer);
    if (!message)
        error_set(error, ERROR_MALFORMED, "could not read a message as %s", descriptor->name);
    return message;
}

static grpc_slice slice_of(const char *text, size_t max_bytes)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, max_bytes));
    return grpc_slice_from_copied_string(valid);
}

static void add_trailer(grpc_metadata *trailers, size_t *count, const char *key, const char *text)
{
    if (text)
        trailers[(*count)++] = (grpc_metadata){grpc_slice_from_static_string(key), slice_of(text, MAX_TRAILER_BYTES)};
}

grpc_status_code transport_status(const GError *error, grpc_slice *message, grpc_metadata *trailers, size_t *count)
{
    *count = 0;
    *message = slice_of(error ? error->message : "", MAX_MESSAGE_BYTES);
    if (!error)
        return GRPC_STATUS_OK;
    add_trailer(trailers, count, DETAIL_KEY, error_detail(error) ? error_detail(error) : "");
    add_trailer(trailers, count, HINT_KEY, error_hint(error));
    for (size_t i = 0; i < G_N_ELEMENTS(STATUSES); i++) {
        if (error_is(error, STATUSES[i].kind))
            return STATUSES[i].status;
    }
    return GRPC_STATUS_INTERNAL;
}

char *transport_text(grpc_slice slice)
{
    size_t size = GRPC_SLICE_LENGTH(slice);
    return g_strndup(size ? (const char *)GRPC_SLICE_START_PTR(slice) : "", size);
}

static char *find_trailer(const grpc_metadata_array *trailers, const char *key)
{
    for (size_t i = 0; i < trailers->count; i++) {
        if (grpc_slice_str_cmp(trailers->metadata[i].key, key) == 0)
            return transport_text(trailers->metadata[i].value);
    }
    return NULL;
}

bool transport_reported(grpc_status_code status, grpc_slice message, const grpc_metadata_array *trailers,
                        GError **error)
{
    g_autofree char *detail = find_trailer(trailers, DETAIL_KEY);
    g_autofree char *hint = find_trailer(trailers, HINT_KEY);
    g_autofree char *text = transport_text(message);
    if (!detail)
        return false;
    size_t i = 0;
    while (i < G_N_ELEMENTS(STATUSES) && STATUSES[i].status != status)
        i++;
    error_set(error, i < G_N_ELEMENTS(STATUSES) ? STATUSES[i].kind : ERROR_FAILED, "at the source: %s", text);
    if (*detail)
        error_set_detail(error, "%s", detail);
    if (hint)
        error_set_hint(error, "%s", hint);
    return true;
}
