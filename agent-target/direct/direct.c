#include "agent-target/direct/direct.h"

#include "agent-target/direct/snapshot.h"
#include "common/codec/codec.h"
#include "common/pg/columns.h"
#include "common/pg/pattern.h"

typedef struct {
    Origin origin;
    const char *conninfo;
    DirectSchemas schemas;
    DirectSnapshot *snapshot;
    Session **sessions; /* For each lane. */
    size_t lane_count;
} Direct;

typedef struct {
    Direct *direct;
    Session **session;
    RpcReceiver *receive;
    void *data;
    const Stop *stop;
} Call;

static char *parse_schema(const char *text, size_t length)
{
    g_autofree char *typed = g_strstrip(g_strndup(text, length));
    g_autoptr(Pattern) pattern = pattern_new(typed, NULL);
    return pattern && !pattern_schema(pattern) && *typed ? g_strdup(pattern_table(pattern)) : NULL;
}

bool direct_parse(const char *text, DirectSchemas *schemas, GError **error)
{
    const char *equals = text;
    for (bool quoted = false; *equals && (quoted || *equals != '='); equals++)
        quoted ^= *equals == '"';
    if (*equals) {
        schemas->from = parse_schema(text, (size_t)(equals - text));
        schemas->to = parse_schema(equals + 1, strlen(equals + 1));
    }
    if (schemas->from && schemas->to)
        return true;
    error_set(error, ERROR_REFUSED, "--direct: \"%s\" is not FROM=TO", text);
    return error_set_hint(error, "Name two schemas, such as raw=mart. Put double quotes around a name with capitals.");
}

void direct_schemas_clear(DirectSchemas *schemas)
{
    g_free(schemas->from);
    g_free(schemas->to);
}

static WireIdentity *identify(const Direct *direct)
{
    g_autofree char *from = sql_name(direct->schemas.from), *to = sql_name(direct->schemas.to);
    WireIdentity *identity = wire_identity_new();
    identity->export_name = g_strdup(direct->schemas.from);
    identity->database_id = g_strdup_printf("direct %s=%s", from, to);
    return identity;
}

static void release(Direct *direct)
{
    g_clear_pointer(&direct->snapshot, direct_snapshot_free);
    for (size_t lane = 0; lane < direct->lane_count; lane++)
        g_clear_pointer(&direct->sessions[lane], session_close);
}

/* A lease is never attached to again: whatever ended the attempt may have ended its session too. */
static WireCatalog *open_lease(Direct *direct, const WireOpenRequest *request, GError **error)
{
    g_autoptr(WireIdentity) identity = identify(direct);
    if (*request->database_id && !g_str_equal(request->database_id, identity->database_id)) {
        error_set(error, ERROR_REFUSED, "this database has an unfinished run from another source");
        error_set_hint(error, "Finish that with the command that began it, or run \"longhaul-target forget\".");
        return NULL;
    }
    release(direct);
    direct->snapshot = direct_snapshot_take(direct->conninfo, direct->schemas.from, request, error);
    if (!direct->snapshot)
        return NULL;
    direct->snapshot->catalog->identity = g_steal_pointer(&identity);
    return g_steal_pointer(&direct->snapshot->catalog);
}

/* `last` says that the read has no more. */
typedef bool BatchVisitor(void *data, const Batch *batch, bool last, GError **error);

/* A request table is passed over, since whoever asks knows its rows by their marks. */
static bool read_marks(const Call *call, const WireRead *read, BatchVisitor *visit, void *data, GError **error)
{
    const DirectSnapshot *snapshot = call->direct->snapshot;
    g_autofree char *quoted = sql_qualified(read->table->schema, read->table->name);
    const MarkedTable *table = g_hash_table_lookup(snapshot->tables, quoted);
    Rowid after = rowid_make(read->first_page, 0);
    Rowid end = rowid_make(read->end_page ? MIN(read->end_page, table->pages) : table->pages, 0);
    for (size_t i = 0; i < read->n_rowid_cache; i++)
        after = MAX(after, rowid_from_wire(read->rowid_cache[i]));
    end = read->last ? MIN(end, rowid_from_wire(read->last)) : end;
    if (!*call->session)
        *call->session = session_open(call->direct->conninfo, SESSION_READING, call->stop, error);
    if (!*call->session)
        return false;
    session_set_stop(*call->session, call->stop);

    g_autoptr(Batch) batch = batch_new();
    for (bool last = false; !last;) {
        Rowid next =
            rowid_make((uint32_t)MIN((uint64_t)rowid_page(after) + table->pages_per_batch, rowid_page(end)), 0);
        last = rowid_page(next) == rowid_page(end);
        if (!marks_read(*call->session, snapshot->lease, table, after, last ? end : next, batch, error)
            || ((last || batch->count > 0) && !visit(data, batch, last, error)))
            return false;
        after = next;
    }
    return true;
}

static bool add_to_digest(void *digest, const Batch *batch, bool last, GError **error)
{
    (void)last;
    (void)error;
    *(Digest *)digest = digest_sum(*(Digest *)digest, digest_of_rows(batch, 0, batch->count));
    return true;
}

static bool serve_digests(const Call *call, const WireDigestRequest *request, GError **error)
{
    for (size_t i = 0; i < request->n_reads; i++) {
        Digest digest = {0};
        if (!read_marks(call, request->reads[i], add_to_digest, &digest, error)
            || !call->receive(call->data, wire_digest(digest), error))
            return false;
    }
    return true;
}

typedef struct {
    const Call *call;
    Encoder *encoder;
    uint32_t read;
} Sending;

static bool send_marks(void *data, const Batch *batch, bool last, GError **error)
{
    const Sending *sending = data;
    g_autoptr(GString) packed = g_string_new(NULL);
    if (batch->count > 0 && !encoder_encode(sending->encoder, batch, packed, error))
        return false;
    WireGetResponse *response = wire_get_response_new();
    response->read = sending->read;
    response->status = last ? GET_STATUS(END) : GET_STATUS(MORE);
    response->digest = wire_digest(digest_of_rows(batch, 0, batch->count));
    response->data = (ProtobufCBinaryData){packed->len, g_memdup2(packed->str, packed->len)};
    if (batch->count > 0)
        WIRE_ADD(response, rowids, wire_rowid(batch->rows[batch->count - 1].rowid));
    return sending->call->receive(sending->call->data, response, error);
}

static bool serve_marks(const Call *call, const WireGetRequest *request, GError **error)
{
    g_autoptr(Encoder) encoder = encoder_new();
    encoder_set_effort(encoder, CODEC_MIN_EFFORT);
    for (uint32_t i = 0; i < request->n_reads; i++) {
        encoder_start_table(encoder, (const uint32_t[]){TYPE_INT8, TYPE_INT8}, 2);
        if (!read_marks(call, request->reads[i], send_marks, &(Sending){call, encoder, i}, error))
            return false;
    }
    return true;
}

static WireCloseResponse *close_lease(Direct *direct, const WireCloseRequest *request, GError **error)
{
    WireCloseResponse *closing =
        request->abandon ? wire_close_response_new() : direct_snapshot_close(direct->snapshot, error);
    release(direct);
    return closing;
}

/* The destinations exist or are made from the columns, so the schema has no steps. */
static void *answer(Direct *direct, const RpcMethod *method, const void *request, GError **error)
{
    if (method == &RPC_IDENTIFY)
        return identify(direct);
    if (method == &RPC_OPEN)
        return open_lease(direct, request, error);
    if (method == &RPC_CLOSE)
        return close_lease(direct, request, error);
    g_assert(method == &RPC_RENEW || method == &RPC_GET_SCHEMA);
    return wire_new(method->response);
}

static bool call_direct(Origin *origin, size_t lane, const RpcMethod *method, const void *request, RpcReceiver *receive,
                        void *data, const Stop *stop, GError **error)
{
    Direct *direct = (Direct *)origin;
    Call call = {direct, &direct->sessions[lane], receive, data, stop};
    if (method != &RPC_GET && method != &RPC_GET_DIGESTS) {
        void *response = answer(direct, method, request, error);
        return response && receive(data, response, error);
    }
    bool served = method == &RPC_GET ? serve_marks(&call, request, error) : serve_digests(&call, request, error);
    if (!served)
        g_clear_pointer(call.session, session_close);
    return served;
}

static void free_direct(Origin *origin)
{
    Direct *direct = (Direct *)origin;
    release(direct);
    direct_schemas_clear(&direct->schemas);
    g_free(direct->sessions);
    g_free(direct);
}

Origin *direct_new(const TargetOptions *options, size_t lane_count, GError **error)
{
    Direct *direct = g_new(Direct, 1);
    *direct = (Direct){{call_direct, NULL, free_direct},
                       options->db,
                       .sessions = g_new0(Session *, lane_count),
                       .lane_count = lane_count};
    if (options->from_file)
        error_set(error, ERROR_REFUSED, "--direct and --from-file cannot be combined");
    else if (direct_parse(options->direct, &direct->schemas, error))
        return &direct->origin;
    free_direct(&direct->origin);
    return NULL;
}
