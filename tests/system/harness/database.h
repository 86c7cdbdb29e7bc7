/*
 * The test's database on either side. Both have the same name. SQL is a printf format, so % is written %%, and it
 * may hold several statements, which then form one transaction. It runs as postgres, free of the timeouts and the
 * read-only default that a test may set for the agents.
 */
#pragma once

#include "tests/system/harness/cluster.h"
#include "tests/system/harness/text.h"

/* It is also the name of the export, and so the start of ReplControl.CodeID. */
const char *database_name(void);

/* The database's URI for postgres, or for another role. */
char *database_uri(Side side);
char *database_uri_as(Side side, const char *role);

/* Creates the database with options of CREATE DATABASE, such as an encoding, before anything else uses it. */
void database_create(Side side, const char *options);

/* Drops the database and ends its sessions, so that the next use finds an empty one. */
void database_reset(Side side);

/* Creates a role with options such as "LOGIN", unless another test has done so. */
void role_create(Side side, const char *name, const char *options);

/* Each call has a connection of its own. */
void sql(Side side, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The last statement's result as `psql -At` prints it: | between columns, a newline between rows, NULL empty. */
char *sql_value(Side side, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same as a number. True is 1, and false, NULL and no row are 0. */
long sql_number(Side side, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Runs a file of tests/system through psql. */
void sql_file(Side side, const char *path);

#define assert_value(side, expected, ...) assert_text(sql_value(side, __VA_ARGS__), expected)

/* A connection that stays open, to hold a transaction or a lock. session_sql returns what sql_value would. */
typedef struct pg_conn Session;
Session *session_open(Side side);
char *session_sql(Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);
void session_close(Session *session);

/* Sends SQL that is expected to block. session_result waits for its end. */
void session_send(Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *session_result(Session *session);

/* What pg_dump says of the schema, without Longhaul's own. */
char *database_schema(Side side);

/* The first differences between the two databases as tests/same finds them, or "" if there are none. */
char *database_differences(bool rows_only);

/* Checks that schema, rows, sequences and large objects are the same on both sides, or that the rows are. */
#define assert_same() assert_text(database_differences(false), "")
#define assert_same_rows() assert_text(database_differences(true), "")
