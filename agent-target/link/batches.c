#include "agent-target/link/batches.h"

enum {
    /* gRPC buffers whatever a call has sent and the loader has not taken, so a call must not send too much. */
    CALL_BYTES = 24 << 20,
    /* Incompressible rows grow a little. */
    MAX_PACKED_BYTES = BATCH_MAX_BYTES + BATCH_MAX_BYTES / 16,
};

WireGetRequest *batches_request(const Link *link, const char *lease, uint32_t fetch_count)
{
    WireGetRequest *request = wire_get_request_new();
    request->lease = g_strdup(lease);
    request->rate_limit = link_rate_limit(link);
    request->fetch_count = fetch_count;
    request->batch_limit = UINT32_MAX;
    request->byte_limit = CALL_BYTES;
    request->encoding = GET_ENCODING(COLUMNS);
    return request;
}

bool batches_assemble(GString **pieces, WireGetResponse *response, WireGetResponse **whole, GError **error)
{
    g_autoptr(WireGetResponse) piece = response;
    bool last = piece->status != GET_STATUS(PIECE);
    *whole = NULL;
    if ((unsigned)piece->status > GET_STATUS(FAILED) || (*pieces)->len + piece->data.len > MAX_PACKED_BYTES)
        return error_set(error, ERROR_MALFORMED, "the source agent sent a response that makes no sense");
    if (!last || (*pieces)->len > 0)
        g_string_append_len(*pieces, (const char *)piece->data.data, (gssize)piece->data.len);
    if (!last)
        return true;
    if ((*pieces)->len > 0) {
        g_free(piece->data.data);
        piece->data.len = (*pieces)->len;
        piece->data.data = (uint8_t *)g_string_free(*pieces, false);
        *pieces = g_string_new(NULL);
    }
    if (piece->status == GET_STATUS(MORE) && piece->n_rowids == 0)
        return error_set(error, ERROR_MALFORMED, "the source agent sent a batch without its position");
    *whole = g_steal_pointer(&piece);
    return true;
}

bool batches_unpack(Decoder *decoder, const WireGetResponse *whole, Batch *batch, GError **error)
{
    batch_clear(batch);
    if (whole->data.len > 0 && !decoder_decode(decoder, whole->data.data, whole->data.len, batch, error))
        return false;
    bool position_holds = batch->count == 0
        ? whole->n_rowids == 0
        : whole->n_rowids == 1 && rowid_from_wire(whole->rowids[0]) == batch->rows[batch->count - 1].rowid;
    return (position_holds && digest_equal(digest_of_rows(batch, 0, batch->count), digest_from_wire(whole->digest)))
        || error_set(error, ERROR_MALFORMED, "a batch did not arrive as the source read it");
}

BatchStream batches_stream(void)
{
    return (BatchStream){g_string_new(NULL), decoder_new(), batch_new()};
}

void batches_stream_clear(BatchStream *stream)
{
    g_string_free(stream->pieces, true);
    decoder_free(stream->decoder);
    batch_free(stream->batch);
}

WireGetRequest *batches_resume(BatchStream *stream, const Source *source, uint32_t fetch_count, WireRead *read)
{
    WireGetRequest *request = batches_request(source->link, source->catalog->lease, fetch_count);
    if (stream->position)
        WIRE_ADD(read, rowid_cache, wire_rowid(stream->position));
    WIRE_ADD(request, reads, read);
    g_string_truncate(stream->pieces, 0);
    stream->read = 0;
    stream->called = true;
    return request;
}

bool batches_receive(BatchStream *stream, WireGetResponse *response, WireGetResponse **whole, GError **error)
{
    if (!batches_assemble(&stream->pieces, response, whole, error))
        return false;
    if (!*whole)
        return true;
    if ((*whole)->status == GET_STATUS(FAILED))
        return error_set(error, ERROR_FAILED, "at the source: %s", (*whole)->failure);
    if (!batches_unpack(stream->decoder, *whole, stream->batch, error))
        return false;
    const Batch *batch = stream->batch;
    if (stream->ended || (*whole)->read != stream->read
        || (batch->count > 0 && batch->rows[0].rowid <= stream->position))
        return error_set(error, ERROR_MALFORMED, "the source agent sent rows out of turn");
    stream->ended = (*whole)->status == GET_STATUS(END);
    stream->position = batch->count ? batch->rows[batch->count - 1].rowid : stream->position;
    stream->progressed = true;
    return true;
}

void batches_next_read(BatchStream *stream)
{
    stream->position = 0;
    stream->ended = false;
    stream->read++;
}

bool batches_drain(BatchStream *stream, Source *source, size_t lane, const LinkCall *call, const Stop *stop,
                   GError **error)
{
    do {
        stream->called = stream->progressed = false;
        if (!link_stream(source->link, lane, call, stop, error))
            return false;
        if (stream->called && !stream->progressed)
            return error_set(error, ERROR_MALFORMED, "the source agent sent no rows");
    } while (stream->called);
    return true;
}
