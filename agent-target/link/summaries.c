#include "agent-target/link/summaries.h"

#include "common/base/thread.h"
#include "common/pg/large_objects.h"

enum {
    MAX_LARGE_OBJECTS = 100000000
};

/* Job N of `stride` takes every stride-th item from the Nth on. */
typedef struct {
    Source *source;
    const GPtrArray *items;
    ReadMaker *make_read;
    Tally *tallies;
    size_t lane, next, stride;
    Stop *stop;
    GError *error;
    pthread_t thread;
} DigestJob;

static void *request_digests(void *data)
{
    const DigestJob *job = data;
    WireDigestRequest *request = wire_digest_request_new();
    request->lease = g_strdup(job->source->catalog->lease);
    for (size_t i = job->next; i < job->items->len && request->n_reads < WIRE_MAX_READS; i += job->stride)
        WIRE_ADD(request, reads, job->make_read(job->items->pdata[i]));
    if (request->n_reads == 0)
        g_clear_pointer(&request, wire_free);
    return request;
}

static bool receive_digest(void *data, void *response, GError **error)
{
    DigestJob *job = data;
    g_autoptr(WireDigest) digest = response;
    if (job->next >= job->items->len)
        return error_set(error, ERROR_MALFORMED, "the source agent sent too many digests");
    Tally *tally = &job->tallies[job->next];
    *tally = (Tally){digest_from_wire(digest)};
    for (size_t i = 0; i < MIN(digest->n_tally, TALLY_BUCKETS); i++)
        tally->buckets[i] = (uint32_t)digest->tally[i];
    job->next += job->stride;
    return true;
}

static void *run_digest_job(void *data)
{
    DigestJob *job = data;
    LinkCall call = {&RPC_GET_DIGESTS, request_digests, receive_digest, job};
    while (!job->error && job->next < job->items->len) {
        size_t first = job->next;
        if (link_stream(job->source->link, job->lane, &call, job->stop, &job->error) && job->next == first)
            error_set(&job->error, ERROR_MALFORMED, "the source agent sent no digests");
    }
    if (job->error)
        stop_raise(job->stop);
    return NULL;
}

bool summaries_read_tallies(Source *source, const GPtrArray *items, ReadMaker *make_read, size_t jobs, Tally *tallies,
                            GError **error)
{
    Stop stop = {0};
    g_autofree DigestJob *all = g_new(DigestJob, jobs);
    for (size_t i = 0; i < jobs; i++) {
        all[i] = (DigestJob){source, items, make_read, tallies, LINK_FIRST_JOB + i, i, jobs, &stop};
        all[i].thread = thread_start(run_digest_job, &all[i]);
    }
    g_autoptr(GError) cause = NULL;
    for (size_t i = 0; i < jobs; i++) {
        pthread_join(all[i].thread, NULL);
        error_keep_cause(&cause, all[i].error);
    }
    return !cause || error_pass(error, &cause);
}

typedef struct {
    const char *lease;
    const GPtrArray *ranges;
    SketchShape shape;
    GString *packed;
} SketchCall;

static void *request_sketch(void *data)
{
    SketchCall *call = data;
    WireSketchRequest *request = wire_sketch_request_new();
    request->lease = g_strdup(call->lease);
    request->cells = call->shape.cells;
    request->slice = call->shape.slice;
    request->slices = call->shape.slices;
    for (size_t i = 0; i < call->ranges->len; i++) {
        const Range *range = call->ranges->pdata[i], *before = i ? call->ranges->pdata[i - 1] : NULL;
        WireRead *read = range_read_so_far(range);
        /* Neighbours become one read, so that the request stays small however large the table is. */
        if (before && before->table == range->table && before->done && before->end_page == range->first_page) {
            read->first_page = request->reads[request->n_reads - 1]->first_page;
            wire_free(request->reads[request->n_reads - 1]);
            request->reads[request->n_reads - 1] = read;
        } else {
            WIRE_ADD(request, reads, read);
        }
    }
    g_string_truncate(call->packed, 0);
    return request;
}

static bool receive_sketch(void *data, void *response, GError **error)
{
    SketchCall *call = data;
    g_autoptr(WireSketchResponse) part = response;
    g_string_append_len(call->packed, (const char *)part->cells.data, (gssize)part->cells.len);
    return call->packed->len <= (size_t)call->shape.cells * SKETCH_CELL_BYTES
        || error_set(error, ERROR_MALFORMED, "the source agent sent too large a sketch");
}

GString *summaries_read_sketch(Source *source, size_t lane, const GPtrArray *ranges, SketchShape shape,
                               const Stop *stop, GError **error)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    SketchCall call = {source->catalog->lease, ranges, shape, packed};
    bool read = link_stream(source->link, lane, &(LinkCall){&RPC_GET_SKETCH, request_sketch, receive_sketch, &call},
                            stop, error)
        && (packed->len == (size_t)shape.cells * SKETCH_CELL_BYTES
            || error_set(error, ERROR_MALFORMED, "the source agent sent too small a sketch"));
    return read ? g_steal_pointer(&packed) : NULL;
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
