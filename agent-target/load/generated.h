/*
 * Generated columns cannot be loaded, so the target computes them. One that calls a user's function may come out
 * differently: the function may read a table or a setting, or have been changed since the source stored its result.
 */
#pragma once

#include "agent-target/job.h"

/* Compares such columns of the completed tables with the source's, and fails each table where they differ. */
MUST_CHECK bool generated_verify(Job *job, GError **error);

/* Those of `tables`, whose other columns are equal to the source's, where such columns are not. */
MUST_CHECK GPtrArray *generated_find_different(Job *job, const GPtrArray *tables, GError **error);
