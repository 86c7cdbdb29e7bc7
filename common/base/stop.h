/* Calling work off. Whatever waits asks its Stop every STOP_POLL_MS. */
#pragma once

#include <stdatomic.h>

#include "common/base/error.h"

enum {
    STOP_POLL_MS = 50
};

/* A zeroed Stop is ready to use. It is raised when its flag is, its parent is, its probe says so, or by a signal. */
typedef struct Stop {
    atomic_bool flag;
    const struct Stop *parent;
    bool (*probe)(void *data);
    void *probe_data;
} Stop;

/*
 * Makes SIGINT and SIGTERM raise every Stop. A process that is still there 1.5 s later exits with `status`,
 * which is safe because both agents survive SIGKILL. Call it before any thread starts.
 */
void stop_on_signals(ExitStatus status);

/* Whether SIGHUP has come since the last call. Until the first call, that signal stops the process too. */
bool stop_take_reload(void);

void stop_raise(Stop *stop);

/* A NULL stop is raised only by a signal. */
bool stop_raised(const Stop *stop);

/* Fails with ERROR_STOPPED if the stop is raised. */
MUST_CHECK bool stop_check(const Stop *stop, GError **error);

/* Sleeps, and fails with ERROR_STOPPED as soon as the stop is raised. */
MUST_CHECK bool stop_sleep(const Stop *stop, int64_t duration_ms, GError **error);
