#include "agent-target/link/set_origin_rows.h"

#include "common/pg/large_objects.h"
#include "common/setfile/packer.h"

typedef struct {
    const SetCall *call;
    const WireGetRequest *request;
    uint32_t read; /* The index of the one that is being served. */
    uint64_t bytes_sent;
    Packer *packer;
} Get;

static bool send_response(const Get *get, WireGetResponse *response, GError **error)
{
    response->read = get->read;
    return get->call->receive(get->call->data, response, error) && stop_check(get->call->stop, error);
}

static bool send_packed(void *data, const StoredBatch *batch, GError **error)
{
    Get *get = data;
    WireGetResponse *response = wire_get_response_new();
    response->data = (ProtobufCBinaryData){batch->packed.size, g_memdup2(batch->packed.bytes, batch->packed.size)};
    response->digest = wire_digest(batch->digest);
    WIRE_ADD(response, rowids, wire_rowid(batch->last));
    get->bytes_sent += batch->packed.size;
    return send_response(get, response, error);
}

static bool pack_and_send(void *data, const Batch *batch, GError **error)
{
    StoredBatch packed;
    return packer_pack(((Get *)data)->packer, batch, &packed, error) && send_packed(data, &packed, error);
}

static bool send_chunk(Get *get, SetRead *read, const WireChunk *chunk, GError **error)
{
    if (set_read_takes_whole(read, chunk))
        return setfile_each_packed(get->call->file, chunk, send_packed, get, error);
    g_autoptr(Packer) packer = get->packer =
        packer_new((WireColumn **)read->columns->pdata, read->columns->len, CODEC_MIN_EFFORT);
    return set_read_chunk(read, chunk, pack_and_send, get, error);
}

static bool is_at_limit(const Get *get)
{
    return get->request->byte_limit && get->bytes_sent >= get->request->byte_limit;
}

static bool serve_read(Get *get, GError **error)
{
    g_autoptr(SetRead) read = set_read_new(get->call, get->request->reads[get->read], error);
    if (!read)
        return false;
    for (size_t i = read->first_chunk; i < read->end_chunk; i++) {
        if (is_at_limit(get))
            return true;
        if (!send_chunk(get, read, read->table->chunks[i], error))
            return false;
    }
    WireGetResponse *end = wire_get_response_new();
    end->status = GET_STATUS(END);
    return send_response(get, end, error);
}

bool set_rows_get(const SetCall *call, const void *request, GError **error)
{
    for (Get get = {call, request}; get.read < get.request->n_reads && !is_at_limit(&get); get.read++) {
        if (!serve_read(&get, error))
            return false;
    }
    return true;
}

bool set_rows_get_digests(const SetCall *call, const void *request, GError **error)
{
    const WireDigestRequest *wanted = request;
    for (size_t i = 0; i < wanted->n_reads; i++) {
        Tallying tallying = {0};
        if (!set_read_each(call, wanted->reads[i], scan_into_tally, &tallying, error)
            || !call->receive(call->data, wire_tally(&tallying.tally), error))
            return false;
    }
    return true;
}

bool set_rows_get_sketch(const SetCall *call, const void *request, GError **error)
{
    const WireSketchRequest *wanted = request;
    g_autoptr(Sketch) sketch = sketch_new((SketchShape){wanted->cells, wanted->slice, wanted->slices}, error);
    if (!sketch)
        return false;
    for (size_t i = 0; i < wanted->n_reads; i++) {
        if (!set_read_each(call, wanted->reads[i], scan_into_sketch, sketch, error))
            return false;
    }
    WireSketchResponse *response = wire_sketch_response_new();
    response->cells.len = (size_t)wanted->cells * SKETCH_CELL_BYTES;
    response->cells.data = g_malloc(response->cells.len);
    sketch_pack(sketch, 0, wanted->cells, response->cells.data);
    return call->receive(call->data, response, error);
}

bool set_rows_list_large_objects(const SetCall *call, const void *request, GError **error)
{
    g_autoptr(WireRead) read = wire_read_new();
    read->table = wire_name("pg_catalog", "pg_largeobject");
    g_autoptr(GArray) hashes = g_array_new(false, false, sizeof(LargeObjectHash));
    LargeObjectListing listing = {hashes, ((const WireLargeObjectsRequest *)request)->no_owner};
    if (!set_read_each(call, read, large_objects_into_listing, &listing, error))
        return false;
    WireLargeObjectsResponse *response = wire_large_objects_response_new();
    for (guint i = 0; i < hashes->len; i++) {
        WIRE_ADD(response, objects, g_array_index(hashes, LargeObjectHash, i).object);
        WIRE_ADD(response, hashes, g_array_index(hashes, LargeObjectHash, i).hash);
    }
    return call->receive(call->data, response, error);
}
