#include "agent-target/link/set_origin.h"

#include "agent-target/link/set_origin_choice.h"
#include "agent-target/link/set_origin_rows.h"
#include "agent-target/link/source.h"
#include "common/base/log.h"
#include "common/display/figure.h"

enum {
    /* Checking a larger file takes long enough to be worth a word. */
    ANNOUNCED_BYTES = 1 << 30,
    LEASE_TIMEOUT_MS = 3600 * 1000,
};

typedef struct {
    Origin origin;
    const char *db;
    SetFile *file;
    GHashTable *tables;
    SetChoice *choice; /* By the patterns of the last Open. Only the control lane uses it. */
} SetOrigin;

typedef bool Handler(SetOrigin *origin, const SetCall *call, const void *request, GError **error);

static const WireIdentity *identity_of(const SetOrigin *origin)
{
    return setfile_manifest(origin->file)->catalog->identity;
}

static bool check_export(const SetOrigin *origin, const char *name, GError **error)
{
    if (!*name || g_str_equal(name, identity_of(origin)->export_name))
        return true;
    error_set(error, ERROR_REFUSED, "the set file holds the export \"%s\", not \"%s\"",
              identity_of(origin)->export_name, name);
    return error_set_hint(error, "Leave --export out.");
}

static bool answer_identify(SetOrigin *origin, const SetCall *call, const void *request, GError **error)
{
    return check_export(origin, ((const WireIdentifyRequest *)request)->export_name, error)
        && call->receive(call->data, wire_copy(identity_of(origin)), error);
}

static bool check_database(const SetOrigin *origin, const char *database_id, GError **error)
{
    const WireIdentity *identity = identity_of(origin);
    if (!*database_id || g_str_equal(database_id, identity->database_id))
        return true;
    error_set(error, ERROR_REFUSED, "the set file is from a different database from the one that the run began with");
    error_set_detail(error, "It holds \"%s\" with the identity %s, not %s.", identity->export_name,
                     identity->database_id, database_id);
    return error_set_hint(error,
                          "Check --from-file. To begin again from this file, run \"longhaul-target forget\" and then "
                          "copy with --truncate.");
}

static bool answer_open(SetOrigin *origin, const SetCall *call, const void *request, GError **error)
{
    const WireOpenRequest *wanted = request;
    if (!check_export(origin, wanted->export_name, error) || !check_database(origin, wanted->database_id, error))
        return false;
    g_clear_pointer(&origin->choice, set_choice_free);
    origin->choice = set_choice_new(setfile_manifest(origin->file), wanted, error);
    if (!origin->choice)
        return false;
    WireCatalog catalog = *set_choice_catalog(origin->choice);
    catalog.lease = (char *)setfile_id(origin->file);
    catalog.lease_timeout_ms = LEASE_TIMEOUT_MS;
    catalog.old_lease_fate = (char *)"it did not begin with this set file";
    return call->receive(call->data, wire_copy(&catalog), error);
}

/* There is no link, so whatever is not the target's time is the file's. */
static bool answer_renew(SetOrigin *origin, const SetCall *call, const void *request, GError **error)
{
    (void)origin;
    (void)request;
    WireRenewResponse *times = wire_renew_response_new();
    times->working_us = 1;
    return call->receive(call->data, times, error);
}

static bool answer_get_schema(SetOrigin *origin, const SetCall *call, const void *request, GError **error)
{
    return call->receive(call->data, set_choice_schema(origin->choice, ((const WireSchemaRequest *)request)->no_owner),
                         error);
}

static bool answer_close(SetOrigin *origin, const SetCall *call, const void *request, GError **error)
{
    bool abandon = ((const WireCloseRequest *)request)->abandon;
    return call->receive(call->data, abandon ? wire_close_response_new() : set_choice_closing(origin->choice), error);
}

static bool answer(Origin *base, size_t lane, const RpcMethod *method, const void *request, RpcReceiver *receive,
                   void *data, const Stop *stop, GError **error)
{
    static const struct {
        const RpcMethod *method;
        Handler *handle;
        SetRowsHandler *handle_rows;
    } ROUTES[] = {
        {&RPC_IDENTIFY, answer_identify},
        {&RPC_OPEN, answer_open},
        {&RPC_RENEW, answer_renew},
        {&RPC_GET_SCHEMA, answer_get_schema},
        {&RPC_CLOSE, answer_close},
        {&RPC_GET, .handle_rows = set_rows_get},
        {&RPC_GET_DIGESTS, .handle_rows = set_rows_get_digests},
        {&RPC_GET_SKETCH, .handle_rows = set_rows_get_sketch},
        {&RPC_LIST_LARGE_OBJECTS, .handle_rows = set_rows_list_large_objects},
    };
    (void)lane;
    SetOrigin *origin = (SetOrigin *)base;
    g_autoptr(Printer) printer = printer_new(origin->db, stop);
    SetCall call = {origin->file, origin->tables, printer, stop, receive, data};
    for (size_t i = 0; i < G_N_ELEMENTS(ROUTES); i++) {
        if (ROUTES[i].method == method)
            return ROUTES[i].handle ? ROUTES[i].handle(origin, &call, request, error)
                                    : ROUTES[i].handle_rows(&call, request, error);
    }
    return error_set(error, ERROR_FAILED, "a set file cannot answer %s", method->path);
}

static void set_origin_free(Origin *base)
{
    SetOrigin *origin = (SetOrigin *)base;
    g_clear_pointer(&origin->choice, set_choice_free);
    g_hash_table_unref(origin->tables);
    setfile_free(origin->file);
    g_free(origin);
}

static bool check_file(const SetFile *file, const char *path, GError **error)
{
    const WireManifest *manifest = setfile_manifest(file);
    WireCatalog catalog = *manifest->catalog;
    catalog.lease = (char *)setfile_id(file);
    if (!source_check_catalog(&catalog, NULL) || !source_check_schema(manifest->schema, NULL)
        || !source_check_schema(manifest->schema_without_owners, NULL))
        return error_set(error, ERROR_REFUSED, "the set file \"%s\" has a schema that makes no sense", path);
    if (setfile_size(file) > ANNOUNCED_BYTES)
        log_info("checking the %s of %s", figure_bytes(setfile_size(file)).text, path);
    return setfile_check(file, NULL, error);
}

Origin *set_origin_new(const char *path, const char *db, GError **error)
{
    g_autoptr(SetFile) file = setfile_open(path, error);
    if (!file || !check_file(file, path, error))
        return NULL;
    SetOrigin *origin = g_new(SetOrigin, 1);
    *origin = (SetOrigin){
        {answer, .free = set_origin_free, .only_lease = setfile_id(file)}, db, .tables = set_read_index_tables(file)};
    origin->file = g_steal_pointer(&file);
    return &origin->origin;
}
