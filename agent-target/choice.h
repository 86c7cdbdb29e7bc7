/* Which run a command is about. */
#pragma once

#include "agent-target/job.h"

/*
 * Sets the job's run, or leaves it NULL when the command is done. An unfinished run comes first, whatever the flags.
 * Then copy takes the ended run with the same source, patterns and plan or load configuration, or a new one. Without
 * patterns, check takes any run from that source, and sync and verify each in turn. retry takes each that is
 * incomplete.
 */
MUST_CHECK bool choice_find_run(Job *job, GError **error);

/* Says that the command is done with the run that was chosen. */
void choice_finish_run(Job *job);

/* A run for what the options ask, that neither the ledger nor the source knows yet. */
Run *choice_new_run(const TargetOptions *options);
