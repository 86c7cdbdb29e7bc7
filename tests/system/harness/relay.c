#include "tests/system/harness/relay.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/system/harness/port.h"

enum {
    READ_BYTES = 65536,
    TICK_MS = 5,
};

struct Relay {
    int listener, port, server_port;
    Gate *gate;
    size_t buffer_bytes;
    GMutex mutex;
    GPtrArray *connections;
};

size_t flow_waiting(const Flow *flow)
{
    return flow->bytes->len - flow->cleared;
}

static bool flow_wants_bytes(const Relay *relay, const Flow *flow)
{
    return !flow->ended && flow->cleared < READ_BYTES && flow_waiting(flow) < relay->buffer_bytes;
}

static void flow_read(const Relay *relay, Flow *flow)
{
    if (!flow_wants_bytes(relay, flow))
        return;
    uint8_t buffer[READ_BYTES];
    ssize_t size = recv(flow->from, buffer, sizeof buffer, MSG_DONTWAIT);
    if (size > 0)
        g_byte_array_append(flow->bytes, buffer, (guint)size);
    else if (size == 0 || errno != EAGAIN)
        flow->ended = true;
}

/* Returns false when the receiver is gone. */
static bool flow_write(Flow *flow)
{
    if (flow->cleared > 0) {
        ssize_t size = send(flow->to, flow->bytes->data, flow->cleared, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (size < 0)
            return errno == EAGAIN;
        g_byte_array_remove_range(flow->bytes, 0, (guint)size);
        flow->cleared -= (size_t)size;
    }
    if (flow->ended && flow->bytes->len == 0 && !flow->end_passed) {
        shutdown(flow->to, SHUT_WR);
        flow->end_passed = true;
    }
    return true;
}

/* Returns false when the connection is over. */
static bool connection_advance(Relay *relay, Connection *connection)
{
    if (connection->cut)
        return false;
    flow_read(relay, &connection->up);
    flow_read(relay, &connection->down);
    relay->gate(connection);
    if (!connection->cut && !connection->frozen && !(flow_write(&connection->up) && flow_write(&connection->down)))
        connection->cut = true;
    return !connection->cut && !(connection->up.end_passed && connection->down.end_passed);
}

static void close_socket(int fd, bool reset)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = reset}, sizeof(struct linger));
    close(fd);
}

static void connection_free(void *data)
{
    Connection *connection = data;
    close_socket(connection->up.from, connection->cut);
    close_socket(connection->up.to, connection->cut);
    g_byte_array_unref(connection->up.bytes);
    g_byte_array_unref(connection->down.bytes);
    g_free(connection->state);
    g_free(connection);
}

static Flow flow_between(int from, int to)
{
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return (Flow){.from = from, .to = to, .bytes = g_byte_array_new()};
}

static void accept_connection(Relay *relay)
{
    int client = accept4(relay->listener, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0)
        return;
    int server = port_connect(relay->server_port);
    if (server < 0) {
        close_socket(client, true);
        return;
    }
    Connection *connection = g_new0(Connection, 1);
    connection->up = flow_between(client, server);
    connection->down = flow_between(server, client);
    g_ptr_array_add(relay->connections, connection);
}

static void watch(GArray *watched, int fd, short events)
{
    struct pollfd entry = {.fd = fd, .events = events};
    g_array_append_val(watched, entry);
}

static void watch_flow(GArray *watched, const Relay *relay, const Flow *flow, bool frozen)
{
    if (flow_wants_bytes(relay, flow))
        watch(watched, flow->from, POLLIN);
    if (flow->cleared > 0 && !frozen)
        watch(watched, flow->to, POLLOUT);
}

/* Moves what can be moved, and lists what to wait for. */
static void advance(Relay *relay, GArray *watched)
{
    RELAY_LOCKED(relay);
    accept_connection(relay);
    watch(watched, relay->listener, POLLIN);
    for (guint i = relay->connections->len; i-- > 0;) {
        Connection *connection = relay->connections->pdata[i];
        if (connection_advance(relay, connection)) {
            watch_flow(watched, relay, &connection->up, connection->frozen);
            watch_flow(watched, relay, &connection->down, connection->frozen);
        } else {
            g_ptr_array_remove_index(relay->connections, i);
        }
    }
}

static void *run(void *relay)
{
    for (;;) {
        g_autoptr(GArray) watched = g_array_new(false, false, sizeof(struct pollfd));
        advance(relay, watched);
        poll((struct pollfd *)watched->data, watched->len, TICK_MS);
    }
    return NULL;
}

Relay *relay_start(int server_port, Gate *gate, size_t buffer_bytes)
{
    Relay *relay = g_new0(Relay, 1);
    relay->port = port_reserve();
    relay->listener = port_listen(relay->port);
    relay->server_port = server_port;
    relay->gate = gate;
    relay->buffer_bytes = buffer_bytes;
    relay->connections = g_ptr_array_new_with_free_func(connection_free);
    g_mutex_init(&relay->mutex);
    g_thread_unref(g_thread_new("relay", run, relay));
    return relay;
}

int relay_port(const Relay *relay)
{
    return relay->port;
}

GMutex *relay_mutex(Relay *relay)
{
    return &relay->mutex;
}

void relay_cut_all(Relay *relay)
{
    for (guint i = 0; i < relay->connections->len; i++)
        ((Connection *)relay->connections->pdata[i])->cut = true;
}
