#include "agent-source/summaries.h"

#include "common/codec/sketch.h"

enum {
    CELLS_PER_RESPONSE = 8192,
    OBJECTS_PER_RESPONSE = 10000,
};

static bool send_paced(const LeaseCall *call, const void *response, GError **error)
{
    return pace_admit(lease_pace(call->lease), protobuf_c_message_get_packed_size(response), rpc_stop(call->exchange),
                      error)
        && rpc_send(call->exchange, response, error);
}

static bool send_digest(const LeaseCall *call, const WireRead *read, bool remember, GError **error)
{
    g_autoptr(ReadQuery) query = read_query_new(lease_catalog(call->lease), read, false, 0, error);
    g_autoptr(Roster) roster = query && remember ? recollection_begin(lease_recollection(call->lease), query) : NULL;
    Tallying tallying = {.roster = roster};
    if (!query || !reading_each(call, query, scan_into_tally, &tallying, error))
        return false;
    if (roster)
        recollection_keep(lease_recollection(call->lease), query, g_steal_pointer(&roster));
    g_autoptr(WireDigest) response = wire_tally(&tallying.tally);
    return send_paced(call, response, error);
}

bool summaries_serve_digests(const LeaseCall *call, const void *request, GError **error)
{
    const WireDigestRequest *wanted = request;
    if (!reading_begin(call, wanted->n_reads, error))
        return false;
    for (size_t i = 0; i < wanted->n_reads; i++) {
        if (!send_digest(call, wanted->reads[i], wanted->remember, error))
            return false;
    }
    return true;
}

static bool sketch_read(const LeaseCall *call, const WireRead *read, Sketch *sketch, GError **error)
{
    g_autoptr(ReadQuery) query = read_query_new(lease_catalog(call->lease), read, false, 0, error);
    g_autoptr(GArray) spans = query ? recollection_find(lease_recollection(call->lease), query) : NULL;
    if (!spans)
        return query && reading_each(call, query, scan_into_sketch, sketch, error);
    for (guint i = 0; i < spans->len; i++) {
        if (!stop_check(call->stop, error) || !roster_fill_sketch(g_array_index(spans, RosterSpan, i), sketch, error))
            return false;
    }
    return lease_touch(call->lease, error);
}

static bool send_sketch(const LeaseCall *call, const WireFurtherSketch *wanted, GError **error)
{
    g_autoptr(Sketch) sketch = sketch_new((SketchShape){wanted->cells, wanted->slice, wanted->slices}, error);
    if (!sketch)
        return false;
    for (size_t i = 0; i < wanted->n_reads; i++) {
        if (!sketch_read(call, wanted->reads[i], sketch, error))
            return false;
    }
    g_autoptr(WireSketchResponse) response = wire_sketch_response_new();
    response->cells.data = g_malloc_n(MIN(CELLS_PER_RESPONSE, wanted->cells), SKETCH_CELL_BYTES);
    for (size_t first = 0; first < wanted->cells; first += CELLS_PER_RESPONSE) {
        size_t end = MIN(first + CELLS_PER_RESPONSE, wanted->cells);
        sketch_pack(sketch, first, end, response->cells.data);
        response->cells.len = (end - first) * SKETCH_CELL_BYTES;
        if (!send_paced(call, response, error))
            return false;
    }
    return true;
}

bool summaries_serve_sketch(const LeaseCall *call, const void *request, GError **error)
{
    const WireSketchRequest *wanted = request;
    size_t reads = MIN(wanted->n_reads, WIRE_MAX_READS);
    for (size_t i = 0; i < wanted->n_further; i++)
        reads += MAX(wanted->further[i]->n_reads, 1);
    WireFurtherSketch first = {.n_reads = wanted->n_reads,
                               .reads = wanted->reads,
                               .cells = wanted->cells,
                               .slice = wanted->slice,
                               .slices = wanted->slices};
    bool sent = reading_begin(call, reads, error) && send_sketch(call, &first, error);
    for (size_t i = 0; sent && i < wanted->n_further; i++)
        sent = send_sketch(call, wanted->further[i], error);
    return sent;
}

bool summaries_serve_large_objects(const LeaseCall *call, const void *request, GError **error)
{
    const WireLargeObjectsRequest *wanted = request;
    const Catalog *catalog = lease_catalog(call->lease);
    if (!catalog->has_large_objects)
        return true;
    g_autoptr(GArray) hashes = reading_begin(call, 1, error)
        ? large_objects_list(call->session, catalog_large_object_access(catalog), wanted->no_owner, error)
        : NULL;
    for (guint next = 0; hashes && next < hashes->len;) {
        g_autoptr(WireLargeObjectsResponse) response = wire_large_objects_response_new();
        for (; next < hashes->len && response->n_objects < OBJECTS_PER_RESPONSE; next++) {
            WIRE_ADD(response, objects, g_array_index(hashes, LargeObjectHash, next).object);
            WIRE_ADD(response, hashes, g_array_index(hashes, LargeObjectHash, next).hash);
        }
        if (!send_paced(call, response, error))
            return false;
    }
    return hashes != NULL;
}
