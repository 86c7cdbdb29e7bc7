#include "agent-target/link/source.h"

#include "common/base/pulse.h"
#include "common/base/thread.h"
#include "common/pg/text.h"

enum {
    MIN_RENEWAL_MS = 50,
    MAX_RENEWAL_MS = 1000,
    /* Renewals also steer the effort, which is furthest off when rows begin to flow. */
    FIRST_STEERING_MS = 150,
    STEERING_GROWTH_PERCENT = 115,
    ABANDON_TIMEOUT_MS = 2000,
    MAX_STEPS = 10000000,
};

static bool table_is_sound(const WireTable *table)
{
    bool sound = table->name && table->n_columns <= BATCH_MAX_COLUMNS && (table->root || !table->load_through_root)
        && (unsigned)table->kind <= TABLE_KIND(LARGE_OBJECTS) && table->size_bytes <= INT64_MAX / 2;
    for (size_t i = 0; i < table->n_key; i++)
        sound = sound && table->key[i] < table->n_columns;
    return sound;
}

bool source_check_catalog(const WireCatalog *catalog, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool sound = catalog->identity && *catalog->lease;
    for (size_t i = 0; sound && i < catalog->n_tables; i++) {
        const WireTable *table = catalog->tables[i];
        sound = table_is_sound(table) && g_hash_table_add(names, sql_qualified(table->name->schema, table->name->name));
    }
    return sound || error_set(error, ERROR_MALFORMED, "the source agent sent a catalog that makes no sense");
}

bool source_check_schema(const WireSchemaResponse *schema, GError **error)
{
    bool sound = true;
    for (size_t i = 0; i < schema->n_requirements; i++)
        sound = sound && (unsigned)schema->requirements[i]->kind <= REQUIREMENT_KIND(COLLATION);
    for (size_t i = 0; i < schema->n_steps; i++) {
        const WireStep *step = schema->steps[i];
        sound = sound && step->part_of <= i && (unsigned)step->kind <= STEP_KIND(EVENT_TRIGGER);
        for (size_t j = 0; j < step->n_needs; j++)
            sound = sound && step->needs[j] < i;
        for (size_t j = 0; j < step->n_requirements; j++)
            sound = sound && step->requirements[j] < schema->n_requirements;
    }
    return sound || error_set(error, ERROR_MALFORMED, "the source agent sent a schema that makes no sense");
}

static Bottleneck find_bottleneck(const Source *source, const WireRenewRequest *request, const WireRenewResponse *times)
{
    if (!source->fetching)
        return BOTTLENECK_NONE;
    if (source->behind)
        return BOTTLENECK_TARGET;
    if (times && times->limited_us > times->sending_us + times->working_us)
        return BOTTLENECK_RATE_LIMIT;
    return times && times->working_us > times->sending_us && !request->link_bound ? BOTTLENECK_SOURCE : BOTTLENECK_LINK;
}

/* A failure is left for the calls that matter to find. */
static void *renew(void *data)
{
    Source *source = data;
    WireRenewRequest request = LONGHAUL__V1__RENEW_REQUEST__INIT;
    request.lease = source->catalog->lease;
    int64_t pause_ms = (int64_t)CLAMP(source->catalog->lease_timeout_ms / 4, MIN_RENEWAL_MS, MAX_RENEWAL_MS);
    int64_t steering_ms = FIRST_STEERING_MS;
    pulse_ignore_this_thread();
    for (int64_t asked_ms = now_ms();
         stop_sleep(&source->stop_renewing, asked_ms + MIN(pause_ms, steering_ms) - now_ms(), NULL);) {
        asked_ms = now_ms();
        steering_ms = MIN(steering_ms * STEERING_GROWTH_PERCENT / 100, pause_ms);
        request.link_bound = backlog_review(&source->backlog, g_get_monotonic_time());
        request.rate_limit = link_rate_limit(source->link);
        request.behind = source->behind;
        g_autoptr(WireRenewResponse) times =
            link_ask_once(source->link, LINK_RENEWAL, &RPC_RENEW, &request, &source->stop_renewing, NULL);
        link_set_bottleneck(source->link, find_bottleneck(source, &request, times));
    }
    link_set_bottleneck(source->link, BOTTLENECK_NONE);
    return NULL;
}

Source *source_open(Link *link, const Run *run, const char *export_name, const char *ticket, GError **error)
{
    WireOpenRequest request = LONGHAUL__V1__OPEN_REQUEST__INIT;
    if (export_name)
        request.export_name = (char *)export_name;
    request.lease = run->lease;
    request.ticket = (char *)ticket;
    request.survey = true;
    request.schema_follows = !run->read_only;
    request.database_id = run->database_id;
    g_autoptr(GPtrArray) wanted = run_wanted_tables(run);
    request.tables = (char **)wanted->pdata;
    request.n_tables = wanted->len;
    request.allow_idle_tables = run->loads && run->patterns->len == 0;
    request.excludes = (char **)run->excludes->pdata;
    request.n_excludes = run->excludes->len;
    link_warm_up(link);
    g_autoptr(WireCatalog) catalog = link_ask(link, &RPC_OPEN, &request, error);
    if (!catalog || !source_check_catalog(catalog, error))
        return NULL;

    Source *source = g_new0(Source, 1);
    source->link = link;
    source->backlog = BACKLOG_INIT;
    source->catalog = g_steal_pointer(&catalog);
    source->renewer = thread_start(renew, source);
    return source;
}

void source_free(Source *source)
{
    stop_raise(&source->stop_renewing);
    pthread_join(source->renewer, NULL);
    wire_free(source->catalog);
    g_free(source);
}

void source_note_problems(const Source *source, GPtrArray *problems)
{
    for (size_t i = 0; i < source->catalog->n_problems; i++) {
        GError *problem = NULL;
        problem_from_wire(source->catalog->problems[i], &problem);
        g_ptr_array_add(problems, problem);
    }
}

typedef struct {
    const char *lease;
    bool no_owner;
    WireSchemaResponse *schema;
} SchemaCall;

static void *request_schema(void *data)
{
    SchemaCall *call = data;
    g_clear_pointer(&call->schema, wire_free);
    WireSchemaRequest *request = wire_schema_request_new();
    request->lease = g_strdup(call->lease);
    request->no_owner = call->no_owner;
    return request;
}

static bool receive_schema(void *data, void *response, GError **error)
{
    SchemaCall *call = data;
    g_autoptr(WireSchemaResponse) part = response;
    if (!call->schema) {
        call->schema = g_steal_pointer(&part);
        return true;
    }
    WireSchemaResponse *schema = call->schema;
    if (schema->n_steps + part->n_steps > MAX_STEPS)
        return error_set(error, ERROR_MALFORMED, "the schema has more than %d steps", MAX_STEPS);
    schema->steps = g_renew(WireStep *, schema->steps, schema->n_steps + part->n_steps);
    for (size_t i = 0; i < part->n_steps; i++)
        schema->steps[schema->n_steps++] = part->steps[i];
    part->n_steps = 0;
    return true;
}

WireSchemaResponse *source_read_schema(Source *source, bool no_owner, GError **error)
{
    SchemaCall call = {source->catalog->lease, no_owner};
    bool read = link_stream(source->link, LINK_CONTROL,
                            &(LinkCall){&RPC_GET_SCHEMA, request_schema, receive_schema, &call}, NULL, error);
    g_autoptr(WireSchemaResponse) schema = call.schema;
    if (read && !schema)
        error_set(error, ERROR_MALFORMED, "the source agent sent no schema");
    return read && schema && source_check_schema(schema, error) ? g_steal_pointer(&schema) : NULL;
}

WireCloseResponse *source_close(Source *source, GError **error)
{
    WireCloseRequest request = LONGHAUL__V1__CLOSE_REQUEST__INIT;
    request.lease = source->catalog->lease;
    stop_raise(&source->stop_renewing);
    g_autoptr(WireCloseResponse) closing = link_ask(source->link, &RPC_CLOSE, &request, error);
    for (size_t i = 0; closing && i < closing->n_sequences; i++) {
        if (!closing->sequences[i]->name) {
            error_set(error, ERROR_MALFORMED, "the source agent sent a sequence without a name");
            return NULL;
        }
    }
    return g_steal_pointer(&closing);
}

static bool is_past(void *deadline_ms)
{
    return now_ms() > *(int64_t *)deadline_ms;
}

void source_abandon_lease(Link *link, const char *lease)
{
    WireCloseRequest request = LONGHAUL__V1__CLOSE_REQUEST__INIT;
    request.lease = (char *)lease;
    request.abandon = true;
    int64_t deadline_ms = now_ms() + ABANDON_TIMEOUT_MS;
    Stop stop = {.probe = is_past, .probe_data = &deadline_ms};
    wire_free(link_ask_once(link, LINK_CONTROL, &RPC_CLOSE, &request, &stop, NULL));
}
