#include "agent-target/compare/gathering.h"

#include "agent-target/link/batches.h"
#include "agent-target/pool.h"
#include "common/base/thread.h"

enum {
    /* Each is a round trip, and with more of them the jobs end closer together. */
    ERRANDS_PER_JOB = 2,
    TABLE_COST_BYTES = 16 << 10,
};

typedef struct {
    Job *job;
    GatheredVisitor *visit;
    void *data;
    Pool *fetchers;
    GPtrArray *lists;   /* Of fingerprints, which the wants point into. */
    GPtrArray *errands; /* Arrays of the wants that one thread fetches, many to a call. */
    uint64_t errand_bytes, room_bytes;
} Gathering;

typedef struct {
    Difference *difference;
    Reach reach;
    const Fingerprint *fingerprints;
    size_t count; /* 0 for every row. */
} Want;

/* One thread's work on one errand. */
typedef struct {
    const Gathering *gathering;
    Session *session;
    const GArray *wants;
    guint next;
    BatchStream stream;
    Batch *picked;
} Fetching;

size_t gathering_threads(const Job *job)
{
    return 2 * (size_t)job->options->jobs;
}

/* Replaces `picked` with the rows that can be taken from `wanted`. */
static void pick_rows(Fingerprints *wanted, const Batch *batch, const Fingerprint *fingerprints, Batch *picked)
{
    batch_clear(picked);
    for (size_t row = 0; row < batch->count; row++) {
        if (fingerprints_take(wanted, fingerprints[row]))
            batch_append(picked, batch, row, row + 1);
    }
}

static WireRead *read_of_want(const Want *want)
{
    WireRead *read = reach_read(want->reach);
    read->fingerprints = g_memdup2(want->fingerprints, want->count * sizeof(Fingerprint));
    read->n_fingerprints = want->count;
    return read;
}

static void *request_rows(void *data)
{
    Fetching *fetching = data;
    const Job *job = fetching->gathering->job;
    if (fetching->next == fetching->wants->len)
        return NULL;
    const Want *want = &g_array_index(fetching->wants, Want, fetching->next);
    const Want *end = want + MIN(fetching->wants->len - fetching->next, WIRE_MAX_READS);
    WireGetRequest *request = batches_resume(
        &fetching->stream, job->source,
        job->properties ? (uint32_t)job->properties->fetch_count : WIRE_DEFAULT_FETCH_COUNT, read_of_want(want));
    for (size_t count = want->count; ++want < end && (count += want->count) <= WIRE_MAX_FINGERPRINTS;)
        WIRE_ADD(request, reads, read_of_want(want));
    return request;
}

/* A row that the source has several times may come from several reads, and more often than it is missing. */
static bool show_missing(Fetching *fetching, const Want *want, GError **error)
{
    const Gathering *gathering = fetching->gathering;
    Difference *difference = want->difference;
    Table *table = want->reach.first->table;
    const Batch *batch = fetching->stream.batch;
    g_autofree Fingerprint *fingerprints = want->count ? fingerprints_of_rows(batch) : NULL;
    LOCKED(&difference->mutex);
    bool asked_for = (batch->format == ROW_FORMAT_TEXT) == table->as_text;
    for (size_t row = 0; fingerprints && row < batch->count; row++)
        asked_for &= fingerprints_ever_had(&difference->missing, fingerprints[row]);
    if (!asked_for)
        return error_set(error, ERROR_MALFORMED, "the source agent sent rows of %s that were not asked for",
                         table->label);
    if (fingerprints)
        pick_rows(&difference->missing, batch, fingerprints, fetching->picked);
    Gathered gathered = {difference,         table, fingerprints ? fetching->picked : batch, true, fetching->session,
                         pool_thread_index()};
    return gathered.batch->count == 0 || gathering->visit(gathering->data, &gathered, error);
}

static bool receive_rows(void *data, void *response, GError **error)
{
    Fetching *fetching = data;
    g_autoptr(WireGetResponse) whole = NULL;
    if (!batches_receive(&fetching->stream, response, &whole, error))
        return false;
    const Batch *batch = fetching->stream.batch;
    if (whole && batch->count > 0) {
        report_traffic(fetching->gathering->job->report, whole->data.len, batch->data->len);
        if (!show_missing(fetching, &g_array_index(fetching->wants, Want, fetching->next), error))
            return false;
    }
    if (whole && fetching->stream.ended && ++fetching->next < fetching->wants->len)
        batches_next_read(&fetching->stream);
    return true;
}

static bool run_errand(void *context, void *item, Session *session, GError **error)
{
    const Gathering *gathering = context;
    g_autoptr(Batch) picked = batch_new();
    Fetching fetching = {gathering, session, item, .stream = batches_stream(), .picked = picked};
    bool fetched = batches_drain(&fetching.stream, gathering->job->source, LINK_FIRST_JOB + pool_thread_index(),
                                 &(LinkCall){&RPC_GET, request_rows, receive_rows, &fetching},
                                 pool_stop(gathering->fetchers), error);
    batches_stream_clear(&fetching.stream);
    return fetched;
}

static uint64_t cost_of(const Difference *difference)
{
    return difference_size_bytes(difference) + TABLE_COST_BYTES;
}

static void add_wants(Gathering *gathering, Difference *difference, const Fingerprint *fingerprints, size_t count)
{
    size_t shares =
        difference_count_shares(difference, count * sizeof(Fingerprint), (size_t)gathering->job->options->jobs);
    for (size_t share = 0; share < shares; share++) {
        if (gathering->room_bytes == 0) {
            g_ptr_array_add(gathering->errands, g_array_new(false, false, sizeof(Want)));
            gathering->room_bytes = gathering->errand_bytes;
        }
        gathering->room_bytes -= MIN(gathering->room_bytes, cost_of(difference) / shares);
        g_autoptr(GArray) reaches = difference_share(difference, share, shares);
        for (guint i = 0; i < reaches->len; i++) {
            Want want = {difference, g_array_index(reaches, Reach, i), fingerprints, count};
            g_array_append_val(gathering->errands->pdata[gathering->errands->len - 1], want);
        }
    }
}

static void plan_errands(Gathering *gathering, const GPtrArray *differences)
{
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        total_bytes += difference->kind == DIFFERENCE_VAST || difference->missing.total ? cost_of(difference) : 0;
    }
    gathering->errand_bytes = total_bytes / (ERRANDS_PER_JOB * (uint64_t)gathering->job->options->jobs) + 1;
    for (size_t i = 0; i < differences->len; i++) {
        Difference *difference = differences->pdata[i];
        if (difference->kind == DIFFERENCE_VAST) {
            add_wants(gathering, difference, NULL, 0);
            continue;
        }
        Fingerprint *list = g_new(Fingerprint, difference->missing.total);
        g_ptr_array_add(gathering->lists, list);
        size_t count = fingerprints_list(&difference->missing, list, difference->missing.total);
        for (size_t first = 0; first < count; first += WIRE_MAX_FINGERPRINTS)
            add_wants(gathering, difference, list + first, MIN(count - first, WIRE_MAX_FINGERPRINTS));
    }
}

typedef struct {
    const Gathering *gathering;
    const Part *part;
    Session *session;
    Batch *picked;
} Finding;

static bool show_extra(void *data, const Batch *batch, GError **error)
{
    const Finding *finding = data;
    const Gathering *gathering = finding->gathering;
    Difference *difference = finding->part->difference;
    g_autofree Fingerprint *fingerprints = fingerprints_of_rows(batch);
    LOCKED(&difference->mutex);
    pick_rows(&difference->extra, batch, fingerprints, finding->picked);
    for (size_t row = 0; row < finding->picked->count; row++)
        g_array_append_val(finding->part->leaf->extra_rowids, finding->picked->rows[row].rowid);
    Gathered gathered = {difference,       difference_table(difference),
                         finding->picked,  false,
                         finding->session, (size_t)gathering->job->options->jobs + pool_thread_index()};
    return finding->picked->count == 0 || gathering->visit(gathering->data, &gathered, error);
}

static bool has_extra(Difference *difference)
{
    LOCKED(&difference->mutex);
    return difference->extra.total > 0;
}

static bool find_extra(void *context, void *item, Session *session, GError **error)
{
    const Part *part = item;
    if (part->roster) {
        if (!difference_confirm_part(part, session, ((const Gathering *)context)->job->rosters->horizon, error))
            return false;
        LOCKED(&part->difference->mutex);
        return roster_pick(part_span(part), &part->difference->extra, part->leaf->extra_rowids, error);
    }
    g_autoptr(Batch) picked = batch_new();
    return !has_extra(part->difference)
        || difference_scan_part(part, session, show_extra, &(Finding){context, part, session, picked}, error);
}

static bool check_all_fetched(const GPtrArray *differences, GError **error)
{
    for (size_t i = 0; i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        if (difference->kind == DIFFERENCE_KNOWN && difference->missing.total > 0)
            return difference_refuse_written(difference, error);
    }
    return true;
}

bool gathering_run(Job *job, const GPtrArray *differences, GatheredVisitor *visit, void *data, GError **error)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) errands = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Gathering gathering = {job, visit, data, .lists = lists, .errands = errands};
    plan_errands(&gathering, differences);
    size_t jobs = (size_t)job->options->jobs;
    g_autoptr(Pool) fetchers = gathering.fetchers =
        (job->verifying ? pool_new_for_reading : pool_new)(job->options->db, jobs, &gathering);
    g_autoptr(Pool) finders = pool_new_for_reading(job->options->db, jobs, &gathering);
    for (size_t i = 0; i < errands->len; i++)
        pool_add(fetchers, run_errand, errands->pdata[i]);
    for (size_t i = 0; i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        for (guint j = 0; difference->kind == DIFFERENCE_KNOWN && j < difference->parts->len; j++)
            pool_add(finders, find_extra, difference->parts->pdata[j]);
    }
    return pool_wait(fetchers, error) && pool_wait(finders, error) && check_all_fetched(differences, error);
}
