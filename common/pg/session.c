#include "common/pg/session.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "common/base/pulse.h"
#include "common/base/thread.h"
#include "common/pg/sql.h"

/* libpq moves what it has not sent to the front of its buffer after every write, so it gets little at a time. */
enum {
    WRITE_PIECE_BYTES = 64 << 10
};

struct Session {
    PGconn *connection;
    const Stop *stop;
    int64_t stop_checked_ms;
    bool broken; /* A statement was left unfinished. */
    bool copying_in;
    GHashTable *prepared; /* SQL to statement name. */
};

static bool fail_connection(Session *session, GError **error)
{
    g_autofree char *reason = g_strdup(PQerrorMessage(session->connection));
    reason[strcspn(reason, "\n")] = '\0';
    session->broken = true;
    return error_set(error, ERROR_DATABASE_GONE, "lost the connection to database \"%s\": %s",
                     PQdb(session->connection), reason);
}

static bool fail_result(Session *session, const PGresult *result, GError **error)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (!sqlstate)
        return fail_connection(session, error);

    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    if (g_strcmp0(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR") == 0) {
        error_set(error, ERROR_FAILED, "%s", message);
    } else {
        session->broken = true;
        error_set(error, ERROR_DATABASE_GONE, "lost the connection to database \"%s\": %s", PQdb(session->connection),
                  message);
    }
    if (detail)
        error_set_detail(error, "%s", detail);
    if (hint)
        error_set_hint(error, "%s", hint);
    error_set_sql(error, sqlstate, PQresultErrorField(result, PG_DIAG_CONTEXT));
    return false;
}

static void cancel_statement(Session *session)
{
    char ignored[256];
    PGcancel *cancel = PQgetCancel(session->connection);
    PQcancel(cancel, ignored, sizeof ignored);
    PQfreeCancel(cancel);
    session->broken = true;
}

/* Waits a moment for the socket, and takes in what has come. */
static bool await_socket(Session *session, short events, GError **error)
{
    struct pollfd socket = {.fd = PQsocket(session->connection), .events = events};
    if (socket.fd < 0)
        return fail_connection(session, error);
    poll(&socket, 1, STOP_POLL_MS);

    int64_t now = now_ms();
    if (now - session->stop_checked_ms >= STOP_POLL_MS) {
        session->stop_checked_ms = now;
        pulse_beat();
        if (!stop_check(session->stop, error)) {
            cancel_statement(session);
            return false;
        }
    }
    return !(socket.revents & ~POLLOUT) || PQconsumeInput(session->connection) || fail_connection(session, error);
}

static bool flush(Session *session, GError **error)
{
    int unsent;
    while ((unsent = PQflush(session->connection)) > 0) {
        if (!await_socket(session, POLLIN | POLLOUT, error))
            return false;
    }
    return unsent == 0 || fail_connection(session, error);
}

/* Takes results until the server is ready for more or a COPY begins. Returns the last, unless one is an error. */
static PGresult *collect(Session *session, GError **error)
{
    g_autoptr(PGresult) last = NULL;
    g_autoptr(GError) failure = NULL;
    if (!flush(session, error))
        return NULL;
    while (!session->broken) {
        if (PQisBusy(session->connection)) {
            g_autoptr(GError) lost = NULL;
            if (!await_socket(session, POLLIN, &lost)) {
                error_pass(error, &lost);
                return NULL;
            }
            continue;
        }
        PGresult *result = PQgetResult(session->connection);
        if (!result)
            break;
        PQclear(last);
        last = result;
        ExecStatusType status = PQresultStatus(result);
        session->copying_in = status == PGRES_COPY_IN;
        if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT)
            break;
        if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE) {
            g_clear_error(&failure);
            fail_result(session, result, &failure);
        }
    }
    if (!failure && !last)
        fail_connection(session, &failure);
    if (!failure)
        return g_steal_pointer(&last);
    error_pass(error, &failure);
    return NULL;
}

/* `sent` is what a PQsend function returned. */
static PGresult *collect_sent(Session *session, int sent, GError **error)
{
    if (sent > 0)
        return collect(session, error);
    fail_connection(session, error);
    return NULL;
}

static void ignore_notice(void *data, const char *message)
{
    (void)data;
    (void)message;
}

static bool check_conninfo(const char *conninfo, GError **error)
{
    if (!strchr(conninfo, '=') && !strstr(conninfo, "://"))
        return true; /* A database's bare name. */
    char *reason = NULL;
    PQconninfoOption *options = PQconninfoParse(conninfo, &reason);
    if (options) {
        PQconninfoFree(options);
        return true;
    }
    /* libpq quotes what it could not read. */
    bool may_hold_password = strchr(conninfo, '@') || strstr(conninfo, "password");
    error_set(error, ERROR_REFUSED, "could not read the connection string of --db");
    if (reason && !may_hold_password)
        error_set_detail(error, "%s", g_strchomp(reason));
    PQfreemem(reason);
    return error_set_hint(error,
                          "Write it as postgresql://USER@HOST:PORT/DATABASE, or as \"host=HOST dbname=DATABASE\".");
}

static bool fail_to_connect(const PGconn *connection, GError **error)
{
    g_autofree char *reason = g_strchomp(g_strdup(PQerrorMessage(connection)));
    const char *database = PQdb(connection) ? PQdb(connection) : "";
    g_autofree char *missing = g_strdup_printf("database \"%s\" does not exist", database);
    g_autofree char *name = sql_name(database);
    error_set(error, ERROR_DATABASE_GONE, "could not connect to database \"%s\"", database);
    error_set_detail(error, "%s", reason);
    if (strstr(reason, missing))
        return error_set_hint(error, "Correct --db, or create the database: CREATE DATABASE %s;", name);
    return error_set_hint(error, "Check that the server runs, and that psql can connect with the value of --db.");
}

Session *session_open(const char *conninfo, SessionRole role, const Stop *stop, GError **error)
{
    /* What the connection string says replaces what comes before it. */
    const char *keys[] = {"connect_timeout",           "keepalives_idle", "keepalives_interval", "keepalives_count",
                          "fallback_application_name", "dbname",          "client_encoding",     NULL};
    const char *values[] = {"10", "10", "5", "3", program_invocation_short_name, conninfo, "UTF8", NULL};
    if (!stop_check(stop, error) || !check_conninfo(conninfo, error))
        return NULL;

    g_autoptr(Session) session = g_new0(Session, 1);
    session->stop = stop;
    session->prepared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    session->connection = PQconnectdbParams(keys, values, true);
    if (PQstatus(session->connection) != CONNECTION_OK) {
        fail_to_connect(session->connection, error);
        return NULL;
    }
    PQsetNoticeProcessor(session->connection, ignore_notice, NULL);
    PQsetnonblocking(session->connection, true);
    if (!session_runf(session, error, "%s%s", SQL_SESSION,
                      role == SESSION_READING ? SQL_SESSION_READING : SQL_SESSION_WRITING))
        return NULL;
    return g_steal_pointer(&session);
}

void session_close(Session *session)
{
    PQfinish(session->connection);
    g_hash_table_unref(session->prepared);
    g_free(session);
}

void session_set_stop(Session *session, const Stop *stop)
{
    session->stop = stop;
}

PGconn *session_connection(const Session *session)
{
    return session->connection;
}

PGresult *session_query(Session *session, const char *sql, Parameters parameters, GError **error)
{
    if (session->broken)
        return collect_sent(session, 0, error);
    int sent = parameters.values ? PQsendQueryParams(session->connection, sql, parameters.count, parameters.types,
                                                     parameters.values, parameters.lengths, parameters.formats, 0)
                                 : PQsendQuery(session->connection, sql);
    return collect_sent(session, sent, error);
}

PGresult *session_query_often(Session *session, const char *sql, Parameters parameters, GError **error)
{
    if (session->broken)
        return collect_sent(session, 0, error);
    const char *name = g_hash_table_lookup(session->prepared, sql);
    if (!name) {
        g_autofree char *fresh = g_strdup_printf("s%u", g_hash_table_size(session->prepared));
        g_autoptr(PGresult) prepared = collect_sent(
            session, PQsendPrepare(session->connection, fresh, sql, parameters.count, parameters.types), error);
        if (!prepared)
            return NULL;
        name = fresh;
        g_hash_table_insert(session->prepared, g_strdup(sql), g_steal_pointer(&fresh));
    }
    return collect_sent(session,
                        PQsendQueryPrepared(session->connection, name, parameters.count, parameters.values,
                                            parameters.lengths, parameters.formats, 0),
                        error);
}

bool session_execute(Session *session, const char *sql, Parameters parameters, GError **error)
{
    g_autoptr(PGresult) result = session_query(session, sql, parameters, error);
    return result != NULL;
}

bool session_run(Session *session, const char *sql, GError **error)
{
    return session_execute(session, sql, NO_PARAMS, error);
}

bool session_runf(Session *session, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return session_run(session, sql, error);
}

bool session_send(Session *session, const char *sql, GError **error)
{
    return !session->broken && PQsendQuery(session->connection, sql) ? flush(session, error)
                                                                     : fail_connection(session, error);
}

bool session_await(Session *session, GError **error)
{
    g_autoptr(PGresult) result = collect(session, error);
    return result != NULL;
}

void session_rollback(Session *session)
{
    if (session->copying_in && !session->broken)
        PQclear(collect_sent(session, PQputCopyEnd(session->connection, "the rows are not wanted"), NULL));
    if (PQtransactionStatus(session->connection) != PQTRANS_IDLE && !session_run(session, "ROLLBACK", NULL))
        session->broken = true;
}

bool session_copy_start(Session *session, const char *sql, GError **error)
{
    return session_run(session, sql, error);
}

bool session_copy_read(Session *session, char **data, size_t *size, GError **error)
{
    int length;
    while ((length = PQgetCopyData(session->connection, data, true)) == 0) {
        if (!await_socket(session, POLLIN, error))
            return false;
    }
    if (length > 0) {
        *size = (size_t)length;
        return true;
    }
    g_autoptr(PGresult) result = collect_sent(session, length == -1, error);
    return result != NULL;
}

bool session_copy_write(Session *session, const char *data, size_t size, GError **error)
{
    for (size_t sent = 0; sent < size; sent += WRITE_PIECE_BYTES) {
        if (PQputCopyData(session->connection, data + sent, (int)MIN(size - sent, WRITE_PIECE_BYTES)) <= 0)
            return fail_connection(session, error);
        if (size >= WRITE_PIECE_BYTES / 8 && !flush(session, error))
            return false;
    }
    return true;
}

bool session_copy_finish(Session *session, uint64_t *rows, GError **error)
{
    g_autoptr(PGresult) result = collect_sent(session, PQputCopyEnd(session->connection, NULL), error);
    if (result)
        *rows = g_ascii_strtoull(PQcmdTuples(result), NULL, 10);
    return result != NULL;
}
