/* Seeded properties of the reconciliation. A table is a multiset of numbers, each of which stands for a row. */
#include "common/codec/roster.h"

#include <criterion/criterion.h>

typedef struct {
    GRand *random;
    Batch *ours, *theirs;
    Fingerprints only_ours, only_theirs;
    uint64_t next_row;
} Pair;

static Pair pair_new(uint32_t seed)
{
    return (Pair){g_rand_new_with_seed(seed), batch_new(), batch_new(), .next_row = (uint64_t)seed << 32};
}

static void pair_clear(Pair *pair)
{
    g_rand_free(pair->random);
    batch_free(pair->ours);
    batch_free(pair->theirs);
    fingerprints_clear(&pair->only_ours);
    fingerprints_clear(&pair->only_theirs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static void append_copies(Batch *batch, uint64_t row, int copies)
{
    for (int i = 0; i < copies; i++) {
        g_string_append_len(batch->data, (const char *)&row, sizeof row);
        batch_end_row(batch, batch->count + 1);
    }
}

/* Adds a new row, which each side has so many times. */
static void pair_add(Pair *pair, int ours, int theirs)
{
    append_copies(pair->ours, pair->next_row, ours);
    append_copies(pair->theirs, pair->next_row++, theirs);
    const Batch *richer = ours > theirs ? pair->ours : pair->theirs;
    if (ours != theirs)
        fingerprints_add(ours > theirs ? &pair->only_ours : &pair->only_theirs,
                         fingerprint_of_row(richer, richer->count - 1), (uint64_t)ABS(ours - theirs));
}

/* Rows that both sides have, and rows of which one has up to `most_copies` more than the other. */
static void pair_fill(Pair *pair, int shared, int differing, int most_copies)
{
    for (int i = 0; i < shared + differing; i++) {
        int both = g_rand_int_range(pair->random, i < shared, most_copies + 1);
        int more = i < shared ? 0 : g_rand_int_range(pair->random, 1, most_copies + 1);
        bool ours = g_rand_boolean(pair->random);
        pair_add(pair, both + (ours ? more : 0), both + (ours ? 0 : more));
    }
}

static uint64_t pair_estimate(const Pair *pair)
{
    Tally ours = {0}, theirs = {0};
    roster_tally_rows(NULL, &ours, pair->ours);
    roster_tally_rows(NULL, &theirs, pair->theirs);
    cr_assert_eq(tally_estimate(&ours, &theirs), tally_estimate(&theirs, &ours));
    return tally_estimate(&ours, &theirs);
}

static Sketch *sketch_of(const Batch *batch, SketchShape shape)
{
    Sketch *sketch = sketch_new(shape, NULL);
    cr_assert_not_null(sketch);
    sketch_add_rows(sketch, batch);
    return sketch;
}

/* It is packed in two pieces, as it is for a stream of messages. */
static uint8_t *packed_sketch_of(const Batch *batch, SketchShape shape)
{
    g_autoptr(Sketch) sketch = sketch_of(batch, shape);
    uint8_t *packed = g_malloc_n(shape.cells, SKETCH_CELL_BYTES);
    size_t cut = shape.cells / 3;
    sketch_pack(sketch, 0, cut, packed);
    sketch_pack(sketch, cut, shape.cells, packed + cut * SKETCH_CELL_BYTES);
    return packed;
}

static void assert_same_multiset(Fingerprints *found, const Fingerprints *expected)
{
    cr_assert_eq(found->total, expected->total);
    g_autofree Fingerprint *list = g_new(Fingerprint, expected->total);
    size_t count = fingerprints_list(expected, list, expected->total);
    for (size_t i = 0; i < count; i++)
        fingerprints_take(found, list[i]);
    cr_assert_eq(found->total, 0, "rows were found that do not differ");
}

/* Returns whether every slice was decoded. If so, what they found must be exactly the difference. */
static bool reconcile(const Pair *pair, SketchShape shape)
{
    g_auto(Fingerprints) ours = {0}, theirs = {0};
    for (; shape.slice < shape.slices; shape.slice++) {
        g_autoptr(Sketch) sketch = sketch_of(pair->ours, shape);
        g_autofree uint8_t *packed = packed_sketch_of(pair->theirs, shape);
        sketch_subtract(sketch, packed);
        if (!sketch_decode(sketch, &ours, &theirs))
            return false;
    }
    assert_same_multiset(&ours, &pair->only_ours);
    assert_same_multiset(&theirs, &pair->only_theirs);
    return true;
}

Test(sketch, of_the_estimated_size_nearly_always_finds_the_difference_of_two_multisets)
{
    int failures = 0;
    for (uint32_t seed = 1; seed <= 200; seed++) {
        g_auto(Pair) pair = pair_new(seed);
        int differing = g_rand_int_range(pair.random, 0, 2 << seed % 10);
        pair_fill(&pair, g_rand_int_range(pair.random, 0, 300), differing, seed % 3 ? 1 : 4);
        failures += !reconcile(&pair, sketch_shape_for(pair_estimate(&pair)));
    }
    cr_assert_leq(failures, 4);
}

Test(sketch, of_equal_tables_finds_nothing_with_the_fewest_cells)
{
    g_auto(Pair) pair = pair_new(1);
    pair_fill(&pair, 2000, 0, 3);

    cr_assert_eq(pair_estimate(&pair), 0);
    cr_assert(reconcile(&pair, (SketchShape){4, 0, 1}));
}

/* Sums by exclusive or would lose the even counts. */
Test(sketch, finds_how_often_a_row_differs_in_the_cells_of_one_row)
{
    static const int COPIES[] = {1, 2, 3, 4, 256, 65536};
    g_auto(Pair) pair = pair_new(1);
    for (size_t i = 0; i < G_N_ELEMENTS(COPIES); i++) {
        pair_add(&pair, COPIES[i] + 1, 1);
        pair_add(&pair, 0, COPIES[i]);
    }

    cr_assert(reconcile(&pair, sketch_shape_for(2 * G_N_ELEMENTS(COPIES))));
    cr_assert_leq(pair_estimate(&pair), pair.ours->count + pair.theirs->count);
}

Test(sketch, slices_together_find_what_is_too_much_for_one)
{
    for (uint32_t slices = 2; slices <= 7; slices++) {
        g_auto(Pair) pair = pair_new(slices);
        pair_fill(&pair, 200, 250 * (int)slices, 2);

        cr_assert_not(reconcile(&pair, (SketchShape){500, 0, 1}));
        cr_assert(reconcile(&pair, (SketchShape){500, 0, slices}), "with %u slices", slices);
    }
}

Test(sketch, that_is_too_small_fails_and_never_lies)
{
    int decoded = 0, failed = 0;
    for (uint32_t seed = 1; seed <= 600; seed++) {
        g_auto(Pair) pair = pair_new(seed);
        uint32_t cells = 4 * (1 + seed % 12);
        int differing = g_rand_int_range(pair.random, 1, 2 * (int)cells);
        pair_fill(&pair, 10, differing, 1 + (int)(seed % 5));
        bool found = reconcile(&pair, (SketchShape){cells, 0, 1});
        decoded += found;
        failed += !found;
    }
    cr_assert(decoded > 100 && failed > 100, "%d decoded, %d failed", decoded, failed);
}

Test(sketch, with_a_flipped_bit_or_of_garbage_is_not_decoded)
{
    for (uint32_t seed = 1; seed <= 300; seed++) {
        g_auto(Pair) pair = pair_new(seed);
        pair_fill(&pair, 20, (int)(seed % 20), 2);
        SketchShape shape = sketch_shape_for(20);
        g_autoptr(Sketch) sketch = sketch_of(pair.ours, shape);
        g_autofree uint8_t *packed = packed_sketch_of(pair.theirs, shape);
        int size = (int)shape.cells * SKETCH_CELL_BYTES;
        packed[g_rand_int_range(pair.random, 0, size)] ^= (uint8_t)(1 << seed % 8);
        /* These bytes make the extreme counts and sums. */
        static const uint8_t EXTREMES[] = {0, 0, 0, 0x80, 0xff};
        for (int i = 0; seed % 3 > 0 && i < size; i++)
            packed[i] =
                seed % 3 == 1 ? (uint8_t)g_rand_int(pair.random) : EXTREMES[g_rand_int(pair.random) % sizeof EXTREMES];

        g_auto(Fingerprints) ours = {0}, theirs = {0};
        sketch_subtract(sketch, packed);
        cr_assert_not(sketch_decode(sketch, &ours, &theirs), "seed %u", seed);
    }
}

Test(sketch, shapes_are_valid_and_in_proportion_for_any_difference)
{
    for (uint64_t differences = 0; differences < 100000000; differences += differences / 50 + 1) {
        SketchShape shape = sketch_shape_for(differences);
        uint64_t cells = (uint64_t)shape.cells * shape.slices;
        cr_assert(shape.cells % 4 == 0 && shape.cells <= SKETCH_MAX_CELLS && shape.slice == 0);
        cr_assert(cells >= differences * 3 / 2 && cells <= differences * 2 + 100);
    }
}

Test(sketch, of_an_impossible_shape_is_refused)
{
    static const SketchShape SHAPES[] = {{0, 0, 1}, {6, 0, 1}, {SKETCH_MAX_CELLS + 4, 0, 1}, {8, 0, 0}, {8, 2, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(SHAPES); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(sketch_new(SHAPES[i], &error));
        cr_assert(error_is(error, ERROR_MALFORMED));
    }
}

Test(tally, estimates_within_a_third_nearly_always)
{
    int misses = 0;
    for (uint32_t seed = 1; seed <= 200; seed++) {
        g_auto(Pair) pair = pair_new(seed);
        int differing = g_rand_int_range(pair.random, 30, 1000);
        pair_fill(&pair, 300, differing, 1);
        misses += ABS((int)pair_estimate(&pair) - differing) > differing / 3;
    }
    cr_assert_leq(misses, 6);
}

Test(tally, is_not_misled_by_many_copies_of_a_few_rows)
{
    for (uint32_t seed = 1; seed <= 20; seed++) {
        g_auto(Pair) pair = pair_new(seed);
        pair_fill(&pair, 3000, 100, 1);
        pair_add(&pair, 200, 0);
        pair_add(&pair, 1, 300);

        cr_assert_leq(pair_estimate(&pair), 600);
    }
}

Test(tally, of_a_table_is_that_of_its_parts_in_any_order)
{
    g_auto(Pair) pair = pair_new(1);
    pair_fill(&pair, 500, 0, 3);
    Tally whole = {0}, merged = {0};
    roster_tally_rows(NULL, &whole, pair.ours);

    for (size_t end = pair.ours->count, first; end > 0; end = first) {
        first = (size_t)g_rand_int_range(pair.random, 0, (int)end);
        g_autoptr(Batch) rows = batch_new();
        batch_append(rows, pair.ours, first, end);
        Tally part = {0};
        roster_tally_rows(NULL, &part, rows);
        tally_merge(&merged, &part);
    }

    cr_assert(digest_equal(merged.digest, digest_of_rows(pair.ours, 0, pair.ours->count)));
    cr_assert_arr_eq(merged.buckets, whole.buckets, sizeof whole.buckets);
}
