/*
 * Lines for people, on standard error. Any thread may call these. Control characters and broken UTF-8 in a
 * message are escaped, so that a name can neither forge a line nor drive the terminal.
 */
#pragma once

#include "common/base/error.h"

void log_info(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints "error: message", then the detail and the hint. Only those two may span lines, which are indented. */
void log_error(const GError *error);

/*
 * For a log file alone: a statement that a stage has run, the time since `began_us` on g_get_monotonic_time's clock,
 * and `failure`, which is NULL if it succeeded.
 */
void log_statement(const char *statement, int64_t began_us, const GError *failure);

/* What log_error prints, without the last newline. */
char *log_format_error(const GError *error);

/* The same without the detail, which is where the database quotes rows. */
char *log_format_error_briefly(const GError *error);

/* `text` as valid UTF-8 on one line. */
char *log_printable(const char *text);

typedef enum {
    LEVEL_INFO,
    LEVEL_WARNING,
    LEVEL_ERROR,
    LEVEL_STATEMENT, /* Only a sink gets these. */
} LogLevel;

/* A finished message. Its texts are printable, and lack the last newline. */
typedef struct {
    LogLevel level;
    const char *text;
    const char *without_rows; /* For the journal, which more people may read, if `text` may quote rows. Else NULL. */
    const char *table;        /* What it is about, or NULL. */
} LogLine;

/*
 * Sends each message to `sink` instead, or back to log_write when it is NULL. The sink is called from one thread at
 * a time, and of this header may call only log_write.
 */
typedef void LogSink(void *data, const LogLine *line);
void log_redirect(LogSink *sink, void *data);

/* Writes a line to standard error, or to the journal that has taken its place. */
void log_write(const LogLine *line);

/* Puts the journal in standard error's place, before any thread logs. It returns whether it took the line. */
typedef bool LogJournal(const LogLine *line);
void log_set_journal(LogJournal *journal);
