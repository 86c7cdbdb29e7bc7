#include "agent-target/link/feed.h"

#include "agent-target/link/batches.h"
#include "common/base/thread.h"

enum {
    BUFFER_BYTES = 32 << 20,
    BEHIND_BYTES = 2 << 20,
    ITEM_OVERHEAD_BYTES = 256,
    /* Small tables are bundled up to this size, counting a fixed cost for each. */
    PARCEL_BYTES = 4 << 20,
    MIN_PARCEL_BYTES = 256 << 10,
    TABLE_COST_BYTES = 16 << 10,
};

typedef struct {
    Range *range;
    WireGetResponse *response;
} Item;

typedef struct {
    GPtrArray *ranges;
    uint64_t size_bytes;
    size_t prerequisites;
    GQueue items;
    bool fetched, taken;
    Decoder *decoder;
} Parcel;

typedef struct {
    Feed *feed;
    size_t lane;
    pthread_t thread;

    Parcel *parcel;
    size_t next;      /* The first of its ranges that has not ended, */
    Rowid position;   /* and the newest rowid received of that, or 0. */
    size_t call_base; /* The range that the current call's reads begin with. */
    uint64_t responses;
    GString *pieces;
} Fetcher;

typedef enum {
    FEED_TENTATIVE,
    FEED_CONFIRMED,
    FEED_GIVEN_UP,
} Standing;

struct Feed {
    Source *source;
    Report *report;
    uint32_t fetch_count;
    GPtrArray *parcels;
    Fetcher *fetchers;
    size_t jobs;
    Stop stop;
    _Atomic Standing standing;

    pthread_mutex_t mutex; /* For what follows, and for the parcels' items and flags. */
    pthread_cond_t changed;
    size_t next_parcel, fetching;
    atomic_size_t buffered_bytes;
    GError *error;
};

static void item_free(void *data)
{
    Item *item = data;
    wire_free(item->response);
    g_free(item);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Item, item_free)

static void parcel_free(void *data)
{
    Parcel *parcel = data;
    g_ptr_array_unref(parcel->ranges);
    g_queue_clear_full(&parcel->items, item_free);
    g_clear_pointer(&parcel->decoder, decoder_free);
    g_free(parcel);
}

/* A table may join a parcel that holds what it waits for, since a parcel is loaded in order. */
static void bundle_table(Feed *feed, const Table *table, size_t prerequisites, uint64_t parcel_bytes)
{
    uint64_t range_bytes = table->size_bytes / table->ranges->len + TABLE_COST_BYTES;

    for (size_t i = 0; i < table->ranges->len; i++) {
        Range *range = table->ranges->pdata[i];
        if (range->done)
            continue;
        Parcel *parcel = feed->parcels->len ? feed->parcels->pdata[feed->parcels->len - 1] : NULL;
        if (!parcel || parcel->size_bytes + range_bytes > parcel_bytes
            || parcel->prerequisites < MIN(prerequisites, feed->parcels->len - 1)) {
            parcel = g_new(Parcel, 1);
            *parcel = (Parcel){.ranges = g_ptr_array_new(), .prerequisites = prerequisites};
            g_ptr_array_add(feed->parcels, parcel);
        }
        g_ptr_array_add(parcel->ranges, range);
        parcel->size_bytes += range_bytes;
    }
}

static void bundle(Feed *feed, const Run *run)
{
    g_autoptr(GPtrArray) tables = run_loading_order(run);
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < tables->len; i++)
        total_bytes += ((const Table *)tables->pdata[i])->size_bytes + TABLE_COST_BYTES;
    for (size_t i = 0, prerequisites = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i], *before = tables->pdata[i ? i - 1 : 0];
        if (table->lateness > 0 || table->level != before->level)
            prerequisites = feed->parcels->len;
        bundle_table(feed, table, prerequisites, CLAMP(total_bytes / feed->jobs, MIN_PARCEL_BYTES, PARCEL_BYTES));
    }
}

/* A call is broken off only if none of its remaining ranges is wanted. */
static bool is_wanted(const Fetcher *fetcher)
{
    const GPtrArray *ranges = fetcher->parcel->ranges;
    for (size_t i = fetcher->next; i < ranges->len; i++) {
        if (table_is_loading(((const Range *)ranges->pdata[i])->table))
            return true;
    }
    return false;
}

static void *request_rows(void *data)
{
    Fetcher *fetcher = data;
    if (!is_wanted(fetcher))
        return NULL;
    WireGetRequest *request = batches_request(fetcher->feed->source, fetcher->feed->fetch_count);
    request->tentative = fetcher->feed->standing != FEED_CONFIRMED;
    for (size_t i = fetcher->next; i < fetcher->parcel->ranges->len; i++) {
        const Range *range = fetcher->parcel->ranges->pdata[i];
        WireRead *read = range_read(range);
        /* Once rows have been delivered, the range belongs to its loader. */
        bool begun = i == fetcher->next && fetcher->position;
        if (begun)
            WIRE_ADD(read, rowid_cache, wire_rowid(fetcher->position));
        for (guint j = 0; !begun && j < range->cache->len; j++)
            WIRE_ADD(read, rowid_cache, wire_rowid(g_array_index(range->cache, Rowid, j)));
        WIRE_ADD(request, reads, read);
    }
    fetcher->call_base = fetcher->next;
    g_string_truncate(fetcher->pieces, 0);
    return request;
}

static size_t item_bytes(const Item *item)
{
    return item->response->data.len + ITEM_OVERHEAD_BYTES;
}

/* A parcel whose loader has nothing to do gets past a full buffer, or later parcels could block it for good. */
static void buffer_item(Feed *feed, Parcel *parcel, Item *item)
{
    LOCKED(&feed->mutex);
    while (feed->buffered_bytes >= BUFFER_BYTES && !(parcel->taken && parcel->items.length == 0)
           && !stop_raised(&feed->stop))
        thread_wait(&feed->changed, &feed->mutex, STOP_POLL_MS);
    feed->buffered_bytes += item_bytes(item);
    feed->source->behind = feed->buffered_bytes > BEHIND_BYTES;
    g_queue_push_tail(&parcel->items, item);
    pthread_cond_broadcast(&feed->changed);
}

static bool receive_rows(void *data, void *response, GError **error)
{
    Fetcher *fetcher = data;
    WireGetResponse *assembled;
    report_traffic(fetcher->feed->report, ((WireGetResponse *)response)->data.len, 0);
    /* Once the buffer is well filled, responses may be waiting for room in it and not for the link. */
    if (fetcher->feed->buffered_bytes < BUFFER_BYTES / 2)
        backlog_note(&fetcher->feed->source->backlog, ((WireGetResponse *)response)->sent_us, g_get_monotonic_time());
    if (!batches_assemble(&fetcher->pieces, response, &assembled, error))
        return false;
    g_autoptr(WireGetResponse) whole = assembled;
    if (!whole)
        return true;
    if (fetcher->call_base + whole->read != fetcher->next || fetcher->next >= fetcher->parcel->ranges->len)
        return error_set(error, ERROR_MALFORMED, "the source agent sent rows out of turn");

    Item *item = g_new(Item, 1);
    item->range = fetcher->parcel->ranges->pdata[fetcher->next];
    fetcher->position = whole->status == GET_STATUS(MORE) ? rowid_from_wire(whole->rowids[0]) : 0;
    fetcher->next += whole->status != GET_STATUS(MORE);
    fetcher->responses++;
    item->response = g_steal_pointer(&whole);
    buffer_item(fetcher->feed, fetcher->parcel, item);
    return !fetcher->position || is_wanted(fetcher) || error_set(error, ERROR_STOPPED, "the table was given up");
}

static bool fetch_parcel(Fetcher *fetcher, GError **error)
{
    Feed *feed = fetcher->feed;
    LinkCall call = {&RPC_GET, request_rows, receive_rows, fetcher};
    fetcher->next = 0;
    fetcher->position = 0;
    while (is_wanted(fetcher)) {
        g_autoptr(GError) failure = NULL;
        uint64_t responses = fetcher->responses;
        if (!link_stream(feed->source->link, fetcher->lane, &call, &feed->stop, &failure) && is_wanted(fetcher))
            return error_pass(error, &failure);
        if (fetcher->responses == responses && is_wanted(fetcher))
            return error_set(error, ERROR_MALFORMED, "the source agent sent no rows");
    }
    return true;
}

/* Ends the fetcher's parcel, with `failure` or without, and gives it the next. */
static bool next_parcel(Fetcher *fetcher, GError *failure)
{
    Feed *feed = fetcher->feed;
    LOCKED(&feed->mutex);
    if (fetcher->parcel)
        fetcher->parcel->fetched = true;
    if (failure)
        stop_raise(&feed->stop);
    error_keep_cause(&feed->error, failure);
    bool more = feed->next_parcel < feed->parcels->len && !stop_raised(&feed->stop);
    fetcher->parcel = more ? feed->parcels->pdata[feed->next_parcel++] : NULL;
    feed->fetching -= !more;
    pthread_cond_broadcast(&feed->changed);
    return more;
}

static void *fetch(void *data)
{
    Fetcher *fetcher = data;
    GError *failure = NULL;
    while (next_parcel(fetcher, g_steal_pointer(&failure)))
        fetch_parcel(fetcher, &failure);
    return NULL;
}

/* Settles a tentative feed, and returns how it stands. */
static Standing settle(Feed *feed, Standing standing)
{
    Standing former = FEED_TENTATIVE;
    return atomic_compare_exchange_strong(&feed->standing, &former, standing) ? standing : former;
}

static bool gives_up(void *data)
{
    Feed *feed = data;
    return settle(feed, link_is_down(feed->source->link) ? FEED_GIVEN_UP : FEED_TENTATIVE) == FEED_GIVEN_UP;
}

bool feed_confirm(Feed *feed)
{
    return settle(feed, FEED_CONFIRMED) == FEED_CONFIRMED;
}

Feed *feed_start(Source *source, const Run *run, size_t jobs, uint32_t fetch_count, Report *report)
{
    Feed *feed = g_new0(Feed, 1);
    feed->source = source;
    feed->report = report;
    feed->standing = run->id ? FEED_CONFIRMED : FEED_TENTATIVE;
    feed->stop = (Stop){.probe = gives_up, .probe_data = feed};
    feed->fetch_count = fetch_count;
    feed->jobs = feed->fetching = jobs;
    feed->parcels = g_ptr_array_new_with_free_func(parcel_free);
    feed->fetchers = g_new0(Fetcher, jobs);
    pthread_mutex_init(&feed->mutex, NULL);
    pthread_cond_init(&feed->changed, NULL);
    source->fetching = true;
    bundle(feed, run);
    for (size_t i = 0; i < jobs; i++) {
        feed->fetchers[i] = (Fetcher){.feed = feed, .lane = LINK_FIRST_JOB + i, .pieces = g_string_new(NULL)};
        feed->fetchers[i].thread = thread_start(fetch, &feed->fetchers[i]);
    }
    return feed;
}

/* Returns its failure, if it has had one. */
static GError *free_feed(Feed *feed)
{
    stop_raise(&feed->stop);
    for (size_t i = 0; i < feed->jobs; i++) {
        pthread_join(feed->fetchers[i].thread, NULL);
        g_string_free(feed->fetchers[i].pieces, true);
    }
    feed->source->fetching = feed->source->behind = false;
    GError *failure = feed->error;
    g_ptr_array_unref(feed->parcels);
    g_free(feed->fetchers);
    g_free(feed);
    return failure;
}

bool feed_finish(Feed *feed, GError **error)
{
    g_autoptr(GError) failure = free_feed(feed);
    return failure ? error_pass(error, &failure) : stop_check(NULL, error);
}

void feed_abandon(Feed *feed)
{
    g_autoptr(GError) failure = free_feed(feed);
    (void)failure;
}

size_t feed_parcel_count(const Feed *feed)
{
    return feed->parcels->len;
}

size_t feed_parcel_prerequisites(const Feed *feed, size_t parcel)
{
    return ((const Parcel *)feed->parcels->pdata[parcel])->prerequisites;
}

static Item *take_item(Feed *feed, Parcel *parcel, int64_t timeout_ms, bool *finished)
{
    int64_t deadline_ms = now_ms() + timeout_ms;
    LOCKED(&feed->mutex);
    parcel->taken = true;
    while (parcel->items.length == 0 && !parcel->fetched && feed->fetching > 0 && now_ms() < deadline_ms)
        thread_wait(&feed->changed, &feed->mutex, deadline_ms - now_ms());
    Item *item = g_queue_pop_head(&parcel->items);
    *finished = parcel->fetched || feed->fetching == 0;
    if (feed->buffered_bytes >= BUFFER_BYTES)
        pthread_cond_broadcast(&feed->changed);
    if (item)
        feed->buffered_bytes -= item_bytes(item);
    feed->source->behind = feed->buffered_bytes > BEHIND_BYTES;
    return item;
}

bool feed_next(Feed *feed, size_t parcel, int64_t timeout_ms, Batch *batch, Delivery *delivery, GError **error)
{
    Parcel *taken = feed->parcels->pdata[parcel];
    bool finished;
    g_autoptr(Item) item = take_item(feed, taken, timeout_ms, &finished);
    batch_clear(batch);
    *delivery = (Delivery){finished ? DELIVERY_FINISHED : DELIVERY_LATE};
    if (!item && finished)
        g_clear_pointer(&taken->decoder, decoder_free);
    if (!item)
        return true;

    *delivery = (Delivery){item->response->status == GET_STATUS(MORE) ? DELIVERY_ROWS : DELIVERY_END, item->range};
    if (item->response->status == GET_STATUS(FAILED)) {
        delivery->kind = DELIVERY_FAILED;
        error_set(&delivery->failure, ERROR_FAILED, "at the source: %s", item->response->failure);
        error_set_hint(&delivery->failure,
                       "Mend that at the source, or forget this run and leave the table out with --exclude.");
        return true;
    }
    if (!taken->decoder)
        taken->decoder = decoder_new();
    if (!batches_unpack(taken->decoder, item->response, batch, error))
        return false;
    delivery->digest = digest_from_wire(item->response->digest);
    report_traffic(feed->report, 0, batch->data->len);
    return true;
}
