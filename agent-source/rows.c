#include "agent-source/rows.h"

#include "agent-source/anticipation.h"
#include "common/codec/codec.h"
#include "common/codec/sketch.h"

/* Small enough that gRPC's pings get through between two, also on a slow link. */
enum {
    PIECE_BYTES = 128 << 10
};

typedef struct {
    const LeaseCall *call;
    const WireGetRequest *request;
    bool anticipated; /* The client has yet to hear which request that is. */
    size_t fetch_count;
    uint64_t batches_left, bytes_sent;
    int64_t sent_us; /* When the last response left. */
    Batch *batch;
    Encoder *encoder;
    GString *packed;
} Get;

static bool is_at_limit(const Get *get)
{
    return get->batches_left == 0 || (get->request->byte_limit && get->bytes_sent >= get->request->byte_limit);
}

static bool send_paced(Get *get, const WireGetResponse *response, GError **error)
{
    Pace *pace = lease_pace(get->call->lease);
    int64_t made_us = g_get_monotonic_time();
    if (!pace_admit(pace, response->data.len, rpc_stop(get->call->exchange), error))
        return false;
    int64_t admitted_us = g_get_monotonic_time();
    WireGetResponse stamped = *response;
    stamped.sent_us = pace_clock_us(pace);
    stamped.anticipated = get->anticipated ? (WireGetRequest *)get->request : NULL;
    get->anticipated = false;
    if (!rpc_send(get->call->exchange, &stamped, error))
        return false;
    int64_t sent_us = g_get_monotonic_time();
    pace_account(pace,
                 (Spending){response->data.len, made_us - get->sent_us, admitted_us - made_us, sent_us - admitted_us});
    get->sent_us = sent_us;
    get->bytes_sent += response->data.len;
    lease_export(get->call->lease)->counters->sent_bytes += response->data.len;
    return lease_touch(get->call->lease, error);
}

/* `last` gets the last piece of `data`. */
static bool send_pieces(Get *get, const GString *data, WireGetResponse *last, GError **error)
{
    WireGetResponse piece = LONGHAUL__V1__GET_RESPONSE__INIT;
    piece.read = last->read;
    piece.status = GET_STATUS(PIECE);
    size_t sent = 0;
    for (; data->len - sent > PIECE_BYTES; sent += PIECE_BYTES) {
        piece.data = (ProtobufCBinaryData){PIECE_BYTES, (uint8_t *)data->str + sent};
        if (!send_paced(get, &piece, error))
            return false;
    }
    WireGetResponse end = *last;
    end.data = (ProtobufCBinaryData){data->len - sent, (uint8_t *)data->str + sent};
    return send_paced(get, &end, error);
}

static bool send_batch(Get *get, uint32_t read, bool more, GError **error)
{
    const Batch *batch = get->batch;
    bool packing = get->request->encoding == GET_ENCODING(COLUMNS) && batch->count > 0;
    encoder_set_effort(get->encoder, pace_effort(lease_pace(get->call->lease)));
    if (packing && !encoder_encode(get->encoder, batch, get->packed, error))
        return false;

    g_autoptr(WireGetResponse) response = wire_get_response_new();
    response->read = read;
    response->status = more ? GET_STATUS(MORE) : GET_STATUS(END);
    response->digest = wire_digest(digest_of_rows(batch, 0, batch->count));
    for (size_t row = packing ? batch->count - 1 : 0; row < batch->count; row++)
        WIRE_ADD(response, rowids, wire_rowid(batch->rows[row].rowid));
    get->batches_left -= batch->count > 0;
    lease_export(get->call->lease)->counters->rows += batch->count;
    return send_pieces(get, packing ? get->packed : batch->data, response, error);
}

/* Fills the batch with the rows whose fingerprints are still wanted. */
static bool pick_rows(Get *get, Scan *scan, Fingerprints *wanted, GError **error)
{
    g_autoptr(Batch) all = batch_new();
    while (scan_has_more(scan) && get->batch->count < get->fetch_count && get->batch->data->len < BATCH_FULL_BYTES) {
        batch_clear(all);
        if (!scan_next(scan, 1, all, error))
            return false;
        if (fingerprints_take(wanted, fingerprint_of_row(all, 0)))
            batch_append(get->batch, all, 0, 1);
    }
    return true;
}

/* Has the query read only the rows with the wanted fingerprints, if the lease remembers where they are. */
static bool narrow(const Get *get, ReadQuery *query, Fingerprints *wanted, GError **error)
{
    g_autoptr(GArray) spans = wanted->total ? recollection_find(lease_recollection(get->call->lease), query) : NULL;
    if (!spans)
        return true;
    g_autoptr(GArray) rowids = g_array_new(false, false, sizeof(Rowid));
    for (guint i = 0; i < spans->len; i++) {
        if (!stop_check(get->call->stop, error)
            || !roster_pick(g_array_index(spans, RosterSpan, i), wanted, rowids, error))
            return false;
    }
    query->narrowed = rowset_new();
    for (guint i = 0; i < rowids->len; i++)
        rowset_add(query->narrowed, g_array_index(rowids, Rowid, i));
    return true;
}

static bool serve_read(Get *get, uint32_t index, GError **error)
{
    const WireRead *read = get->request->reads[index];
    if (read->n_fingerprints > WIRE_MAX_FINGERPRINTS)
        return error_set(error, ERROR_MALFORMED, "a read is limited to %d fingerprints", WIRE_MAX_FINGERPRINTS);
    g_auto(Fingerprints) wanted = {0};
    for (size_t i = 0; i < read->n_fingerprints; i++)
        fingerprints_add(&wanted, read->fingerprints[i], 1);

    /* One row more than is wanted tells whether there are more. */
    bool limited = get->batches_left <= UINT16_MAX && read->n_fingerprints == 0;
    g_autoptr(ReadQuery) query =
        read_query_parse(lease_catalog(get->call->lease), read, get->request->encoding == GET_ENCODING(COPY_TEXT),
                         limited ? get->batches_left * get->fetch_count + 1 : 0, error);
    if (!query || !narrow(get, query, &wanted, error))
        return false;
    read_query_begin(query);
    g_autoptr(Scan) scan = reading_start(get->call, query, error);
    if (!scan)
        return false;
    encoder_start_table(get->encoder, (const uint32_t *)query->shape.types->data, query->shape.types->len);
    do {
        batch_clear(get->batch);
        if (!(read->n_fingerprints && !query->narrowed ? pick_rows(get, scan, &wanted, error)
                                                       : scan_next(scan, get->fetch_count, get->batch, error))
            || !send_batch(get, index, scan_has_more(scan), error))
            return false;
    } while (scan_has_more(scan) && !is_at_limit(get));
    /* Taking the row that was read ahead lets a limited COPY end, which keeps the session. */
    batch_clear(get->batch);
    return get->batches_left > 0 || scan_next(scan, 1, get->batch, error);
}

/* One table that the database cannot read must not hold up the others of the call. */
static bool report_failed_read(Get *get, uint32_t index, const GError *failure, GError **error)
{
    WireGetResponse response = LONGHAUL__V1__GET_RESPONSE__INIT;
    g_autofree char *message = g_utf8_make_valid(failure->message, -1);
    response.read = index;
    response.status = GET_STATUS(FAILED);
    response.failure = message;
    return rpc_send(get->call->exchange, &response, error);
}

static bool serve_reads(Get *get, GError **error)
{
    for (uint32_t i = 0; i < get->request->n_reads && !is_at_limit(get); i++) {
        g_autoptr(GError) failure = NULL;
        if (serve_read(get, i, &failure))
            continue;
        if (!error_is(failure, ERROR_FAILED) || !error_sqlstate(failure) || error_has_sqlstate(failure, "40"))
            return error_pass(error, &failure);
        if (!report_failed_read(get, i, failure, error))
            return false;
    }
    return true;
}

bool rows_serve_get(const LeaseCall *call, const void *request, GError **error)
{
    const WireGetRequest *wanted = request;
    g_autoptr(WireGetRequest) resolved = wanted->anticipation ? anticipation_resolve(wanted, call->lease) : NULL;
    if (wanted->anticipation && !resolved)
        return true;
    wanted = resolved ? resolved : wanted;
    if (wanted->fetch_count > BATCH_MAX_ROWS)
        return error_set(error, ERROR_MALFORMED, "the fetch count is limited to %d", BATCH_MAX_ROWS);
    if ((unsigned)wanted->encoding > GET_ENCODING(COLUMNS))
        return error_set(error, ERROR_MALFORMED, "encoding %d is unknown", (int)wanted->encoding);
    if (!reading_begin(call, wanted->n_reads, error))
        return false;

    pace_set_limit(lease_pace(call->lease), wanted->rate_limit);
    g_autoptr(Batch) batch = batch_new();
    g_autoptr(Encoder) encoder = encoder_new();
    g_autoptr(GString) packed = g_string_new(NULL);
    Get get = {.call = call,
               .request = wanted,
               .anticipated = resolved != NULL,
               .fetch_count = wanted->fetch_count ? wanted->fetch_count : WIRE_DEFAULT_FETCH_COUNT,
               .batches_left = MAX(1, wanted->batch_limit),
               .sent_us = g_get_monotonic_time(),
               .batch = batch,
               .encoder = encoder,
               .packed = packed};
    return serve_reads(&get, error);
}
