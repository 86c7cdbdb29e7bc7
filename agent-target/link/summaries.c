#include "agent-target/link/summaries.h"

#include "common/base/thread.h"
#include "common/pg/large_objects.h"

enum {
    MAX_LARGE_OBJECTS = 100000000
};

struct SketchOrder {
    Sketch *sketch;
    GArray *reaches;
};

/* Job N of `stride` asks for every stride-th item from the Nth on, and for many in each call. */
typedef struct {
    Source *source;
    LinkCall call;
    const GPtrArray *items;
    ReadMaker *make_read; /* These three are for digests, */
    Tally *tallies;
    bool remember;
    size_t lane, next, stride;
    GString *cells; /* and this is what has come of the next sketch. */
    Stop *stop;
    GError *error;
    pthread_t thread;
} Asker;

static void *ask(void *data)
{
    Asker *asker = data;
    g_autoptr(GString) cells = asker->cells = g_string_new(NULL);
    asker->call.data = asker;
    while (!asker->error && asker->next < asker->items->len) {
        size_t first = asker->next;
        if (link_stream(asker->source->link, asker->lane, &asker->call, asker->stop, &asker->error)
            && (asker->next == first || cells->len > 0))
            error_set(&asker->error, ERROR_MALFORMED, "the source agent sent less than it was asked for");
    }
    if (asker->error)
        stop_raise(asker->stop);
    return NULL;
}

static bool ask_side_by_side(Asker model, size_t jobs, GError **error)
{
    Stop stop = {0};
    g_autofree Asker *askers = g_new(Asker, jobs);
    for (size_t i = 0; i < jobs; i++) {
        askers[i] = model;
        askers[i].lane = LINK_FIRST_JOB + i;
        askers[i].next = i;
        askers[i].stride = jobs;
        askers[i].stop = &stop;
        askers[i].thread = thread_start(ask, &askers[i]);
    }
    g_autoptr(GError) cause = NULL;
    for (size_t i = 0; i < jobs; i++) {
        pthread_join(askers[i].thread, NULL);
        error_keep_cause(&cause, askers[i].error);
    }
    return !cause || error_pass(error, &cause);
}

static void *request_digests(void *data)
{
    const Asker *asker = data;
    WireDigestRequest *request = wire_digest_request_new();
    request->remember = asker->remember;
    request->lease = g_strdup(asker->source->catalog->lease);
    for (size_t i = asker->next; i < asker->items->len && request->n_reads < WIRE_MAX_READS; i += asker->stride)
        WIRE_ADD(request, reads, asker->make_read(asker->items->pdata[i]));
    if (request->n_reads == 0)
        g_clear_pointer(&request, wire_free);
    return request;
}

static bool receive_digest(void *data, void *response, GError **error)
{
    Asker *asker = data;
    g_autoptr(WireDigest) digest = response;
    if (asker->next >= asker->items->len)
        return error_set(error, ERROR_MALFORMED, "the source agent sent too many digests");
    Tally *tally = &asker->tallies[asker->next];
    *tally = (Tally){digest_from_wire(digest)};
    for (size_t i = 0; i < MIN(digest->n_tally, TALLY_BUCKETS); i++)
        tally->buckets[i] = (uint32_t)digest->tally[i];
    asker->next += asker->stride;
    return true;
}

bool summaries_read_tallies(Source *source, const GPtrArray *items, ReadMaker *make_read, size_t jobs, bool remember,
                            Tally *tallies, GError **error)
{
    return ask_side_by_side(
        (Asker){source, {&RPC_GET_DIGESTS, request_digests, receive_digest}, items, make_read, tallies, remember}, jobs,
        error);
}

WireRead *reach_read(Reach reach)
{
    WireRead *read = range_read_so_far(reach.last);
    read->first_page = reach.first->first_page;
    return read;
}

SketchOrder *sketch_order_new(Sketch *sketch, GArray *reaches)
{
    return g_memdup2(&(SketchOrder){sketch, reaches}, sizeof(SketchOrder));
}

void sketch_order_free(SketchOrder *order)
{
    g_array_unref(order->reaches);
    g_free(order);
}

static WireFurtherSketch *describe_order(const SketchOrder *order)
{
    WireFurtherSketch *wanted = wire_further_sketch_new();
    SketchShape shape = sketch_shape(order->sketch);
    wanted->cells = shape.cells;
    wanted->slice = shape.slice;
    wanted->slices = shape.slices;
    for (guint i = 0; i < order->reaches->len; i++)
        WIRE_ADD(wanted, reads, reach_read(g_array_index(order->reaches, Reach, i)));
    return wanted;
}

static void *request_sketches(void *data)
{
    Asker *asker = data;
    g_string_truncate(asker->cells, 0);
    if (asker->next >= asker->items->len)
        return NULL;
    g_autoptr(WireFurtherSketch) first = describe_order(asker->items->pdata[asker->next]);
    WireSketchRequest *request = wire_sketch_request_new();
    request->lease = g_strdup(asker->source->catalog->lease);
    request->cells = first->cells;
    request->slice = first->slice;
    request->slices = first->slices;
    for (size_t i = 0; i < first->n_reads; i++)
        WIRE_ADD(request, reads, wire_copy(first->reads[i]));
    for (size_t i = asker->next + asker->stride, reads = first->n_reads; i < asker->items->len; i += asker->stride) {
        const SketchOrder *order = asker->items->pdata[i];
        if ((reads += order->reaches->len) > WIRE_MAX_READS)
            break;
        WIRE_ADD(request, further, describe_order(order));
    }
    return request;
}

static bool receive_cells(void *data, void *response, GError **error)
{
    Asker *asker = data;
    g_autoptr(WireSketchResponse) part = response;
    const SketchOrder *order = asker->next < asker->items->len ? asker->items->pdata[asker->next] : NULL;
    size_t size = order ? (size_t)sketch_shape(order->sketch).cells * SKETCH_CELL_BYTES : 0;
    if (!order || part->cells.len > size - asker->cells->len)
        return error_set(error, ERROR_MALFORMED, "the source agent sent too large a sketch");
    g_string_append_len(asker->cells, (const char *)part->cells.data, (gssize)part->cells.len);
    if (asker->cells->len == size) {
        sketch_subtract(order->sketch, (const uint8_t *)asker->cells->str);
        g_string_truncate(asker->cells, 0);
        asker->next += asker->stride;
    }
    return true;
}

bool summaries_subtract_sketches(Source *source, const GPtrArray *orders, size_t jobs, GError **error)
{
    return ask_side_by_side((Asker){source, {&RPC_GET_SKETCH, request_sketches, receive_cells}, orders}, jobs, error);
}

typedef struct {
    const char *lease;
    bool no_owner;
    GArray *hashes;
} ListingCall;

static void *request_listing(void *data)
{
    ListingCall *call = data;
    WireLargeObjectsRequest *request = wire_large_objects_request_new();
    request->lease = g_strdup(call->lease);
    request->no_owner = call->no_owner;
    g_array_set_size(call->hashes, 0);
    return request;
}

static bool receive_listing(void *data, void *response, GError **error)
{
    GArray *hashes = ((ListingCall *)data)->hashes;
    g_autoptr(WireLargeObjectsResponse) part = response;
    bool sound = part->n_objects == part->n_hashes && hashes->len + part->n_objects <= MAX_LARGE_OBJECTS;
    for (size_t i = 0; sound && i < part->n_objects; i++) {
        LargeObjectHash entry = {part->objects[i], part->hashes[i]};
        sound = entry.object > (hashes->len ? g_array_index(hashes, LargeObjectHash, hashes->len - 1).object : 0);
        g_array_append_val(hashes, entry);
    }
    return sound
        || error_set(error, ERROR_MALFORMED, "the source agent sent a list of large objects that makes no sense");
}

GArray *summaries_read_large_objects(Source *source, bool no_owner, GError **error)
{
    g_autoptr(GArray) hashes = g_array_new(false, false, sizeof(LargeObjectHash));
    ListingCall call = {source->catalog->lease, no_owner, hashes};
    return link_stream(source->link, LINK_CONTROL,
                       &(LinkCall){&RPC_LIST_LARGE_OBJECTS, request_listing, receive_listing, &call}, NULL, error)
        ? g_steal_pointer(&hashes)
        : NULL;
}
