#include <string.h>

#include "agent-source/options.h"
#include "agent-source/service.h"
#include "common/base/log.h"

ExitStatus serve_command(const SourceOptions *options, GError **error)
{
    g_autoptr(Credentials) credentials = credentials_load(options->tls, CREDENTIALS_SOURCE, error);
    g_autoptr(Service) service = credentials ? service_new(options, error) : NULL;
    RpcServer *server = service
        ? rpc_server_new(options->listen, credentials, SERVICE_ROUTES, service, (int)options->max_calls, error)
        : NULL;
    if (!server)
        return error_exit_status(*error);

    int host_length = (int)(strrchr(options->listen, ':') - options->listen);
    log_info("serving export \"%s\" on %.*s:%d", service_export_name(service), host_length, options->listen,
             rpc_server_port(server));
    rpc_server_run(server);
    return EXIT_EQUAL;
}
