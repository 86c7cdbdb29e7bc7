/* The HTTP server behind metrics.h. */
#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/pulse.h"
#include "common/config/address.h"
#include "common/metrics/page.h"

enum {
    MAX_CONNECTIONS = 32,
    MAX_CONNECTIONS_PER_HOST = 8,
    IDLE_TIMEOUT_S = 10,
};

struct MetricsServer {
    struct MHD_Daemon *daemon;
    MetricsWriter *write;
    void *data;
};

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

/* Takes over `body`. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, char *body)
{
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(strlen(body), body, g_free);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

/* Answering at the first call makes the library close the connection, so a scraper holds none between scrapes. */
static enum MHD_Result answer(void *data, struct MHD_Connection *connection, const char *path, const char *method,
                              G_GNUC_UNUSED const char *version, G_GNUC_UNUSED const char *upload,
                              G_GNUC_UNUSED size_t *upload_size, G_GNUC_UNUSED void **request)
{
    const MetricsServer *server = data;
    pulse_ignore_this_thread();
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, g_strdup("Use GET.\n"));
    if (!g_str_equal(path, "/metrics"))
        return respond(connection, MHD_HTTP_NOT_FOUND, g_strdup("The metrics are at /metrics.\n"));
    return respond(connection, MHD_HTTP_OK, metrics_page(server->write, server->data));
}

/* Leaves the cause of a failure in errno, which libmicrohttpd does not when it binds the socket itself. */
static int listen_at(const AddressList *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0
        && bind(listener, address->ai_addr, address->ai_addrlen) == 0 && listen(listener, MAX_CONNECTIONS) == 0)
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

/* Listens at the first of the host's addresses that this machine has. Returns -1 on failure. */
static int open_listener(const char *host, uint16_t port, GError **error)
{
    g_autofree char *service = g_strdup_printf("%d", port);
    g_autoptr(AddressList) addresses = NULL;
    int failure = getaddrinfo(host, service, &(AddressList){.ai_socktype = SOCK_STREAM}, &addresses);
    int listener = -1;
    for (const AddressList *address = addresses; address; address = address->ai_next) {
        listener = listen_at(address);
        if (listener >= 0 || (errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT))
            break;
    }
    if (listener < 0)
        error_set(error, ERROR_REFUSED, "%s", failure ? gai_strerror(failure) : g_strerror(errno));
    return listener;
}

MetricsServer *metrics_serve(const char *address, MetricsWriter *write, void *data, GError **error)
{
    uint16_t port = 0;
    g_autofree char *host = address_split(address, &port, error);
    if (!host)
        return NULL;
    int listener = open_listener(host, port, error);
    if (listener < 0) {
        error_wrap(error, "could not serve metrics on %s", address);
        error_set_hint(error, "Give --metrics an address of this machine, with a port that nothing else uses.");
        return NULL;
    }

    g_autofree MetricsServer *server = g_new(MetricsServer, 1);
    *server = (MetricsServer){.write = write, .data = data};
    server->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
                                      MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                                      MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_CONNECTIONS_PER_HOST,
                                      MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, MHD_OPTION_END);
    if (!server->daemon) {
        error_set(error, ERROR_FAILED, "could not start the server of the metrics on %s", address);
        return NULL;
    }
    g_autofree char *bound = address_join(host, MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    log_info("serving metrics on %s", bound);
    return g_steal_pointer(&server);
}

void metrics_server_free(MetricsServer *server)
{
    if (server)
        MHD_stop_daemon(server->daemon);
    g_free(server);
}
