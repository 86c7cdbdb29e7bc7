/* A table with computed columns is computed again when a table of its basis has changed, or is about to. */
#pragma once

#include "agent-target/job.h"

/*
 * Makes its difference vast if that is among `whole`, which sync replaces in one transaction, and otherwise marks the
 * table `restart`. The job's differences are known by now.
 */
void recomputation_plan(Job *job, GHashTable *whole);
