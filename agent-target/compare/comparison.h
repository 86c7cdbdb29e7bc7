/* Works out many differences side by side. Each end hashes its own rows. Nothing here changes anything. */
#pragma once

#include "agent-target/compare/difference.h"
#include "agent-target/job.h"

/* Fills in what the source has for each Difference. With `remember`, it prepares to list the rows that differ. */
MUST_CHECK bool comparison_read_source(Job *job, const GPtrArray *differences, bool remember, GError **error);

/*
 * Reads the target too, at the same time as the source unless `source_is_read`, and finds each one's kind and rows.
 * Unless `exhaustive`, it does not list the rows where most of a large table differs.
 */
MUST_CHECK bool comparison_run(Job *job, const GPtrArray *differences, bool source_is_read, bool exhaustive,
                               GError **error);
