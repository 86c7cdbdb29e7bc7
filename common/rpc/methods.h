/* The calls of longhaul.proto. protobuf-c makes no gRPC stubs, so they are listed by hand. */
#pragma once

#include "common/rpc/messages.h"

typedef struct {
    const char *path;
    const ProtobufCMessageDescriptor *request, *response;
    bool gzip; /* Its responses are bulky text that nothing else compresses. */
} RpcMethod;

extern const RpcMethod RPC_IDENTIFY, RPC_OPEN, RPC_RENEW, RPC_GET_SCHEMA, RPC_GET, RPC_GET_DIGESTS, RPC_GET_SKETCH,
    RPC_LIST_LARGE_OBJECTS, RPC_CLOSE, RPC_HEALTH_CHECK;
