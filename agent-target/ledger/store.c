#include "agent-target/ledger/store.h"

#include <inttypes.h>

#include "agent-target/sql.h"
#include "common/base/thread.h"

enum {
    FORMAT_VERSION = 2,
    OLDEST_SERVER_VERSION = 140000,

    LOCK_CLASS = 0x4c6f6e67, /* "Long" */
    LOCK_OWNER = 1,          /* Held by the process's first session, */
    LOCK_WORKER = 2,         /* and this one by all its others. */
    LOCK_FORMAT = 3,         /* Held by a transaction that may create or upgrade the schema. */
                             /* A server notices a killed client within client_connection_check_interval. */
    OWNER_WAIT_MS = 2000,
    WORKER_WAIT_MS = 60000,
    LOCK_POLL_MS = 20,
    LOCK_SLOW_POLL_MS = 500,
};

static bool read_version(Session *session, int64_t *version, GError **error)
{
    g_autoptr(PGresult) format = session_query(session, "SELECT max(Version) FROM longhaul.Format", NO_PARAMS, error);
    *version = format ? row_number(first_row(format), "max") : 0;
    if (!format || (*version >= 1 && *version <= FORMAT_VERSION))
        return format != NULL;
    error_set(error, ERROR_REFUSED,
              "the schema longhaul has format %" PRId64 ", and this program knows only those up to %d", *version,
              FORMAT_VERSION);
    return error_set_hint(error, "Use the version of longhaul-target that wrote it, or a later one.");
}

bool store_exists(Session *session, bool *exists, GError **error)
{
    if (PQserverVersion(session_connection(session)) < OLDEST_SERVER_VERSION)
        return error_set(error, ERROR_REFUSED, "the target database must run PostgreSQL 14 or later");
    g_autoptr(PGresult) found = session_query(session, SQL_LEDGER_EXISTS, NO_PARAMS, error);
    if (!found)
        return false;
    Row row = first_row(found);
    *exists = row_flag(row, "has_tables");
    if (row_flag(row, "standby")) {
        error_set(error, ERROR_REFUSED, "the target database is a standby");
        return error_set_hint(error, "Point --db at the primary.");
    }
    int64_t version;
    if (row_flag(row, "permitted"))
        return !*exists || read_version(session, &version, error);

    const char *role = row_text(row, "role");
    error_set(error, ERROR_REFUSED, "role %s may not keep Longhaul's records in the schema longhaul", role);
    if (*exists)
        return error_set_hint(error, "Connect as the role that owns that schema.");
    return error_set_hint(error, "Run this in the target database:\n%s longhaul %s %s;",
                          row_flag(row, "has_schema") ? "ALTER SCHEMA" : "CREATE SCHEMA",
                          row_flag(row, "has_schema") ? "OWNER TO" : "AUTHORIZATION", role);
}

/* The first statement keeps the user's event triggers from firing, where the role is allowed to. */
static bool define(Session *session, const char *sql, GError **error)
{
    return session_runf(session, error,
                        "SELECT set_config('session_replication_role', 'replica', true)"
                        " WHERE current_setting('is_superuser')::bool; %s"
                        "SELECT set_config('session_replication_role', NULL, true)"
                        " WHERE current_setting('is_superuser')::bool",
                        sql);
}

bool store_prepare(Session *session, GError **error)
{
    /* The statements that make each format of the one before it. */
    const char *const upgrades[FORMAT_VERSION] = {SQL_LEDGER_CREATE, SQL_LEDGER_UPGRADE_2};
    g_autoptr(PGresult) found =
        session_runf(session, error, "SELECT pg_advisory_xact_lock(%d, %d)", LOCK_CLASS, LOCK_FORMAT)
        ? session_query(session, SQL_LEDGER_EXISTS, NO_PARAMS, error)
        : NULL;
    int64_t version = 0;
    if (!found || (row_flag(first_row(found), "has_tables") && !read_version(session, &version, error)))
        return false;
    g_autoptr(GString) sql = g_string_new(row_flag(first_row(found), "has_schema") ? "" : "CREATE SCHEMA longhaul;");
    for (; version < FORMAT_VERSION; version++)
        g_string_append(sql, upgrades[version]);
    return sql->len == 0 || define(session, sql->str, error);
}

static bool refuse_held(int pid, GError **error)
{
    error_set(error, ERROR_REFUSED, "another longhaul-target is at work in this database");
    error_set_detail(error, "Its server process is %d.", pid);
    return error_set_hint(error, "Wait for it to end, or stop it. If it has died, its lock goes by itself.");
}

bool store_holder(Session *session, int *pid, GError **error)
{
    g_autoptr(PGresult) holders =
        session_query(session, SQL_LOCK_HOLDERS, PARAMS(NUMBER(LOCK_CLASS), NUMBER(LOCK_OWNER)), error);
    *pid = PQntuples(holders) > 0 ? (int)row_number(first_row(holders), "pid") : 0;
    return holders != NULL;
}

bool store_check_free(Session *session, GError **error)
{
    int pid;
    return store_holder(session, &pid, error) && (!pid || refuse_held(pid, error));
}

/* Ends the lock's holders if `victim` is -1, and otherwise only the one with that pid. */
static bool take_lock(Session *session, int lock, int victim, int64_t wait_ms, GError **error)
{
    Parameters key = PARAMS(NUMBER(LOCK_CLASS), NUMBER(lock));
    for (int64_t start_ms = now_ms();;) {
        g_autoptr(PGresult) taken = session_query(session, "SELECT pg_try_advisory_lock($1, $2) AS taken", key, error);
        if (!taken || row_flag(first_row(taken), "taken"))
            return taken != NULL;
        g_autoptr(PGresult) holders = session_query(session, SQL_LOCK_HOLDERS, key, error);
        FOR_ROWS(row, holders) {
            /* Another role's session cannot be ended, but may end by itself. */
            if (victim == -1 || victim == row_number(row, "pid"))
                PQclear(session_query(session, "SELECT pg_terminate_backend($1)", PARAMS(row_text(row, "pid")), NULL));
        }
        if (PQntuples(holders) > 0 && now_ms() - start_ms > wait_ms)
            return refuse_held((int)row_number(first_row(holders), "pid"), error);
        if (!holders
            || !stop_sleep(NULL, now_ms() - start_ms > OWNER_WAIT_MS ? LOCK_SLOW_POLL_MS : LOCK_POLL_MS, error))
            return false;
    }
}

bool store_lock(Session *session, int former_pid, int64_t wait_ms, GError **error)
{
    return take_lock(session, LOCK_OWNER, former_pid, MAX(wait_ms, OWNER_WAIT_MS), error)
        && take_lock(session, LOCK_WORKER, -1, WORKER_WAIT_MS, error)
        && session_runf(session, error, "SELECT pg_advisory_unlock(%d, %d)", LOCK_CLASS, LOCK_WORKER);
}

Session *store_open_worker(const char *conninfo, const Stop *stop, GError **error)
{
    g_autoptr(Session) session = session_open(conninfo, SESSION_WRITING, stop, error);
    if (!session || !session_runf(session, error, "SELECT pg_advisory_lock_shared(%d, %d)", LOCK_CLASS, LOCK_WORKER))
        return NULL;
    return g_steal_pointer(&session);
}

bool store_commit_durably(Session *session, GError **error)
{
    return session_run(session, "SET LOCAL synchronous_commit = on; COMMIT", error);
}
