/* Which differences must be repaired together, because foreign keys link their tables, and in what order. */
#pragma once

#include "agent-target/job.h"

/* It must clear `awaits_repair` of the tables that it is shown. */
typedef bool LinkedVisitor(Job *job, const GPtrArray *differences, GError **error);

/* Marks the tables `awaits_repair`, and shows each group to `visit`, after those that its tables come `after`. */
MUST_CHECK bool linking_visit(Job *job, const GPtrArray *differences, LinkedVisitor *visit, GError **error);
