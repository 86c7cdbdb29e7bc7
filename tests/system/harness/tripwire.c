#include "tests/system/harness/tripwire.h"

#include <signal.h>
#include <string.h>

#include "tests/system/harness/cluster.h"
#include "tests/system/harness/relay.h"
#include "tests/system/harness/test.h"

/* A client's first message is a length and a body. The later ones have a type before the length. */
enum {
    LENGTH_BYTES = 4,
    HEADER_BYTES = 1 + LENGTH_BYTES,
    MESSAGE_QUERY = 'Q',
    MESSAGE_PARSE = 'P',
    MESSAGE_EXECUTE = 'E',
    MESSAGE_SYNC = 'S',
    MESSAGE_COPY_DONE = 'c',
};

typedef struct {
    bool greeted;
    bool parsed_matches; /* Of the statement that was parsed last. */
    enum {
        PASSING,
        HELD,
        AWAITING_SYNC, /* The tripping request was an Execute, which only a Sync commits. */
        DRAINING,      /* The server has had the request and then the stream's end, so it hangs up when it is done. */
    } phase;
} Client;

static struct {
    Relay *relay;
    Trip trip;
    GRegex *pattern;
    int count;
    bool armed, fired;
    pid_t agent;
} wire;

/* The size of the flow's next message, or 0 if not all of it is here. */
static size_t next_message_size(const Flow *flow, bool has_type)
{
    size_t type_bytes = has_type ? 1 : 0;
    if (flow_waiting(flow) < type_bytes + LENGTH_BYTES)
        return 0;
    uint32_t length = 0;
    memcpy(&length, flow->bytes->data + flow->cleared + type_bytes, LENGTH_BYTES);
    size_t size = type_bytes + GUINT32_FROM_BE(length);
    return size <= flow_waiting(flow) ? size : 0;
}

static bool matches(const char *statement)
{
    return !wire.pattern || g_regex_match(wire.pattern, statement, 0, NULL);
}

static bool message_counts(Client *client, const char *message)
{
    const char *body = message + HEADER_BYTES;
    switch (message[0]) {
    case MESSAGE_QUERY:
        return matches(body);
    case MESSAGE_PARSE:
        client->parsed_matches = matches(body + strlen(body) + 1);
        return false;
    case MESSAGE_EXECUTE:
        return client->parsed_matches;
    case MESSAGE_COPY_DONE:
        return !wire.pattern;
    default:
        return false;
    }
}

static void fire(Connection *connection)
{
    Client *client = connection->state;
    wire.fired = true;
    if (wire.trip.action == TRIP_HOLD) {
        client->phase = HELD;
        return;
    }
    if (wire.trip.action == TRIP_KILL)
        kill(wire.agent, SIGKILL);
    if (wire.trip.action == TRIP_CUT)
        relay_cut_all(wire.relay);
    connection->cut = true;
}

static void drop_waiting(Flow *flow)
{
    g_byte_array_set_size(flow->bytes, (guint)flow->cleared);
}

static void pass_message(Connection *connection, size_t size)
{
    Client *client = connection->state;
    Flow *up = &connection->up;
    const char *message = (const char *)up->bytes->data + up->cleared;

    if (client->phase == AWAITING_SYNC) {
        up->cleared += message[0] == MESSAGE_SYNC ? size : 0;
        client->phase = DRAINING;
        return;
    }
    bool trips = client->greeted && wire.armed && message_counts(client, message) && ++wire.count == wire.trip.nth;
    client->greeted = true;
    if (trips && !wire.trip.after) {
        fire(connection);
        return;
    }
    up->cleared += size;
    if (trips)
        client->phase = message[0] == MESSAGE_EXECUTE ? AWAITING_SYNC : DRAINING;
}

static void pass_requests(Connection *connection)
{
    Client *client = connection->state;
    while (!connection->cut && (client->phase == PASSING || client->phase == AWAITING_SYNC)) {
        size_t size = next_message_size(&connection->up, client->greeted);
        if (size == 0) {
            if (connection->up.ended)
                drop_waiting(&connection->up);
            return;
        }
        pass_message(connection, size);
    }
}

static void gate(Connection *connection)
{
    if (!connection->state)
        connection->state = g_new0(Client, 1);
    Client *client = connection->state;
    if (wire.armed && wire.trip.action == TRIP_KILL && wire.agent == 0)
        return;
    if (client->phase == HELD && !(wire.armed && wire.fired))
        client->phase = PASSING;

    pass_requests(connection);
    if (client->phase != DRAINING) {
        connection->down.cleared += flow_waiting(&connection->down);
        return;
    }
    drop_waiting(&connection->up);
    drop_waiting(&connection->down);
    connection->up.ended = true;
    if (connection->down.ended)
        fire(connection);
}

static Relay *relay(void)
{
    /* A message is judged whole, however large it is. */
    if (!wire.relay)
        wire.relay = relay_start(cluster_port(TARGET), gate, SIZE_MAX);
    return wire.relay;
}

void tripwire_set(Trip trip)
{
    require(!(trip.after && trip.action == TRIP_HOLD), "a request can be held only before the server gets it");
    GRegex *pattern = trip.pattern ? g_regex_new(trip.pattern, G_REGEX_RAW, 0, NULL) : NULL;
    require(pattern || !trip.pattern, "\"%s\" is no regular expression", trip.pattern);

    RELAY_LOCKED(relay());
    wire.trip = trip;
    wire.pattern = pattern;
    wire.count = 0;
    wire.armed = true;
    wire.fired = false;
    wire.agent = 0;
}

static bool has_fired(void)
{
    RELAY_LOCKED(relay());
    return wire.fired;
}

void tripwire_wait(void)
{
    wait_until(has_fired());
}

bool tripwire_clear(void)
{
    RELAY_LOCKED(relay());
    wire.armed = false;
    return wire.fired;
}

int tripwire_count(void)
{
    RELAY_LOCKED(relay());
    return wire.count;
}

int tripwire_port(void)
{
    return wire.relay ? relay_port(wire.relay) : 0;
}

void tripwire_watch(pid_t agent)
{
    if (!wire.relay)
        return;
    RELAY_LOCKED(wire.relay);
    if (wire.agent == 0)
        wire.agent = agent;
}
