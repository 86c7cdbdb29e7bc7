/* Progress as bars: one for the run, and one for each table that is loading. */
#pragma once

#include "agent-target/report/state.h"

/* The lines to show, at most `height` of them and none wider than `width`. */
GStrv bars_render(const ReportRun *run, size_t width, size_t height, int64_t at_ms);
