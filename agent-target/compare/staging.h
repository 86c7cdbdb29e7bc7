/* Gets a repair ready, so that the transaction which makes it never waits for the link. */
#pragma once

#include "agent-target/job.h"

/*
 * Puts the rows that the differences lack into longhaul.Stage, as batches that can each be decoded alone, and notes
 * the rowids of their extra rows in the leaves.
 */
MUST_CHECK bool staging_run(Job *job, const GPtrArray *differences, GError **error);
