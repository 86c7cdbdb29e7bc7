/* The target agent's metrics. */
#pragma once

#include "agent-target/link/link.h"
#include "agent-target/report/report.h"
#include "common/metrics/metrics.h"

/* So many tables have series of their own: those in trouble, then those that are loading, then the largest. */
enum {
    GAUGES_MAX_TABLES = 100
};

void gauges_write_report(Metrics *metrics, Report *report);

/* `leased_at_s` is 0 without a lease. */
void gauges_write_link(Metrics *metrics, const Link *link, int64_t leased_at_s);
