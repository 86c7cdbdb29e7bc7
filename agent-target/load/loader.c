#include "agent-target/load/loader.h"

#include <inttypes.h>

#include "agent-target/ledger/queue.h"
#include "agent-target/load/large_objects.h"
#include "agent-target/load/writer.h"
#include "agent-target/managed/basis.h"
#include "agent-target/managed/failure.h"
#include "agent-target/pool.h"
#include "common/base/log.h"
#include "common/base/thread.h"

/* A checkpoint comes at the first of these. The time bounds what a kill makes the link carry twice. */
enum {
    CHECKPOINT_ROWS = 100000,
    CHECKPOINT_BYTES = 8 << 20,
    CHECKPOINT_MS = 200,

    MAX_LOCK_CONFLICTS = 5,
};

typedef struct {
    Job *job;
    Feed *feed;
    Builder *builder;
    Pool *pool;
    GPtrArray *spares;         /* A batch for each thread, whose memory is used from parcel to parcel. */
    bool has_spare_processors; /* One for each job, and one for its session. */

    pthread_mutex_t mutex;
    pthread_cond_t parcel_loaded;
    bool *loaded;
    size_t loaded_in_a_row; /* From the first parcel on. */

    /* Ranges that share values of a unique index can deadlock. Once they have, checkpoints take turns. */
    atomic_bool taking_turns;
    pthread_mutex_t turn;
} Load;

/* One thread's work on one parcel. */
typedef struct {
    Load *load;
    Session *session;
    Readable *readable;
    Sifter sifter;
    Range *range;
    Batch *pending; /* Rows of the range that are not committed, */
    Digest digest;  /* and their digest. */
    int64_t due_ms;
    int conflicts; /* Over locks, since the pending rows began. */
} Loader;

static void log_load(const Table *table, const GError *failure)
{
    g_autofree char *statement = table_is_large_objects(table) ? NULL : writer_describe(table);
    if (statement && table->began_us)
        log_statement(statement, table->began_us, failure);
}

static void give_up(const Load *load, Table *table, const GError *why)
{
    if (!table->given_up)
        log_load(table, why);
    failure_give_up(load->job, table, why);
}

static void end_table(Load *load, Table *table)
{
    g_autoptr(GError) why = NULL;
    if (table->state == TABLE_FAILED) {
        failure_describe_cap(load->job, table, &why);
        error_set_hint(&why, "\"longhaul-target queue\" shows why. Fix the cause or raise the cap, and copy again.");
    } else {
        builder_add_table(load->builder, table);
    }
    log_load(table, why);
    if (table->report)
        report_table_end(table->report, why ? REPORT_FAILED : REPORT_COMPLETED, why);
    if (why)
        failure_spread(load->job, table);
}

static bool begin_checkpoint(const Loader *loader, GError **error)
{
    Table *table = loader->range->table;
    return loader->sifter.ahead
        || ((!atomic_exchange(&table->lacks_basis, false) || basis_record(loader->session, table, error))
            && sifter_prepare(loader->session, table->run, error));
}

static void undo_checkpoint(Loader *loader)
{
    session_rollback(loader->session);
    loader->sifter.ahead = 0;
}

/* Where the processors are all busy, it would only add switches between the agent and the database. */
static bool writing_ahead_pays(const Load *load)
{
    return load->has_spare_processors || link_bottleneck(load->job->link) == BOTTLENECK_LINK;
}

/* Lets the database work on the pending rows while the next are fetched and decoded. */
static bool write_ahead(Loader *loader, GError **error)
{
    const Table *table = loader->range ? loader->range->table : NULL;
    if (!table || loader->pending->count == loader->sifter.ahead || loader->load->taking_turns
        || !table_is_loading(table) || table_is_large_objects(table) || !sifter_may_write_ahead(&loader->sifter, table)
        || !writing_ahead_pays(loader->load))
        return true;
    int64_t began_ms = now_ms();
    bool written = begin_checkpoint(loader, error)
        && sifter_write_ahead(&loader->sifter, loader->session, table, loader->pending, loader->pending->count, error);
    loader->due_ms += now_ms() - began_ms; /* Only waiting for rows brings a checkpoint nearer. */
    return written;
}

/* Commits pending rows from `*first` on with their bookkeeping, and moves `*first` past them. */
static bool checkpoint(Loader *loader, size_t *first, bool last_rows, GError **error)
{
    const Job *job = loader->load->job;
    Table *table = loader->range->table;
    uint64_t cap = properties_error_cap(job->properties, table->dotted);
    g_autoptr(GArray) rejects = rejects_new();
    size_t end = MIN(loader->pending->count, *first + CHECKPOINT_ROWS);

    bool written = begin_checkpoint(loader, error)
        && (table_is_large_objects(table)
                ? large_objects_write(loader->session, job->run, table, loader->pending, *first, &end, error)
                : sifter_write(&loader->sifter, loader->session, table, loader->pending, *first, &end, cap, rejects,
                               error))
        && queue_add(loader->session, loader->readable, table, loader->pending, rejects, error);
    Checkpoint made = {
        .rows = loader->pending,
        .first = *first,
        .end = end,
        .digest =
            end - *first == loader->pending->count ? loader->digest : digest_of_rows(loader->pending, *first, end),
        .cache_size = (size_t)job->properties->max_cache,
        .loaded = (int64_t)(end - *first - rejects->len),
        .queued = rejects->len,
        .ends_range = last_rows && end == loader->pending->count,
        .fails_table = table->errors > cap || (rejects->len > 0 && failure_exceeds_cap(job, table)),
    };
    bool ended;
    if (!written || !ledger_commit_checkpoint(loader->session, loader->range, &made, &ended, error)) {
        table_add_errors(table, -(int64_t)rejects->len);
        return false;
    }
    if (rejects->len > 0 && table->report)
        report_table_log(table->report, "%u rows went to ReplQueue, the first because: %s", rejects->len,
                         g_array_index(rejects, Reject, 0).error->message);
    if (ended)
        end_table(loader->load, table);
    *first = end;
    return true;
}

static bool checkpoint_in_turn(Loader *loader, size_t *first, bool last_rows, GError **error)
{
    if (!loader->load->taking_turns)
        return checkpoint(loader, first, last_rows, error);
    undo_checkpoint(loader); /* Whoever has the turn may be waiting for rows that were written ahead. */
    LOCKED(&loader->load->turn);
    return checkpoint(loader, first, last_rows, error);
}

/* Takes over the failure of a checkpoint, and succeeds if the load as a whole can go on. */
static bool recover(Loader *loader, GError **failure, GError **error)
{
    undo_checkpoint(loader);
    if (!error_is(*failure, ERROR_FAILED))
        return error_pass(error, failure);
    bool deadlock = error_has_sqlstate(*failure, "40");
    if (deadlock)
        loader->load->taking_turns = true;
    if (!(deadlock || error_has_sqlstate(*failure, "55P03")) || ++loader->conflicts > MAX_LOCK_CONFLICTS)
        give_up(loader->load, loader->range->table, *failure);
    return true;
}

static bool flush(Loader *loader, bool last_rows, GError **error)
{
    Range *range = loader->range;
    size_t first = 0;
    while (range && table_is_loading(range->table) && (first < loader->pending->count || (last_rows && !range->done))) {
        g_autoptr(GError) failure = NULL;
        if (!checkpoint_in_turn(loader, &first, last_rows, &failure) && !recover(loader, &failure, error))
            return false;
    }
    undo_checkpoint(loader); /* The table may have been given up since rows were written ahead. */
    batch_clear(loader->pending);
    loader->digest = (Digest){0};
    loader->conflicts = 0;
    return true;
}

/* Takes the rows of `*batch`, and may leave another batch in its place. */
static bool accept_rows(Loader *loader, Range *range, Batch **batch, GError **error)
{
    Batch *pending = loader->pending;
    if (range != loader->range && (!loader->range || range->table != loader->range->table))
        loader->sifter = (Sifter){0};
    loader->range = range;
    if (!range->table->began_us)
        range->table->began_us = g_get_monotonic_time();
    if (range->table->report)
        report_table_start(range->table->report);
    if ((*batch)->count == 0)
        return true;

    Rowid position = pending->count ? pending->rows[pending->count - 1].rowid
        : range->cache->len         ? g_array_index(range->cache, Rowid, range->cache->len - 1)
                                    : rowid_make(range->first_page, 0);
    if ((*batch)->rows[0].rowid <= position || ((*batch)->format == ROW_FORMAT_TEXT) != range->table->as_text)
        return error_set(error, ERROR_MALFORMED, "the source agent sent rows of %s that were not asked for",
                         range->table->label);
    if (pending->count == 0)
        loader->due_ms = now_ms() + CHECKPOINT_MS;
    if (pending->count > 0 || (*batch)->data->len < CHECKPOINT_BYTES) {
        batch_append(pending, *batch, 0, (*batch)->count);
        return true;
    }
    loader->pending = *batch;
    *batch = pending;
    return true;
}

/* A batch of marks is small, and stands for a checkpoint's worth of rows. */
static bool is_due(const Loader *loader)
{
    return loader->load->job->run->direct_db || loader->pending->count >= CHECKPOINT_ROWS
        || loader->pending->data->len >= CHECKPOINT_BYTES || now_ms() >= loader->due_ms;
}

static bool handle_delivery(Loader *loader, Delivery delivery, Batch **batch, GError **error)
{
    g_autoptr(GError) failure = delivery.failure;
    if (failure)
        give_up(loader->load, delivery.range->table, failure);
    if (delivery.range && !accept_rows(loader, delivery.range, batch, error))
        return false;
    loader->digest = digest_sum(loader->digest, delivery.digest);
    bool more_may_come = delivery.kind == DELIVERY_ROWS || delivery.kind == DELIVERY_LATE;
    if (!more_may_come || is_due(loader))
        return flush(loader, delivery.kind == DELIVERY_END, error);
    g_clear_error(&failure);
    return write_ahead(loader, &failure) || recover(loader, &failure, error);
}

static bool load_deliveries(Loader *loader, size_t parcel, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    Delivery delivery = {0};
    while (delivery.kind != DELIVERY_FINISHED) {
        int64_t timeout_ms = loader->pending->count ? loader->due_ms - now_ms() : CHECKPOINT_MS;
        if (!stop_check(pool_stop(loader->load->pool), error)
            || !feed_next(loader->load->feed, parcel, timeout_ms, batch, &delivery, error)
            || !handle_delivery(loader, delivery, &batch, error))
            return false;
    }
    return true;
}

static bool await_prerequisites(Load *load, size_t parcel, GError **error)
{
    LOCKED(&load->mutex);
    while (load->loaded_in_a_row < feed_parcel_prerequisites(load->feed, parcel)) {
        if (!stop_check(pool_stop(load->pool), error))
            return false;
        thread_wait(&load->parcel_loaded, &load->mutex, STOP_POLL_MS);
    }
    return true;
}

static bool load_parcel(void *context, void *item, Session *session, GError **error)
{
    Load *load = context;
    size_t parcel = GPOINTER_TO_SIZE(item);
    g_autoptr(Readable) readable = readable_new(load->job->options->db, pool_stop(load->pool), session);
    Loader loader = {load, session, readable, .pending = load->spares->pdata[pool_thread_index()]};
    bool loaded = await_prerequisites(load, parcel, error) && load_deliveries(&loader, parcel, error);
    batch_clear(loader.pending);
    load->spares->pdata[pool_thread_index()] = loader.pending;

    LOCKED(&load->mutex);
    load->loaded[parcel] = loaded;
    while (load->loaded_in_a_row < feed_parcel_count(load->feed) && load->loaded[load->loaded_in_a_row])
        load->loaded_in_a_row++;
    pthread_cond_broadcast(&load->parcel_loaded);
    return loaded;
}

bool loader_run(Job *job, Feed *feed, Builder *builder, GError **error)
{
    g_autofree bool *loaded = g_new0(bool, feed_parcel_count(feed));
    g_autoptr(GPtrArray) spares = g_ptr_array_new_with_free_func((GDestroyNotify)batch_free);
    while (spares->len < job->options->jobs)
        g_ptr_array_add(spares, batch_new());
    Load load = {job,
                 feed,
                 builder,
                 .spares = spares,
                 .has_spare_processors = g_get_num_processors() >= 2 * job->options->jobs,
                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                 .parcel_loaded = PTHREAD_COND_INITIALIZER,
                 .loaded = loaded,
                 .turn = PTHREAD_MUTEX_INITIALIZER};
    g_autoptr(Pool) pool = load.pool = pool_new(job->options->db, (size_t)job->options->jobs, &load);
    for (size_t parcel = 0; parcel < feed_parcel_count(feed); parcel++)
        pool_add(pool, load_parcel, GSIZE_TO_POINTER(parcel));
    return pool_wait(pool, error);
}
