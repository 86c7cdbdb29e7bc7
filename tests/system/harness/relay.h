/* A loopback TCP relay on a thread of its own, which asks a gate what may pass. The link and the tripwire are gates. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Relay Relay;

/* One direction of a connection. */
typedef struct {
    int from, to;
    GByteArray *bytes; /* Read and not yet written. */
    size_t cleared;    /* So many of them may be written. The gate raises it. */
    bool ended;        /* No more will be read. A gate may set it, after it drops what it has not cleared. */
    bool end_passed;   /* The receiver has been told so. */
} Flow;

typedef struct {
    Flow up, down; /* Towards the server, and back. */
    bool frozen;   /* Set by the gate: not even the end of a flow passes. */
    bool cut;      /* Set by the gate: both ends get a reset. */
    void *state;   /* The gate's own, at first NULL. */
} Connection;

/* Called for each connection under the relay's lock, after each read and every few milliseconds. */
typedef void Gate(Connection *connection);

/* A sender is held back once `buffer_bytes` of a flow wait at the gate. */
Relay *relay_start(int server_port, Gate *gate, size_t buffer_bytes);
int relay_port(const Relay *relay);

/* Keeps the gate from running until the end of the enclosing block. */
#define RELAY_LOCKED(relay) G_GNUC_UNUSED g_autoptr(GMutexLocker) relay_locker = g_mutex_locker_new(relay_mutex(relay))
GMutex *relay_mutex(Relay *relay);

/* Marks every open connection as cut. The caller is a gate, or holds the lock. */
void relay_cut_all(Relay *relay);

/* The bytes of a flow that the gate has not cleared yet. */
size_t flow_waiting(const Flow *flow);
