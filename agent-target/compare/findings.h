/* A difference in words: how many rows are missing, extra and changed, with examples. */
#pragma once

#include "agent-target/compare/difference.h"
#include "agent-target/job.h"

/* Appends a paragraph for each of the differences that is one. It fetches the missing rows to learn their keys. */
MUST_CHECK bool findings_describe(Job *job, const GPtrArray *differences, GString *text, size_t *count, GError **error);
