/* The calls of longhaul.proto, for one database. */
#pragma once

#include "agent-source/options.h"
#include "common/rpc/server.h"

typedef struct Service Service;

/* Their context is a Service. */
extern const RpcRoute SERVICE_ROUTES[];

/* Connects once, so that a wrong --db shows at the start. `options` must outlive the service. */
MUST_CHECK Service *service_new(const SourceOptions *options, GError **error);
void service_free(Service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_free)

const char *service_export_name(const Service *service);
