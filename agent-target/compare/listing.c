#include "agent-target/compare/listing.h"

enum {
    /* Rows that are listed as differing, over all tables. Each takes about 30 bytes. */
    MAX_LISTED_ROWS = 4000000,
    /* Below this, listing the rows is cheap however many of them differ. */
    FEW_ROWS = 1000,
    /* Each further try doubles the sketch, and reads the table again at both ends. */
    MAX_SKETCH_TRIES = 3,
};

/* The search for one difference's rows. */
typedef struct {
    Difference *difference;
    uint64_t estimate;
    SketchShape shape; /* Of the slice that comes next. */
    int tries;
} Search;

static bool sketch_part(void *context, void *item, Session *session, GError **error)
{
    (void)context;
    const Part *part = item;
    Sketch *sketch = part->difference->sketch;
    return part->roster ? roster_fill_sketch(part_span(part), sketch, error)
                        : difference_scan_part(part, session, scan_into_sketch, sketch, error);
}

static bool begin_slice(const Search *search, Pool *pool, size_t jobs, GPtrArray *orders, GError **error)
{
    Difference *difference = search->difference;
    difference->sketch = sketch_new(search->shape, error);
    if (!difference->sketch)
        return false;
    for (guint i = 0; i < difference->parts->len; i++)
        pool_add(pool, sketch_part, difference->parts->pdata[i]);
    size_t shares = difference_count_shares(difference, (size_t)search->shape.cells * SKETCH_CELL_BYTES, jobs);
    for (size_t i = 0; i < shares; i++)
        g_ptr_array_add(orders, sketch_order_new(difference->sketch, difference_share(difference, i, shares)));
    return true;
}

/* Returns whether the search goes on, with the next slice or with larger ones. */
static bool end_slice(Search *search)
{
    Difference *difference = search->difference;
    g_autoptr(Sketch) sketch = g_steal_pointer(&difference->sketch);
    if (sketch_decode(sketch, &difference->extra, &difference->missing)) {
        if (++search->shape.slice < search->shape.slices)
            return true;
        uint64_t missing = difference->missing.total, extra = difference->extra.total;
        if (missing + extra > 0 && MAX(missing, extra) <= MAX_LISTED_ROWS)
            difference->kind = DIFFERENCE_KNOWN;
        return false;
    }
    fingerprints_clear(&difference->missing);
    fingerprints_clear(&difference->extra);
    search->estimate = 2 * search->estimate + FEW_ROWS / 10;
    search->shape = sketch_shape_for(search->estimate);
    return ++search->tries < MAX_SKETCH_TRIES;
}

/* Takes as many searches from `*next` on as fit in memory, and appends those that go on. */
static bool run_round(Job *job, Pool *pool, GArray *searches, guint *next, GError **error)
{
    g_autoptr(GPtrArray) orders = g_ptr_array_new_with_free_func((GDestroyNotify)sketch_order_free);
    size_t jobs = (size_t)job->options->jobs;
    guint end = *next;
    for (uint64_t cells = 0; end < searches->len && cells < SKETCH_MAX_CELLS; end++) {
        const Search *search = &g_array_index(searches, Search, end);
        cells += search->shape.cells;
        if (!begin_slice(search, pool, jobs, orders, error))
            return false;
    }
    if (!summaries_subtract_sketches(job->source, orders, jobs, error) || !pool_wait(pool, error))
        return false;
    for (; *next < end; ++*next) {
        Search search = g_array_index(searches, Search, *next);
        if (end_slice(&search))
            g_array_append_val(searches, search);
    }
    return true;
}

bool listing_run(Job *job, Pool *pool, const GPtrArray *differences, bool exhaustive, GError **error)
{
    g_autoptr(GArray) searches = g_array_new(false, false, sizeof(Search));
    uint64_t room = MAX_LISTED_ROWS;
    for (size_t i = 0; i < differences->len; i++) {
        Difference *difference = differences->pdata[i];
        if (!difference->target_unreadable && digest_equal(difference->source.digest, difference->target.digest))
            continue;
        uint64_t estimate = tally_estimate(&difference->source, &difference->target);
        /* A changed row is both missing and extra, so this is where half of the rows have changed. */
        bool mostly =
            estimate > FEW_ROWS && estimate >= (difference->source.digest.rows + difference->target.digest.rows) / 2;
        difference->kind = DIFFERENCE_VAST;
        if (difference->target_unreadable || (mostly && !exhaustive) || estimate > room)
            continue;
        room -= estimate;
        Search search = {difference, estimate, sketch_shape_for(estimate)};
        g_array_append_val(searches, search);
    }
    for (guint next = 0; next < searches->len;) {
        if (!run_round(job, pool, searches, &next, error))
            return false;
    }
    return true;
}
