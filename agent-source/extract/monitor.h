/*
 * Shows an extraction's counts: live on a terminal, on SIGUSR1, in a file of the log folder, and when it ends. It
 * also copies messages to the log, and keeps the lease alive while there is work.
 */
#pragma once

#include "agent-source/extract/counts.h"

typedef struct Monitor Monitor;

/* Keeps SIGUSR1 for the monitor. Call it before any thread starts. */
void monitor_reserve_signal(void);

MUST_CHECK Monitor *monitor_start(const SourceOptions *options, GError **error);
void monitor_free(Monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_free)

/* Begins an extraction whose counts go into the log folder under `name`. `path` is NULL in a dry run. */
void monitor_begin(Monitor *monitor, const char *name, const char *path);

/* `lease` and `writing` may be NULL. They, like `name` and `path`, must last until monitor_end. */
void monitor_stage(Monitor *monitor, const char *stage, Lease *lease, const Writing *writing);

/* Prints the counts, unless `stage` is NULL: then the extraction changed nothing, and those before it stand. */
void monitor_end(Monitor *monitor, const char *stage);
