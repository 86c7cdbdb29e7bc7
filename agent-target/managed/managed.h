/* The load objects that a command asks for, and what they mean for its run. */
#pragma once

#include "agent-target/job.h"

/* Whether the options name a plan, a load configuration or a direct copy. */
static inline bool managed_is_asked(const TargetOptions *options)
{
    return options->plan || options->load_config || options->direct;
}

/* Reads them from the file or the target database. */
MUST_CHECK Loads *managed_read(const TargetOptions *options, Session *session, GError **error);

/* Gives a recorded run the command's objects in place of its own, with what those remember. Takes over `loads`. */
void managed_redefine(Run *run, Loads *loads);

/* Records the run's objects with their tables' states, and for a plan the outcome. It does nothing for other runs. */
MUST_CHECK bool managed_record(Session *session, const Run *run, const char *outcome, GError **error);
