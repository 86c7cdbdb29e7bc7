/* The summary by table. */
#pragma once

#include "agent-target/report/state.h"

/*
 * Lists the tables with a problem, up to 60 or `max_others` of them, then the `max_others` largest of the rest, then
 * one line for the remainder, and then the totals. It ends with a newline.
 */
char *summary_render(const ReportRun *run, size_t max_others, int64_t at_ms);
