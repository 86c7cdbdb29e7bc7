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

/* What log_error prints, without the last newline. */
char *log_format_error(const GError *error);

/* `text` as valid UTF-8 on one line. */
char *log_printable(const char *text);

/*
 * Sends each message to `sink` instead, or back to standard error when it is NULL. The sink gets finished text
 * without the last newline, from one thread at a time, and must not log.
 */
typedef void LogSink(void *data, const char *text);
void log_redirect(LogSink *sink, void *data);
