/* The part of a run that needs a lease: the schema before the rows, the rows, and the sequences. */
#pragma once

#include "agent-target/schema/builder.h"

/*
 * Carries out a plan that the ledger has, and leaves the run finishing. Tables that were given up make it fail,
 * after all others are loaded.
 */
MUST_CHECK bool transfer_run(Job *job, Builder *builder, GError **error);
