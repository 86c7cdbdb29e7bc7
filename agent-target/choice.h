/* Which run a command is about. */
#pragma once

#include "agent-target/job.h"

/*
 * Sets the job's run. An unfinished one comes first, whatever the flags. Then copy takes the ended one with the same
 * source and patterns, or a new one; check without patterns takes any of that source.
 * retry takes the first after `after_id` that is incomplete, or none.
 */
MUST_CHECK bool choice_find_run(Job *job, int after_id, GError **error);

/* A run for what the options ask, that neither the ledger nor the source knows yet. */
Run *choice_new_run(const TargetOptions *options);
