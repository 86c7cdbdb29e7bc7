/* Progress as plain lines, without their newlines. */
#pragma once

#include "agent-target/report/state.h"

/* The whole run: its stage, and how far it is. */
char *lines_progress(const ReportRun *run, int64_t at_ms);

/* Adds any errors, the rates while tables load, and the compression, each after a comma. */
void lines_append_flow(GString *line, const ReportRun *run, const Totals *totals);

/* How a table ended, without its name. */
char *lines_outcome(const ReportTable *table);

/* Whether a table's end is worth a line to the user. Thousands of small tables would drown the rest. */
bool lines_is_notable(const ReportTable *table);
