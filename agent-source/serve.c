/* The command serve: listens, reloads on SIGHUP, and shows itself to systemd and Prometheus. */
#include <string.h>

#include "agent-source/service.h"
#include "common/base/log.h"
#include "common/base/thread.h"
#include "common/manager/manager.h"
#include "common/metrics/metrics.h"

enum {
    STATUS_INTERVAL_MS = 1000,
    /* Reading the certificates warns of one that is near its end. */
    CERTIFICATE_INTERVAL_MS = 24 * 60 * 60 * 1000,
};

typedef struct {
    Service service;
    RpcServer *server;
    atomic_int_least64_t certificate_expires_at;
} Agent;

static double count_leases(Leases *leases, const Export *export)
{
    int64_t oldest_ms;
    return (double)leases_count(leases, export->name, &oldest_ms);
}

static double oldest_lease_seconds(Leases *leases, const Export *export)
{
    int64_t oldest_ms;
    leases_count(leases, export->name, &oldest_ms);
    return (double)oldest_ms / 1000;
}

static void write_metrics(void *data, Metrics *metrics)
{
    static const struct {
        const char *name, *help;
        double (*measure)(Leases *, const Export *);
        size_t counter;
    } FAMILIES[] = {
        {"longhaul_source_leases", "Snapshots that are held for targets.", count_leases},
        {"longhaul_source_oldest_lease_age_seconds", "How long the oldest of them has held back vacuum.",
         oldest_lease_seconds},
        {"longhaul_source_rows_total", "Rows sent.", .counter = offsetof(ExportCounters, rows)},
        {"longhaul_source_sent_bytes_total", "Bytes of rows sent, after compression.",
         .counter = offsetof(ExportCounters, sent_bytes)},
        {"longhaul_source_leases_lost_total", "Leases that ended without the target's asking.",
         .counter = offsetof(ExportCounters, leases_lost)},
    };
    Agent *agent = data;
    g_autoptr(GPtrArray) exports = exports_list(agent->service.exports);
    for (size_t i = 0; i < G_N_ELEMENTS(FAMILIES); i++) {
        metrics_family(metrics, FAMILIES[i].name, FAMILIES[i].measure ? METRIC_GAUGE : METRIC_COUNTER,
                       FAMILIES[i].help);
        for (size_t j = 0; j < exports->len; j++) {
            const Export *export = exports->pdata[j];
            double value = FAMILIES[i].measure
                ? FAMILIES[i].measure(agent->service.leases, export)
                : (double)G_STRUCT_MEMBER(atomic_uint_least64_t, export->counters, FAMILIES[i].counter);
            metrics_sample(metrics, value, "export", export->name, NULL);
        }
    }
    metrics_family(metrics, "longhaul_source_calls", METRIC_GAUGE, "Calls in progress.");
    metrics_sample(metrics, rpc_server_calls(agent->server), NULL);
    metrics_family(metrics, "longhaul_source_certificate_expiry_timestamp_seconds", METRIC_GAUGE,
                   "When the agent's certificate or its authority ends.");
    metrics_sample(metrics, (double)agent->certificate_expires_at, NULL);
}

static void announce(const Agent *agent)
{
    const char *address = agent->service.options->listen;
    g_autoptr(GPtrArray) exports = exports_list(agent->service.exports);
    for (size_t i = 0; i < exports->len; i++)
        log_info("serving export \"%s\" on %.*s:%d", ((const Export *)exports->pdata[i])->name,
                 (int)(strrchr(address, ':') - address), address, rpc_server_port(agent->server));
}

/* A mistake in the new files leaves the old settings in force. */
static void reload(Agent *agent)
{
    const SourceOptions *options = agent->service.options;
    g_autoptr(GError) error = NULL;
    manager_reloading();
    g_autoptr(Credentials) credentials = credentials_load(options->tls, CREDENTIALS_SOURCE, &error);
    if (credentials && exports_load(agent->service.exports, options, &error)) {
        leases_review(agent->service.leases, agent->service.exports);
        rpc_server_set_credentials(agent->server, credentials);
        agent->certificate_expires_at = credentials->expires_at;
        announce(agent);
        log_info("reloaded the exports and certificates");
    } else {
        error_wrap(&error, "could not reload, so nothing has changed");
        log_error(error);
    }
    manager_ready();
}

static void check_certificates(const Agent *agent)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Credentials) credentials = credentials_load(agent->service.options->tls, CREDENTIALS_SOURCE, &error);
    if (!credentials)
        log_error(error);
}

static void serve_until_stopped(Agent *agent)
{
    int64_t status_due_ms = 0, certificates_due_ms = now_ms() + CERTIFICATE_INTERVAL_MS;
    while (!stop_raised(NULL)) {
        rpc_server_poll(agent->server);
        if (stop_take_reload())
            reload(agent);
        if (now_ms() >= status_due_ms) {
            int64_t oldest_ms;
            manager_status("Serving on port %d. Leases: %zu. Calls: %d.", rpc_server_port(agent->server),
                           leases_count(agent->service.leases, NULL, &oldest_ms), rpc_server_calls(agent->server));
            status_due_ms = now_ms() + STATUS_INTERVAL_MS;
        }
        if (now_ms() >= certificates_due_ms) {
            check_certificates(agent);
            certificates_due_ms += CERTIFICATE_INTERVAL_MS;
        }
    }
}

static bool serve(Agent *agent, GError **error)
{
    const SourceOptions *options = agent->service.options;
    g_autoptr(Credentials) credentials = credentials_load(options->tls, CREDENTIALS_SOURCE, error);
    if (!credentials || !exports_load(agent->service.exports, options, error))
        return false;
    agent->certificate_expires_at = credentials->expires_at;
    g_autoptr(RpcServer) server = agent->server =
        rpc_server_new(options->listen, credentials, SERVICE_ROUTES, &agent->service, (int)options->max_calls, error);
    g_autoptr(MetricsServer) metrics =
        server && options->metrics ? metrics_serve(options->metrics, write_metrics, agent, error) : NULL;
    if (!server || (options->metrics && !metrics))
        return false;
    stop_take_reload();
    announce(agent);
    manager_ready();
    serve_until_stopped(agent);
    return true;
}

ExitStatus serve_command(const SourceOptions *options, GError **error)
{
    Agent agent = {{options, exports_new(subset_check), leases_new(options)}};
    bool served = serve(&agent, error);
    leases_free(agent.service.leases);
    exports_free(agent.service.exports);
    return served ? EXIT_EQUAL : error_exit_status(*error);
}
