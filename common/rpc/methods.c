#include "common/rpc/methods.h"

#include "health.pb-c.h"

#define METHOD(name, request, response)                                                                                \
    "/longhaul.v1.Source/" name, &longhaul__v1__##request##__descriptor, &longhaul__v1__##response##__descriptor

const RpcMethod RPC_IDENTIFY = {METHOD("Identify", identify_request, identity)};
const RpcMethod RPC_OPEN = {METHOD("Open", open_request, catalog), .gzip = true};
const RpcMethod RPC_RENEW = {METHOD("Renew", renew_request, renew_response)};
const RpcMethod RPC_GET_SCHEMA = {METHOD("GetSchema", schema_request, schema_response), .gzip = true};
const RpcMethod RPC_GET = {METHOD("Get", get_request, get_response)};
const RpcMethod RPC_GET_DIGESTS = {METHOD("GetDigests", digest_request, digest)};
const RpcMethod RPC_GET_SKETCH = {METHOD("GetSketch", sketch_request, sketch_response)};
const RpcMethod RPC_LIST_LARGE_OBJECTS = {METHOD("ListLargeObjects", large_objects_request, large_objects_response)};
const RpcMethod RPC_CLOSE = {METHOD("Close", close_request, close_response), .gzip = true};
const RpcMethod RPC_HEALTH_CHECK = {"/grpc.health.v1.Health/Check", &grpc__health__v1__health_check_request__descriptor,
                                    &grpc__health__v1__health_check_response__descriptor};
