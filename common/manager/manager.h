/* Talking to systemd. Each of these does nothing where the process was not started by it. */
#pragma once

#include "common/base/error.h"

/* Sends log.h's lines to the journal, and feeds the watchdog for as long as pulse.h shows signs of life. */
void manager_attach(void);

/* Says that start-up, or a reload, is over. */
void manager_ready(void);
void manager_reloading(void);

/* Sets the line that `systemctl status` shows. */
void manager_status(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Makes `run_id` the field LONGHAUL_RUN of the journal's later entries. */
void manager_set_run(int run_id);
