/* Metrics in Prometheus's text format, served over HTTP at /metrics. */
#pragma once

#include "common/base/error.h"

typedef enum {
    METRIC_GAUGE,
    METRIC_COUNTER,
} MetricType;

/* The page that is being written. */
typedef struct Metrics Metrics;

/* Begins a family. The samples that follow belong to it. */
void metrics_family(Metrics *metrics, const char *name, MetricType type, const char *help);

/* After the value come labels' names and values in turn, and then NULL. A label's value may be any bytes. */
void metrics_sample(Metrics *metrics, double value, ...) G_GNUC_NULL_TERMINATED;

/* Called for each request, on the server's own thread. */
typedef void MetricsWriter(void *data, Metrics *metrics);

typedef struct MetricsServer MetricsServer;

/* Listens on HOST:PORT and logs where. An address that cannot be had is refused. */
MUST_CHECK MetricsServer *metrics_serve(const char *address, MetricsWriter *write, void *data, GError **error);
void metrics_server_free(MetricsServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetricsServer, metrics_server_free)
