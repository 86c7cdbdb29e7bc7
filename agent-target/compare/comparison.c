#include "agent-target/compare/comparison.h"

#include "agent-target/pool.h"
#include "agent-target/sql.h"
#include "common/base/thread.h"

enum {
    /* Rows that are listed as differing, over all tables. Each takes about 30 bytes. */
    MAX_LISTED_ROWS = 4000000,
    /* Below this, listing the rows is cheap however many of them differ. */
    FEW_ROWS = 1000,
    /* Each further try doubles the sketch, and reads the table again at both ends. */
    MAX_SKETCH_TRIES = 3,
};

typedef struct {
    Job *job;
    bool exhaustive;
    Pool *pool;
    pthread_mutex_t mutex;
    GPtrArray *parts;
    uint64_t listed_rows;
} Comparison;

typedef struct {
    Difference *difference;
    const Leaf *leaf;
    uint32_t first_page, end_page;
} Part;

static WireRead *read_of_range(const void *range)
{
    return range_read_so_far(range);
}

bool comparison_read_source(Job *job, const GPtrArray *differences, GError **error)
{
    g_autoptr(GPtrArray) ranges = g_ptr_array_new();
    for (size_t i = 0; i < differences->len; i++)
        g_ptr_array_extend(ranges, ((Difference *)differences->pdata[i])->ranges, NULL, NULL);
    g_autofree Tally *tallies = g_new(Tally, ranges->len);
    if (!summaries_read_tallies(job->source, ranges, read_of_range, (size_t)job->options->jobs, tallies, error))
        return false;
    for (size_t i = 0, next = 0; i < differences->len; i++) {
        Difference *difference = differences->pdata[i];
        for (size_t j = 0; j < difference->ranges->len; j++, next++) {
            difference->source_digests[j] = tallies[next].digest;
            tally_merge(&difference->source, &tallies[next]);
        }
    }
    return true;
}

static bool tally_part(void *context, void *item, Session *session, GError **error)
{
    Comparison *comparison = context;
    const Part *part = item;
    Tally tally = {0};
    g_autoptr(GError) failure = NULL;
    if (!difference_scan_leaf(part->difference, session, part->leaf, part->first_page, part->end_page, scan_into_tally,
                              &tally, &failure)
        && !error_has_sqlstate(failure, "22")) {
        error_wrap(&failure, "could not read %s", part->leaf->name);
        return error_pass(error, &failure);
    }
    LOCKED(&comparison->mutex);
    part->difference->target_unreadable |= failure != NULL;
    tally_merge(&part->difference->target, &tally);
    return true;
}

static bool tally_target(void *context, void *item, Session *session, GError **error)
{
    Comparison *comparison = context;
    Difference *difference = item;
    g_autoptr(PGresult) leaves =
        session_query_often(session, SQL_LEAVES, PARAMS(difference_table(difference)->destination), error);
    LOCKED(&comparison->mutex);
    FOR_ROWS(row, leaves) {
        Leaf *leaf = g_new(Leaf, 1);
        *leaf = (Leaf){row_copy(row, "name"), g_array_new(false, false, sizeof(Rowid))};
        g_ptr_array_add(difference->leaves, leaf);
        uint64_t pages = (uint64_t)row_number(row, "pages");
        uint64_t count =
            ranges_count((uint64_t)row_number(row, "size_bytes"), pages, (uint64_t)comparison->job->options->jobs);
        for (uint64_t i = 0; i < count; i++) {
            Part *part = g_new(Part, 1);
            *part = (Part){difference, leaf, ranges_boundary(pages, i, count), ranges_boundary(pages, i + 1, count)};
            g_ptr_array_add(comparison->parts, part);
            pool_add(comparison->pool, tally_part, part);
        }
    }
    return leaves != NULL;
}

/* The source's sketch is made while the target's is. */
typedef struct {
    Source *source;
    size_t lane;
    const Difference *difference;
    SketchShape shape;
    Stop stop;
    GString *packed;
    GError *error;
} SketchCall;

static void *call_for_sketch(void *data)
{
    SketchCall *call = data;
    call->packed = summaries_read_sketch(call->source, call->lane, call->difference->ranges, call->shape, &call->stop,
                                         &call->error);
    return NULL;
}

static bool decode_slice(const Comparison *comparison, Difference *difference, Session *session, SketchShape shape,
                         bool *decoded, GError **error)
{
    g_autoptr(Sketch) sketch = sketch_new(shape, error);
    if (!sketch)
        return false;
    SketchCall call = {comparison->job->source,
                       LINK_FIRST_JOB + pool_thread_index(),
                       difference,
                       shape,
                       {.parent = pool_stop(comparison->pool)}};
    pthread_t caller = thread_start(call_for_sketch, &call);
    GError *failure = NULL;
    for (size_t i = 0; i < difference->leaves->len; i++) {
        if (!difference_scan_leaf(difference, session, difference->leaves->pdata[i], 0, 0, scan_into_sketch, sketch,
                                  &failure)) {
            stop_raise(&call.stop);
            break;
        }
    }
    pthread_join(caller, NULL);
    g_autoptr(GString) packed = call.packed;
    error_keep_cause(&failure, call.error);
    if (failure)
        return error_pass(error, &failure);
    *decoded = sketch_decode(sketch, (const uint8_t *)packed->str, &difference->extra, &difference->missing);
    return true;
}

static bool reserve_rows(Comparison *comparison, uint64_t rows)
{
    LOCKED(&comparison->mutex);
    bool fits = rows <= MAX_LISTED_ROWS - comparison->listed_rows;
    comparison->listed_rows += fits ? rows : 0;
    return fits;
}

static bool list_rows(void *context, void *item, Session *session, GError **error)
{
    Comparison *comparison = context;
    Difference *difference = item;
    uint64_t estimate = tally_estimate(&difference->source, &difference->target);
    /* A changed row is both missing and extra, so this is where half of the rows have changed. */
    bool mostly =
        estimate > FEW_ROWS && estimate >= (difference->source.digest.rows + difference->target.digest.rows) / 2;
    difference->kind = DIFFERENCE_VAST;
    if (difference->target_unreadable || (mostly && !comparison->exhaustive) || !reserve_rows(comparison, estimate))
        return true;

    bool decoded = false;
    for (int tries = 0; !decoded && tries < MAX_SKETCH_TRIES; tries++, estimate = 2 * estimate + FEW_ROWS / 10) {
        fingerprints_clear(&difference->missing);
        fingerprints_clear(&difference->extra);
        decoded = true;
        for (SketchShape shape = sketch_shape_for(estimate); decoded && shape.slice < shape.slices; shape.slice++) {
            if (!decode_slice(comparison, difference, session, shape, &decoded, error))
                return false;
        }
    }
    if (decoded && difference->missing.total + difference->extra.total > 0
        && difference->extra.total <= MAX_LISTED_ROWS)
        difference->kind = DIFFERENCE_KNOWN;
    return true;
}

bool comparison_run(Job *job, const GPtrArray *differences, bool source_is_read, bool exhaustive, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    Comparison comparison = {job, exhaustive, .mutex = PTHREAD_MUTEX_INITIALIZER, .parts = parts};
    g_autoptr(Pool) pool = comparison.pool =
        pool_new_for_reading(job->options->db, (size_t)job->options->jobs, &comparison);
    for (size_t i = 0; i < differences->len; i++)
        pool_add(pool, tally_target, differences->pdata[i]);
    if ((!source_is_read && !comparison_read_source(job, differences, error)) || !pool_wait(pool, error))
        return false;
    for (size_t i = 0; i < differences->len; i++) {
        Difference *difference = differences->pdata[i];
        if (difference->target_unreadable || !digest_equal(difference->source.digest, difference->target.digest))
            pool_add(pool, list_rows, difference);
    }
    return pool_wait(pool, error);
}
