/* The log folder: longhaul.log for the run, and a file for each table. Only their owner can read them. */
#pragma once

#include "common/base/error.h"

/* systemd's log directory for the unit, or else one under $XDG_STATE_HOME. */
char *log_files_default_folder(void);

/* Makes the folder if need be, and refuses one where the run's log cannot be written. */
MUST_CHECK bool log_files_prepare(const char *folder, GError **error);

/*
 * Adds each line of `text`, after the time in UTC, to the log of `table`, or to the run's if that is NULL. No file
 * stays open, so there may be any number of them, and they may be rotated at any time.
 */
MUST_CHECK bool log_files_append(const char *folder, const char *table, const char *text, GError **error);

/* The name of a table's log, or of the run's for NULL. No two tables share one. */
char *log_files_name(const char *table);

/* A table's name, or any other, made safe for the beginning of a file's. */
char *log_files_stem(const char *table);
