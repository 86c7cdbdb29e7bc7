/* The schema longhaul: its creation, its version, and the locks that give it to one process at a time. */
#pragma once

#include "common/pg/session.h"

/* Says whether the schema's tables exist. Refuses a format that is too new, and a role that may not use it. */
MUST_CHECK bool store_exists(Session *session, bool *exists, GError **error);

/*
 * Creates the tables, or upgrades those of an earlier format, in the caller's transaction. Whatever only reads takes
 * an earlier format as it is.
 */
MUST_CHECK bool store_prepare(Session *session, GError **error);

/*
 * Takes the database for as long as the session lasts, or refuses because another process has it for more than
 * `wait_ms`. Sessions that
 * a dead process left behind are ended first, as is `former_pid`, the last one that this process locked with.
 */
MUST_CHECK bool store_lock(Session *session, int former_pid, int64_t wait_ms, GError **error);

/* Sets `*pid` to the server process that has the lock, or to 0. */
MUST_CHECK bool store_holder(Session *session, int *pid, GError **error);

/* Refuses as store_lock would, and takes nothing. */
MUST_CHECK bool store_check_free(Session *session, GError **error);

/* Opens a further session for the process that has the lock. */
MUST_CHECK Session *store_open_worker(const char *conninfo, const Stop *stop, GError **error);

/* Commits, and returns only once this and every earlier commit would outlive a crash. */
MUST_CHECK bool store_commit_durably(Session *session, GError **error);
