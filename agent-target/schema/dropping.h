/* --recreate: drops what a run created, so that a new one can begin. */
#pragma once

#include "agent-target/job.h"

/* Refuses if something that is not the run's depends on its tables or views. Changes nothing. */
MUST_CHECK bool dropping_check(Session *session, const Run *run, GError **error);

/* The run stays dropping until a new one supersedes it. Nothing is dropped with CASCADE, and an interrupted drop can be
 * run again. */
MUST_CHECK bool dropping_run(Job *job, GError **error);

/* The statements that it would run. */
GPtrArray *dropping_list(const Run *run);
