/*
 * A fault at an exact point of what the target agent says to its database. The commands of longhaul-target that
 * start after the first tripwire_set go through a relay that counts requests across all their connections.
 *
 *     for (int n = 1;; n++) {
 *         database_reset(TARGET);
 *         tripwire_set((Trip){.nth = n, .pattern = TRIP_COMMITS, .after = true, .action = TRIP_KILL});
 *         target_run("copy");
 *         if (!tripwire_clear())
 *             break;
 *         assert_exit(target_run("copy"), 0);
 *         assert_same();
 *     }
 *
 * A request is a query, the execution of a parsed statement, or the end of a COPY's data.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef enum {
    TRIP_KILL,    /* SIGKILL for the first command of longhaul-target that started after tripwire_set. */
    TRIP_CUT,     /* All connections are reset. */
    TRIP_CUT_ONE, /* The request's connection is reset. */
    TRIP_HOLD,    /* The request waits for tripwire_clear while other connections go on. Not with `after`. */
} TripAction;

#define TRIP_COMMITS "(?i)(^|;)\\s*COMMIT\\s*(;|$)"

typedef struct {
    int nth;             /* From 1. With 0 it only counts. */
    const char *pattern; /* Only requests whose SQL matches this regular expression count. NULL for all. */
    bool after;          /* The server carries the request out, and its answer is lost. Otherwise it never gets it. */
    TripAction action;
} Trip;

/* Counts from zero. It fires once. */
void tripwire_set(Trip trip);

/* Waits until it has fired. */
void tripwire_wait(void);

/* Disarms it, and lets a held request go on. Returns whether it had fired. */
bool tripwire_clear(void);

/* The requests that have counted since tripwire_set. */
int tripwire_count(void);

/* For the harness: where the relay listens, or 0 if the test does not use it; and which agent has just started. */
int tripwire_port(void);
void tripwire_watch(pid_t agent);
