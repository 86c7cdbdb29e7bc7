#include "tests/system/harness/database.h"

#include <libpq-fe.h>
#include <unistd.h>

#include "tests/system/harness/program.h"
#include "tests/system/harness/test.h"

static const char SESSION_OPTIONS[] = "-c statement_timeout=0 -c lock_timeout=0 -c client_min_messages=error "
                                      "-c idle_in_transaction_session_timeout=0 -c default_transaction_read_only=off";

static bool created[2];

const char *database_name(void)
{
    return text("test_%d", getpid());
}

static char *uri_of(Side side, const char *role, const char *database)
{
    return text("postgresql://%s@127.0.0.1:%d/%s", role, cluster_port(side), database);
}

static Session *connect_to(const char *uri)
{
    const char *keys[] = {"dbname", "options", "client_encoding", "application_name", NULL};
    const char *values[] = {uri, SESSION_OPTIONS, "UTF8", "system-tests", NULL};
    return PQconnectdbParams(keys, values, true);
}

static Session *require_connected(Session *session)
{
    require(PQstatus(session) == CONNECTION_OK, "could not connect: %s", PQerrorMessage(session));
    return session;
}

/* Runs `statements` and closes the session. */
static char *run_once(Session *session, const char *statements)
{
    char *value = session_sql(require_connected(session), "%s", statements);
    session_close(session);
    return value;
}

static Session *connect_to_cluster(Side side)
{
    return connect_to(uri_of(side, "postgres", "postgres"));
}

void database_create(Side side, const char *options)
{
    run_once(connect_to_cluster(side), text("CREATE DATABASE %s TEMPLATE template0 %s", database_name(), options));
    created[side] = true;
}

void database_reset(Side side)
{
    if (!created[side])
        return;
    created[side] = false;
    /* A test may end with its server down, or with a database that cannot be dropped. The runner removes those. */
    Session *session = connect_to_cluster(side);
    PQclear(PQexec(session, text("DROP DATABASE %s (FORCE)", database_name())));
    session_close(session);
}

char *database_uri_as(Side side, const char *role)
{
    if (!created[side])
        database_create(side, "");
    return uri_of(side, role, database_name());
}

char *database_uri(Side side)
{
    return database_uri_as(side, "postgres");
}

void role_create(Side side, const char *name, const char *options)
{
    run_once(connect_to_cluster(side),
             text("DO $$ BEGIN CREATE ROLE %s %s; EXCEPTION WHEN duplicate_object OR unique_violation THEN END $$",
                  name, options));
}

Session *session_open(Side side)
{
    return require_connected(connect_to(database_uri(side)));
}

void session_close(Session *session)
{
    PQfinish(session);
}

void session_send(Session *session, const char *format, ...)
{
    require(PQsendQuery(session, FORMATTED(format)), "could not send SQL: %s", PQerrorMessage(session));
}

static char *format_rows(const PGresult *result)
{
    GString *rows = g_string_new("");
    for (int row = 0; row < PQntuples(result); row++) {
        if (row > 0)
            g_string_append_c(rows, '\n');
        for (int column = 0; column < PQnfields(result); column++)
            g_string_append_printf(rows, "%s%s", column > 0 ? "|" : "", PQgetvalue(result, row, column));
    }
    return g_string_free(rows, false);
}

char *session_result(Session *session)
{
    char *value = g_strdup("");
    for (PGresult *result; (result = PQgetResult(session)); PQclear(result)) {
        ExecStatusType status = PQresultStatus(result);
        require(status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK, "the test's SQL failed: %s",
                PQresultErrorMessage(result));
        value = format_rows(result);
    }
    return value;
}

char *session_sql(Session *session, const char *format, ...)
{
    session_send(session, "%s", FORMATTED(format));
    return session_result(session);
}

void sql(Side side, const char *format, ...)
{
    run_once(session_open(side), FORMATTED(format));
}

char *sql_value(Side side, const char *format, ...)
{
    return run_once(session_open(side), FORMATTED(format));
}

long sql_number(Side side, const char *format, ...)
{
    const char *value = run_once(session_open(side), FORMATTED(format));
    if (g_str_equal(value, "t") || g_str_equal(value, "f"))
        return *value == 't';
    char *end = NULL;
    long number = strtol(value, &end, 10);
    require(*end == '\0', "\"%s\" is no whole number", value);
    return number;
}

void sql_file(Side side, const char *path)
{
    Program *psql = program_run("psql -qX -v ON_ERROR_STOP=1 -o /dev/null -f '%s/tests/system/%s' %s", PROJECT_DIR,
                                path, database_uri(side));
    require(program_wait(psql) == 0, "could not run %s", path);
}

char *database_schema(Side side)
{
    Program *dump = program_run("pg_dump --schema-only -N longhaul %s", database_uri(side));
    require(program_wait(dump) == 0, "could not dump the schema");
    /* Each dump has another random key on these lines. */
    g_autoptr(GRegex) key = g_regex_new("^\\\\(un)?restrict .*", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(key, program_out(dump), -1, 0, "", 0, NULL);
}

char *database_differences(bool rows_only)
{
    Program *same = program_run("'%s/tests/same' %s %s %s", PROJECT_DIR, database_uri(SOURCE), database_uri(TARGET),
                                rows_only ? "--rows" : "");
    char *differences = program_out(same);
    require(program_wait(same) == (*differences ? 1 : 0), "could not compare the databases");
    return differences;
}
