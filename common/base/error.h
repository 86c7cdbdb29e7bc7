/* Errors: a GError that also carries a detail, a hint and an SQLSTATE, and whose code says what may help. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MUST_CHECK G_GNUC_WARN_UNUSED_RESULT

/* The code of every error made here. */
typedef enum {
    ERROR_FAILED,        /* Trying again at once will not help, but the cause may pass. */
    ERROR_REFUSED,       /* Usage, configuration, or a state that the user must change. Nothing was changed. */
    ERROR_MALFORMED,     /* Bytes or a request from the other agent make no sense. */
    ERROR_UNAVAILABLE,   /* The other agent cannot be reached or cannot serve now. Waiting may help. */
    ERROR_BUSY,          /* The other agent is at one of its limits. Waiting may help. */
    ERROR_DATABASE_GONE, /* This agent's database cannot be reached. Waiting may help. */
    ERROR_LEASE_LOST,    /* The snapshot is gone. A new lease helps. */
    ERROR_STOPPED,       /* A signal, or whoever wanted the work, called it off. */
} ErrorKind;

typedef enum {
    EXIT_EQUAL = 0,
    EXIT_INTERRUPTED = 1,
    EXIT_REFUSED = 2,
    EXIT_INCOMPLETE = 3,
} ExitStatus;

/*
 * A message reads `could not open "x": reason`. A detail says why and a hint says what to do, both in full
 * sentences. All three setters return false, so that a function can end with `return error_set(...)`.
 */
bool error_set(GError **error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool error_set_detail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error_set_hint(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts "what: " before the message of an error that is already set. Returns false. */
bool error_wrap(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Moves `cause` into `error`. Returns false. */
bool error_pass(GError **error, GError **cause);

/*
 * Takes over `failure`, which may be NULL, and keeps it in `cause` if it is the first. Of work done side by side,
 * what was only called off gives way to the failure that called it off.
 */
void error_keep_cause(GError **cause, GError *failure);

/* Makes a GLib error, or one of ours, into one of `kind` and frees it. Returns false. */
bool error_adopt(GError **error, ErrorKind kind, GError *cause);

/* Notes what the database said besides its message. Either may be NULL. */
void error_set_sql(GError **error, const char *sqlstate, const char *context);

bool error_is(const GError *error, ErrorKind kind);

/* Whether the SQLSTATE begins with `prefix`: a class of two characters, or all five. */
bool error_has_sqlstate(const GError *error, const char *prefix);

/* Each is NULL when it was not set. */
const char *error_detail(const GError *error);
const char *error_hint(const GError *error);
const char *error_sqlstate(const GError *error);
const char *error_context(const GError *error);

ExitStatus error_exit_status(const GError *error);
