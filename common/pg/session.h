/*
 * A connection to PostgreSQL with every setting pinned that could change a value. One thread uses it at a time.
 * Every wait ends when its Stop is raised, which leaves the session broken.
 *
 * A lost connection fails with ERROR_DATABASE_GONE. Other errors from the server are ERROR_FAILED and carry their
 * SQLSTATE.
 */
#pragma once

#include "common/base/stop.h"
#include "common/pg/result.h"
#include "common/pg/text.h"

typedef struct Session Session;

typedef enum {
    SESSION_READING, /* It cannot write. The source agent has no other kind. */
    SESSION_WRITING,
} SessionRole;

/* `conninfo` is anything that libpq takes. `stop` may be NULL. */
MUST_CHECK Session *session_open(const char *conninfo, SessionRole role, const Stop *stop, GError **error);
void session_close(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_close)

void session_set_stop(Session *session, const Stop *stop);

/* For asking libpq about the connection, never for sending. */
PGconn *session_connection(const Session *session);

/* Runs any number of statements. */
MUST_CHECK bool session_run(Session *session, const char *sql, GError **error);
MUST_CHECK bool session_runf(Session *session, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* session_run in two halves, so that other sessions can be set to work in between. */
MUST_CHECK bool session_send(Session *session, const char *sql, GError **error);
MUST_CHECK bool session_await(Session *session, GError **error);

/* Ends the transaction in progress, if the session still has one, and with it any COPY FROM. */
void session_rollback(Session *session);

/* Text parameters for the next functions. A NULL among them is SQL's NULL. */
typedef struct {
    int count;
    const char *const *values;
    /* All three are NULL for text parameters whose types the server works out. */
    const int *lengths, *formats;
    const Oid *types;
} Parameters;

#define PARAMS(...) ((Parameters){G_N_ELEMENTS(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__}})
#define NO_PARAMS ((Parameters){0})
/* No parameters either, for SQL that the server is to refuse if it holds more than one statement. */
#define ONE_STATEMENT ((Parameters){0, (const char *[]){NULL}})

/* Runs one statement and returns its rows. Without parameters it may be several, and the last one's rows. */
MUST_CHECK PGresult *session_query(Session *session, const char *sql, Parameters parameters, GError **error);

/* The same for a statement that runs often, which is prepared once per session. */
MUST_CHECK PGresult *session_query_often(Session *session, const char *sql, Parameters parameters, GError **error);

typedef PGresult *SessionQuery(Session *session, const char *sql, Parameters parameters, GError **error);

/* session_query for a statement whose rows do not matter. */
MUST_CHECK bool session_execute(Session *session, const char *sql, Parameters parameters, GError **error);

/* Runs statements of which the last is a COPY, to or from the client. */
MUST_CHECK bool session_copy_start(Session *session, const char *sql, GError **error);

/* Gets the next row of a COPY TO, for PQfreemem. After the last, `*data` is NULL and the COPY is over. */
MUST_CHECK bool session_copy_read(Session *session, char **data, size_t *size, GError **error);

/* Sends data to a COPY FROM. If the server objects to it, only session_copy_finish says so. */
MUST_CHECK bool session_copy_write(Session *session, const char *data, size_t size, GError **error);
MUST_CHECK bool session_copy_finish(Session *session, uint64_t *rows, GError **error);
