/*
 * The PostgreSQL servers, one on each side. They trust every login from loopback, have the superuser postgres,
 * run without autovacuum, and differ in their system identifiers and OIDs.
 *
 * Tests run side by side on one shared pair. So a query of pg_stat_activity or pg_locks must keep to its own
 * database, and a role needs a name that no other test uses in another way.
 */
#pragma once

typedef enum {
    SOURCE,
    TARGET,
} Side;

/*
 * Gives this test a server of its own on one side, before anything else uses that side. `settings` are further
 * lines of postgresql.conf, or "". The three functions after it need such a server.
 */
void cluster_use_private(Side side, const char *settings);

/* Ends the server without a checkpoint, so that it recovers when it starts. */
void cluster_crash(Side side);

/* Ends the server cleanly. */
void cluster_stop(Side side);

/* Starts it again on the same port, and waits until it takes connections. */
void cluster_start(Side side);

int cluster_port(Side side);

/* For the runner: initialises the clusters that all others are copies of, and starts the shared pair. */
void cluster_start_shared(void);
