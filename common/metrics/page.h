/* Writing a whole page of metrics. */
#pragma once

#include "common/metrics/metrics.h"

/* The text that `write` makes. */
char *metrics_page(MetricsWriter *write, void *data);
