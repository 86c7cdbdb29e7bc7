/*
 * Shows a running job to the outside: in longhaul.Progress for the command status, as metrics, and to systemd. It
 * also picks up a rate limit that the command limit has set. None of this ever holds up or fails the job.
 */
#pragma once

#include "agent-target/link/link.h"
#include "agent-target/report/report.h"

typedef struct Watch Watch;

/* Fails only if the metrics' address cannot be had. All three arguments must outlive the watch. */
MUST_CHECK Watch *watch_start(const TargetOptions *options, Report *report, Link *link, GError **error);

/* Records the final figures, and returns without waiting for a tick. */
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

/* Says which run of the ledger the job is working on. Until then nothing is written to the database. */
void watch_run(Watch *watch, int run_id);
