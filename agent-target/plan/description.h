/* --dry-run: a plan in words. */
#pragma once

#include "agent-target/plan/plan.h"

/* Appends the tables in the order of loading, with their sizes, and every step that would remove or disable something.
 */
MUST_CHECK bool description_write(const Job *job, Plan plan, GString *text, GError **error);
