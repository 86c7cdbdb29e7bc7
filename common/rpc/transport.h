/* What the client and the server share of gRPC's core. Nothing outside this folder includes it. */
#pragma once

#include <grpc/grpc.h>

#include "common/base/stop.h"
#include "common/rpc/methods.h"

#define TRANSPORT_INTEGER(name, number)                                                                                \
    ((grpc_arg){.type = GRPC_ARG_INTEGER, .key = (char *)(name), .value.integer = (number)})

/* A ping after 5 s of silence, and 12 s for its answer, notice a dead link within 20 s and suit a slow one. */
#define TRANSPORT_KEEPALIVE                                                                                            \
    TRANSPORT_INTEGER(GRPC_ARG_KEEPALIVE_TIME_MS, 5000), TRANSPORT_INTEGER(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 12000),      \
        TRANSPORT_INTEGER(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1),                                                 \
        TRANSPORT_INTEGER(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0)

/* Starts gRPC, once. It then runs until the process ends. */
void transport_start(void);

gpr_timespec transport_deadline(int64_t from_now_ms);

/*
 * Runs a batch of operations on a call that has `queue` to itself. When `stop` is raised or `timeout_ms` passes
 * (0 for never), it cancels the call. Returns whether the batch succeeded.
 */
bool transport_run(grpc_call *call, grpc_completion_queue *queue, const grpc_op *ops, size_t count, const Stop *stop,
                   int64_t timeout_ms);

/* The same for a batch that has been started with `tag`. */
bool transport_await(grpc_call *call, grpc_completion_queue *queue, void *tag, const Stop *stop, int64_t timeout_ms);

void transport_destroy_queue(grpc_completion_queue *queue);

grpc_byte_buffer *transport_pack(const void *message);

/* Destroys `buffer`. */
MUST_CHECK void *transport_unpack(grpc_byte_buffer *buffer, const ProtobufCMessageDescriptor *descriptor,
                                  GError **error);

char *transport_text(grpc_slice slice);

/* The status and trailers that stand for an error, which may be NULL. */
enum {
    TRANSPORT_MAX_TRAILERS = 2
};
grpc_status_code transport_status(const GError *error, grpc_slice *message, grpc_metadata *trailers, size_t *count);

/* The other way round. Returns false, and sets nothing, for a status that gRPC made up and no agent sent. */
bool transport_reported(grpc_status_code status, grpc_slice message, const grpc_metadata_array *trailers,
                        GError **error);
