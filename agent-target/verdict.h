/* The last words on a run: whether it is complete, and what to do if it is not. */
#pragma once

#include "agent-target/job.h"

/* Appends them to `text`, and returns whether it is. `was_over` says that the command found nothing to do. */
bool verdict_write(const Job *job, bool was_over, GString *text);

/* Appends a line for each table with computed columns, which says of those `what`. */
void verdict_list_computed(const Run *run, const char *what, GString *text);
