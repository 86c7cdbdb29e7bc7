#include "agent-target/compare/missing.h"

#include "agent-target/link/batches.h"

/* One pass over one table. */
typedef struct {
    const MissingFetch *fetch;
    Table *table;
    Fingerprints *wanted; /* NULL for every row. */
    BatchStream stream;
} Pass;

static void *request_rows(void *data)
{
    Pass *pass = data;
    if (pass->stream.ended || (pass->wanted && pass->wanted->total == 0))
        return NULL;
    WireRead *read = table_read(pass->table);
    if (pass->wanted) {
        read->fingerprints = g_new(Fingerprint, pass->wanted->total);
        read->n_fingerprints = fingerprints_list(pass->wanted, read->fingerprints, pass->wanted->total);
    }
    return batches_resume(&pass->stream, pass->fetch->source, pass->fetch->fetch_count, read);
}

static bool receive_rows(void *data, void *response, GError **error)
{
    Pass *pass = data;
    g_autoptr(WireGetResponse) whole = NULL;
    if (!batches_receive(&pass->stream, response, &whole, error))
        return false;
    const Batch *batch = pass->stream.batch;
    if (!whole || batch->count == 0)
        return true;
    for (size_t row = 0; row < batch->count; row++) {
        if ((batch->format == ROW_FORMAT_TEXT) != pass->table->as_text
            || (pass->wanted && !fingerprints_take(pass->wanted, fingerprint_of_row(batch, row))))
            return error_set(error, ERROR_MALFORMED, "the source agent sent rows of %s that were not asked for",
                             pass->table->label);
    }
    return pass->fetch->visit(pass->fetch->data, pass->table, batch, whole->data, error);
}

static bool fetch_from_each_table(const Difference *difference, const MissingFetch *fetch, Fingerprints *wanted,
                                  GError **error)
{
    bool fetched = true;
    for (size_t i = 0; fetched && i < difference->group->len; i++) {
        Pass pass = {fetch, difference->group->pdata[i], wanted, batches_stream()};
        fetched = batches_drain(&pass.stream, fetch->source, fetch->lane,
                                &(LinkCall){&RPC_GET, request_rows, receive_rows, &pass}, fetch->stop, error);
        batches_stream_clear(&pass.stream);
    }
    return fetched;
}

bool missing_fetch(Difference *difference, const MissingFetch *fetch, GError **error)
{
    if (difference->kind == DIFFERENCE_VAST)
        return fetch_from_each_table(difference, fetch, NULL, error);
    while (difference->missing.total > 0) {
        g_autofree Fingerprint *list = g_new(Fingerprint, MIN(difference->missing.total, WIRE_MAX_FINGERPRINTS));
        size_t count = fingerprints_list(&difference->missing, list, WIRE_MAX_FINGERPRINTS);
        g_auto(Fingerprints) round = {0};
        for (size_t i = 0; i < count; i++) {
            fingerprints_take(&difference->missing, list[i]);
            fingerprints_add(&round, list[i], 1);
        }
        if (!fetch_from_each_table(difference, fetch, &round, error))
            return false;
        if (round.total > 0)
            return error_set(error, ERROR_FAILED, "%s was written to at the target while it was compared",
                             difference_table(difference)->label);
    }
    return true;
}
