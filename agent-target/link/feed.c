#include "agent-target/link/feed.h"

#include "agent-target/link/batches.h"
#include "agent-target/link/parcel.h"
#include "agent-target/link/straggling.h"
#include "common/base/thread.h"

enum {
    BUFFER_BYTES = 32 << 20,
    BEHIND_BYTES = 2 << 20,
    OUTRUN_BYTES = 256 << 10,
};

typedef struct {
    Feed *feed;
    size_t lane;
    pthread_t thread;

    Leg *leg;
    size_t call_base; /* The range that the current call's reads begin with. */
    uint64_t responses;
    GString *pieces;
    Stride stride;
    Handover handover; /* Of its leg, once it has divided that. */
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

    pthread_mutex_t mutex; /* For what follows, and for the parcels. */
    pthread_cond_t changed;
    GQueue unfetched;     /* The legs that no fetcher has taken up. */
    size_t busy, running; /* The fetchers that have a leg, and those that have not ended. */
    size_t buffered_bytes;
    uint64_t received_bytes;
    int64_t first_item_us;
    GError *error;
};

static void *request_rows(void *data)
{
    Fetcher *fetcher = data;
    if (!leg_is_wanted(fetcher->leg))
        return NULL;
    const Source *source = fetcher->feed->source;
    WireGetRequest *request = batches_request(source->link, source->catalog->lease, fetcher->feed->fetch_count);
    request->tentative = fetcher->feed->standing != FEED_CONFIRMED;
    leg_add_reads(fetcher->leg, request);
    fetcher->call_base = fetcher->leg->next;
    fetcher->stride = (Stride){0};
    g_string_truncate(fetcher->pieces, 0);
    return request;
}

/* A leg that a loader waits for gets past a full buffer, or later legs could block it for good. */
static void buffer_item(Feed *feed, Leg *leg, Item *item)
{
    while (feed->buffered_bytes >= BUFFER_BYTES && !leg_is_awaited(leg) && !stop_raised(&feed->stop))
        thread_wait(&feed->changed, &feed->mutex, STOP_POLL_MS);
    feed->buffered_bytes += item_bytes(item);
    feed->source->behind = feed->buffered_bytes > BEHIND_BYTES;
    leg->parcel->gained_bytes += leg->parcel->taken ? (int64_t)item_bytes(item) : 0;
    g_queue_push_tail(&leg->items, item);
}

/* Shares the rest of a leg that straggles with the fetchers that have nothing left to do. */
static void consider_handing_over(Fetcher *fetcher, uint64_t bytes, bool queued)
{
    Feed *feed = fetcher->feed;
    int64_t now_us = g_get_monotonic_time();
    feed->first_item_us = feed->first_item_us ? feed->first_item_us : now_us;
    feed->received_bytes += bytes;
    uint32_t pages = leg_divisible_pages(fetcher->leg, feed->source->catalog);
    uint32_t busy = (uint32_t)feed->busy, idle = feed->unfetched.length ? 0 : (uint32_t)(feed->running - feed->busy);
    double usual_rate = (double)feed->received_bytes / (double)(now_us - feed->first_item_us + 1);
    fetcher->handover =
        stride_review(&fetcher->stride, (Arrival){now_us, bytes, queued, pages, busy, idle, usual_rate});
    if (fetcher->handover.legs)
        leg_divide(fetcher->leg, pages, fetcher->handover.legs, &feed->unfetched);
}

/* Returns whether the link has held the response up. It has not if the loader is losing ground, or room is short. */
static bool note_arrival(const Fetcher *fetcher, const WireGetResponse *response)
{
    Feed *feed = fetcher->feed;
    report_traffic(feed->report, response->data.len, 0);
    LOCKED(&feed->mutex);
    bool awaited = feed->buffered_bytes < BUFFER_BYTES / 2 && fetcher->leg->parcel->gained_bytes < OUTRUN_BYTES;
    return backlog_note(&feed->source->backlog, response->data.len, awaited ? response->sent_us : 0,
                        g_get_monotonic_time());
}

static bool receive_rows(void *data, void *response, GError **error)
{
    Fetcher *fetcher = data;
    Feed *feed = fetcher->feed;
    Leg *leg = fetcher->leg;
    WireGetResponse *assembled;
    bool queued = note_arrival(fetcher, response);
    if (!batches_assemble(&fetcher->pieces, response, &assembled, error))
        return false;
    g_autoptr(WireGetResponse) whole = assembled;
    if (!whole)
        return true;
    if (fetcher->call_base + whole->read != leg->next || leg->next >= leg->parcel->ranges->len)
        return error_set(error, ERROR_MALFORMED, "the source agent sent rows out of turn");

    uint64_t bytes = whole->data.len;
    fetcher->responses++;
    LOCKED(&feed->mutex);
    buffer_item(feed, leg, leg_advance(leg, g_steal_pointer(&whole)));
    consider_handing_over(fetcher, bytes, queued);
    pthread_cond_broadcast(&feed->changed);
    return !leg->position || leg_is_wanted(leg) || error_set(error, ERROR_STOPPED, "the rest is not wanted from here");
}

static bool fetch_leg(Fetcher *fetcher, GError **error)
{
    Feed *feed = fetcher->feed;
    LinkCall call = {&RPC_GET, request_rows, receive_rows, fetcher};
    while (leg_is_wanted(fetcher->leg)) {
        g_autoptr(GError) failure = NULL;
        uint64_t responses = fetcher->responses;
        if (!link_stream(feed->source->link, fetcher->lane, &call, &feed->stop, &failure)
            && leg_is_wanted(fetcher->leg))
            return error_pass(error, &failure);
        if (fetcher->responses == responses && leg_is_wanted(fetcher->leg))
            return error_set(error, ERROR_MALFORMED, "the source agent sent no rows");
    }
    /* Otherwise what the source has already handed to that connection would still cross the link. */
    if (fetcher->handover.legs)
        link_hang_up(feed->source->link, fetcher->lane);
    return true;
}

/* Ends the fetcher's leg, with `failure` or without, and gives it the next. A busy fetcher may yet divide its own. */
static bool next_leg(Fetcher *fetcher, GError *failure)
{
    Feed *feed = fetcher->feed;
    LOCKED(&feed->mutex);
    if (fetcher->leg) {
        fetcher->leg->state = fetcher->leg->next == fetcher->leg->parcel->ranges->len ? LEG_WHOLE : LEG_BROKEN;
        feed->busy--;
    }
    if (failure)
        stop_raise(&feed->stop);
    error_keep_cause(&feed->error, failure);
    pthread_cond_broadcast(&feed->changed);
    bool retires = fetcher->handover.legs && !fetcher->handover.rejoins;
    fetcher->handover = (Handover){0};
    while (!retires && feed->unfetched.length == 0 && feed->busy > 0 && !stop_raised(&feed->stop))
        thread_wait(&feed->changed, &feed->mutex, STOP_POLL_MS);
    fetcher->leg = retires || stop_raised(&feed->stop) ? NULL : g_queue_pop_head(&feed->unfetched);
    feed->busy += fetcher->leg != NULL;
    feed->running -= fetcher->leg == NULL;
    pthread_cond_broadcast(&feed->changed);
    return fetcher->leg != NULL;
}

static void *fetch(void *data)
{
    Fetcher *fetcher = data;
    GError *failure = NULL;
    if (!fetcher->leg)
        link_anticipate(fetcher->feed->source->link, fetcher->lane, NULL);
    do {
        if (fetcher->leg)
            fetch_leg(fetcher, &failure);
    } while (next_leg(fetcher, g_steal_pointer(&failure)));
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

void feed_anticipate(Link *link, const char *ticket, size_t jobs, uint32_t fetch_count)
{
    link_warm_up(link); /* The control lane's handshake must not come last. */
    g_autoptr(WireGetRequest) request = batches_request(link, "", fetch_count);
    request->tentative = true;
    request->anticipation = wire_anticipation_new();
    request->anticipation->ticket = g_strdup(ticket);
    request->anticipation->jobs = (uint32_t)jobs;
    for (uint32_t job = 0; job < jobs; job++) {
        request->anticipation->job = job;
        link_anticipate(link, LINK_FIRST_JOB + job, request);
    }
}

Feed *feed_start(Source *source, const Run *run, size_t jobs, uint32_t fetch_count, Report *report)
{
    Feed *feed = g_new0(Feed, 1);
    feed->source = source;
    feed->report = report;
    feed->standing = run->id ? FEED_CONFIRMED : FEED_TENTATIVE;
    feed->stop = (Stop){.probe = gives_up, .probe_data = feed};
    feed->fetch_count = fetch_count;
    feed->jobs = feed->running = jobs;
    feed->parcels = parcels_make(run, jobs);
    feed->fetchers = g_new0(Fetcher, jobs);
    pthread_mutex_init(&feed->mutex, NULL);
    pthread_cond_init(&feed->changed, NULL);
    source->fetching = true;
    for (size_t i = 0; i < feed->parcels->len; i++)
        g_queue_push_tail(&feed->unfetched, ((Parcel *)feed->parcels->pdata[i])->legs->pdata[0]);
    /* Job N begins with parcel N, as the source expects. */
    feed->busy = MIN(jobs, feed->parcels->len);
    for (size_t i = 0; i < jobs; i++)
        feed->fetchers[i] = (Fetcher){feed, LINK_FIRST_JOB + i, .leg = g_queue_pop_head(&feed->unfetched),
                                      .pieces = g_string_new(NULL)};
    for (size_t i = 0; i < jobs; i++)
        feed->fetchers[i].thread = thread_start(fetch, &feed->fetchers[i]);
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
    g_queue_clear(&feed->unfetched);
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
    for (;;) {
        size_t freed_bytes = 0;
        Item *item = parcel_take(parcel, finished, &freed_bytes);
        if (freed_bytes && feed->buffered_bytes >= BUFFER_BYTES)
            pthread_cond_broadcast(&feed->changed);
        feed->buffered_bytes -= freed_bytes;
        parcel->gained_bytes -= (int64_t)freed_bytes;
        feed->source->behind = feed->buffered_bytes > BEHIND_BYTES;
        *finished |= feed->running == 0;
        if (item || *finished || now_ms() >= deadline_ms)
            return item;
        thread_wait(&feed->changed, &feed->mutex, deadline_ms - now_ms());
    }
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

    *delivery = (Delivery){item->ends_range ? DELIVERY_END : DELIVERY_ROWS, item->range};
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
