/* Lines of log.h as entries of systemd's journal. */
#pragma once

#include "common/base/log.h"

/* Whether standard error leads to the journal. A child of a service inherits JOURNAL_STREAM even if it does not. */
bool journal_is_stderr(void);

void journal_set_run(int run_id);

/* The fields of the line's entry, each as NAME=VALUE. */
GStrv journal_fields(const LogLine *line);

/* Returns whether the journal took the line. */
bool journal_write(const LogLine *line);
