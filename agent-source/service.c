#include "agent-source/service.h"

#include "agent-source/rows.h"
#include "agent-source/schema/schema.h"
#include "agent-source/summaries.h"
#include "common/base/log.h"
#include "health.pb-c.h"

static bool serve_identify(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    const Service *service = context;
    const WireIdentifyRequest *wanted = request;
    g_autoptr(Export) export = exports_open(service->exports, wanted->export_name, rpc_client(exchange), error);
    g_autoptr(WireIdentity) identity = NULL;
    g_autoptr(Session) session = export ? export_connect(export, rpc_stop(exchange), &identity, error) : NULL;
    return session && rpc_send(exchange, identity, error);
}

/* A reload may have taken the export from the client since it got the lease. */
static Lease *find_lease(const Service *service, const RpcExchange *exchange, const char *id, GError **error)
{
    g_autoptr(Lease) lease = leases_find(service->leases, id, error);
    if (lease)
        leases_review_one(lease, service->exports);
    return lease && exports_admit(service->exports, lease_export(lease), rpc_client(exchange), error)
        ? g_steal_pointer(&lease)
        : NULL;
}

static bool send_catalog(const Service *service, RpcExchange *exchange, Lease *lease, WireIdentity *identity,
                         const GError *old_lease_fate, GError **error)
{
    WireCatalog catalog = *lease_catalog(lease)->description;
    catalog.identity = identity;
    catalog.lease = (char *)lease_id(lease);
    catalog.lease_timeout_ms = (uint64_t)service->options->lease_timeout_ms;
    if (old_lease_fate)
        catalog.old_lease_fate = old_lease_fate->message;
    return rpc_send(exchange, &catalog, error);
}

/* PostgreSQL's message on a mistake may quote the file, which may hold a mask's key. */
static bool choose_rows(Lease *lease, const Stop *stop, GError **error)
{
    SubsetRules *rules = lease_export(lease)->subset;
    g_autoptr(GError) failure = NULL;
    if (!rules || lease_snapshot(lease)->problems->len > 0)
        return true;
    if (lease_choose(lease, rules, stop, &failure)) {
        log_info("lease %.8s has chosen its rows, after %.1f s", lease_id(lease), (double)lease_age_ms(lease) / 1000);
        return true;
    }
    lease_end(lease, "its rows could not be chosen");
    if (error_is(failure, ERROR_STOPPED))
        return error_pass(error, &failure);
    log_error(failure);
    error_set(error, error_is(failure, ERROR_LEASE_LOST) ? ERROR_BUSY : (ErrorKind)failure->code, "%s",
              failure->message);
    return error_set_hint(error, "The export's subset is kept at the source, whose agent's log says more.");
}

static bool serve_open(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    Service *service = context;
    const WireOpenRequest *wanted = request;
    g_autoptr(WireIdentity) identity = NULL;
    g_autoptr(Export) export = exports_open(service->exports, wanted->export_name, rpc_client(exchange), error);
    g_autoptr(Session) session = export ? export_connect(export, rpc_stop(exchange), &identity, error) : NULL;
    if (!session)
        return false;
    if (*wanted->database_id && !g_str_equal(wanted->database_id, identity->database_id)) {
        error_set(error, ERROR_REFUSED, "this is a different database from the one that the run began with");
        error_set_detail(error, "The agent serves \"%s\" with the identity %s, not %s.", identity->export_name,
                         identity->database_id, wanted->database_id);
        return error_set_hint(error,
                              "Check --from, and the source agent's --db. To begin again from this source, run "
                              "\"longhaul-target forget\" and then copy with --truncate.");
    }

    g_autoptr(GError) fate = NULL;
    g_autoptr(Lease) old = *wanted->lease ? find_lease(service, exchange, wanted->lease, &fate) : NULL;
    if (old && g_str_equal(lease_export(old)->name, export->name) && lease_probe(old, &fate))
        return send_catalog(service, exchange, old, identity, NULL, error);

    g_autoptr(Lease) lease = leases_take(service->leases, export, g_steal_pointer(&session), wanted, error);
    if (!lease) {
        log_warning("no lease for %s: %s", rpc_peer(exchange), (*error)->message);
        return false;
    }
    log_info("lease %.8s on \"%s\" taken for \"%s\" at %s; tables: %u", lease_id(lease), export->name,
             rpc_client(exchange), rpc_peer(exchange), g_hash_table_size(lease_catalog(lease)->by_oid));
    if (!choose_rows(lease, rpc_stop(exchange), error))
        return false;
    /* A reload may have come while the lease was being taken. */
    leases_review_one(lease, service->exports);
    if (!lease_touch(lease, error))
        return error_adopt(error, ERROR_BUSY, g_steal_pointer(error));
    leases_announce(service->leases, lease, wanted->ticket);
    if (send_catalog(service, exchange, lease, identity, fate, error))
        return true;
    lease_end(lease, "the target went away before it heard of it");
    return false;
}

static bool serve_renew(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    const Service *service = context;
    const WireRenewRequest *wanted = request;
    g_autoptr(Lease) lease = find_lease(service, exchange, wanted->lease, error);
    g_autoptr(WireRenewResponse) response = wire_renew_response_new();
    if (!lease || !lease_touch(lease, error))
        return false;
    pace_set_limit(lease_pace(lease), wanted->rate_limit);
    pace_review(lease_pace(lease), wanted, g_get_monotonic_time(), response);
    return rpc_send(exchange, response, error);
}

static bool run_on_lease(RpcExchange *exchange, Lease *lease, LeaseHandler *handle, const void *request, GError **error)
{
    return lease_call_run((LeaseCall){exchange, lease, .stop = rpc_stop(exchange)}, handle, request, error);
}

/* For calls that do not show that the target will come back for its lease. */
static bool serve_unmarked(const Service *service, RpcExchange *exchange, const char *lease_name, LeaseHandler *handle,
                           const void *request, GError **error)
{
    g_autoptr(Lease) lease = find_lease(service, exchange, lease_name, error);
    return lease && run_on_lease(exchange, lease, handle, request, error);
}

static bool serve_get_schema(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    return serve_unmarked(context, exchange, ((const WireSchemaRequest *)request)->lease, schema_serve, request, error);
}

static bool serve_reading(const Service *service, RpcExchange *exchange, const char *lease_name, LeaseHandler *handle,
                          const void *request, GError **error)
{
    g_autoptr(Lease) lease = find_lease(service, exchange, lease_name, error);
    if (lease)
        lease_mark_used(lease);
    return lease && run_on_lease(exchange, lease, handle, request, error);
}

static bool serve_get(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    const WireGetRequest *wanted = request;
    if (wanted->anticipation) {
        g_autofree char *id =
            leases_await(((Service *)context)->leases, wanted->anticipation->ticket, rpc_stop(exchange));
        return !id || serve_unmarked(context, exchange, id, rows_serve_get, request, error);
    }
    return (wanted->tentative ? serve_unmarked : serve_reading)(context, exchange, wanted->lease, rows_serve_get,
                                                                request, error);
}

static bool serve_get_digests(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    return serve_reading(context, exchange, ((const WireDigestRequest *)request)->lease, summaries_serve_digests,
                         request, error);
}

static bool serve_get_sketch(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    return serve_reading(context, exchange, ((const WireSketchRequest *)request)->lease, summaries_serve_sketch,
                         request, error);
}

static bool serve_list_large_objects(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    return serve_reading(context, exchange, ((const WireLargeObjectsRequest *)request)->lease,
                         summaries_serve_large_objects, request, error);
}

static bool serve_close(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    const Service *service = context;
    const WireCloseRequest *wanted = request;
    g_autoptr(Lease) lease = find_lease(service, exchange, wanted->lease, error);
    if (!lease)
        return false;
    if (wanted->abandon) {
        lease_end(lease, "the target gave it up");
        g_autoptr(WireCloseResponse) nothing = wire_close_response_new();
        return rpc_send(exchange, nothing, error);
    }
    if (!lease_answer(lease) && !run_on_lease(exchange, lease, lease_call_confirm, request, error))
        return false;
    lease_end(lease, "the target closed it");
    return rpc_send(exchange, lease_answer(lease), error);
}

static bool serve_health_check(void *context, RpcExchange *exchange, const void *request, GError **error)
{
    (void)request;
    g_autoptr(GPtrArray) exports = exports_list(((const Service *)context)->exports);
    bool serving = false;
    for (size_t i = 0; !serving && i < exports->len; i++) {
        g_autoptr(WireIdentity) identity = NULL;
        g_autoptr(Session) session = export_connect(exports->pdata[i], rpc_stop(exchange), &identity, NULL);
        serving = session != NULL;
    }
    Grpc__Health__V1__HealthCheckResponse response = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    response.status = serving ? GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING
                              : GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__NOT_SERVING;
    return rpc_send(exchange, &response, error);
}

const RpcRoute SERVICE_ROUTES[] = {
    {&RPC_IDENTIFY, serve_identify},
    {&RPC_OPEN, serve_open},
    {&RPC_RENEW, serve_renew},
    {&RPC_GET_SCHEMA, serve_get_schema},
    {&RPC_GET, serve_get},
    {&RPC_GET_DIGESTS, serve_get_digests},
    {&RPC_GET_SKETCH, serve_get_sketch},
    {&RPC_LIST_LARGE_OBJECTS, serve_list_large_objects},
    {&RPC_CLOSE, serve_close},
    {&RPC_HEALTH_CHECK, serve_health_check},
    {0},
};
