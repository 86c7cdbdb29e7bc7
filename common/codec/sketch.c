#include "common/codec/sketch.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/thread.h"

/* Sums are taken modulo this prime, so that a row which differs n times can be had back by dividing by n. */
static const uint64_t PRIME = (UINT64_C(1) << 61) - 1;

enum {
    /* A row goes into one cell of each part. With four, decoding needs 1.3 cells for each difference. */
    PARTS = 4,
    CELLS_PER_100_DIFFERENCES = 180, /* That, and room for the estimate's error. */
    SPARE_CELLS = 80,                /* Small sketches need more than their share. */
};

typedef struct {
    uint64_t sum;
    uint32_t count, check;
} Cell;

struct Sketch {
    SketchShape shape;
    size_t part_cells;
    Cell *cells;
    pthread_mutex_t mutex;
};

Fingerprint fingerprint_of_hash(Digest hash)
{
    return hash.low % PRIME;
}

Fingerprint fingerprint_of_row(const Batch *batch, size_t row)
{
    return fingerprint_of_hash(digest_of_rows(batch, row, row + 1));
}

Fingerprint *fingerprints_of_rows(const Batch *batch)
{
    Fingerprint *fingerprints = g_new(Fingerprint, batch->count);
    for (size_t row = 0; row < batch->count; row++)
        fingerprints[row] = fingerprint_of_row(batch, row);
    return fingerprints;
}

void fingerprints_add(Fingerprints *set, Fingerprint fingerprint, uint64_t count)
{
    if (!set->counts)
        set->counts = g_hash_table_new(NULL, NULL);
    void *key = GSIZE_TO_POINTER(fingerprint);
    g_hash_table_insert(set->counts, key,
                        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(set->counts, key)) + count));
    set->total += count;
}

bool fingerprints_take(Fingerprints *set, Fingerprint fingerprint)
{
    void *key = GSIZE_TO_POINTER(fingerprint);
    size_t count = set->total ? GPOINTER_TO_SIZE(g_hash_table_lookup(set->counts, key)) : 0;
    if (count == 0)
        return false;
    g_hash_table_insert(set->counts, key, GSIZE_TO_POINTER(count - 1));
    set->total--;
    return true;
}

bool fingerprints_ever_had(const Fingerprints *set, Fingerprint fingerprint)
{
    return set->counts && g_hash_table_contains(set->counts, GSIZE_TO_POINTER(fingerprint));
}

size_t fingerprints_list(const Fingerprints *set, Fingerprint *list, size_t max)
{
    if (!set->counts)
        return 0;
    size_t listed = 0;
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, set->counts);
    for (void *key, *count; listed < max && g_hash_table_iter_next(&entries, &key, &count);) {
        for (size_t i = 0; i < GPOINTER_TO_SIZE(count) && listed < max; i++)
            list[listed++] = GPOINTER_TO_SIZE(key);
    }
    return listed;
}

void fingerprints_clear(Fingerprints *set)
{
    g_clear_pointer(&set->counts, g_hash_table_unref);
    set->total = 0;
}

void tally_add(Tally *tally, Digest hash)
{
    tally->digest = digest_sum(tally->digest, hash);
    tally->buckets[hash.high % TALLY_BUCKETS] += hash.high >> 63 ? 1 : UINT32_MAX;
}

void tally_merge(Tally *tally, const Tally *other)
{
    tally->digest = digest_sum(tally->digest, other->digest);
    for (size_t i = 0; i < TALLY_BUCKETS; i++)
        tally->buckets[i] += other->buckets[i];
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

uint64_t tally_estimate(const Tally *a, const Tally *b)
{
    double squares[TALLY_BUCKETS], sum = 0;
    for (size_t i = 0; i < TALLY_BUCKETS; i++) {
        double apart = (int32_t)(a->buckets[i] - b->buckets[i]);
        squares[i] = apart * apart;
    }
    /* A bucket far beyond the median holds many copies of one row, which a sketch finds as easily as one. */
    qsort(squares, TALLY_BUCKETS, sizeof *squares, compare_doubles);
    for (size_t i = 0; i < TALLY_BUCKETS; i++)
        sum += MIN(squares[i], 30 * (squares[TALLY_BUCKETS / 2] + 1));
    return (uint64_t)MIN(sum, (double)a->digest.rows + (double)b->digest.rows);
}

SketchShape sketch_shape_for(uint64_t differences)
{
    uint64_t cells = differences * CELLS_PER_100_DIFFERENCES / 100;
    uint64_t slices = cells / (SKETCH_MAX_CELLS - 2 * SPARE_CELLS) + 1;
    return (SketchShape){(uint32_t)((cells / slices + SPARE_CELLS) / PARTS * PARTS), 0, (uint32_t)slices};
}

Sketch *sketch_new(SketchShape shape, GError **error)
{
    if (shape.cells == 0 || shape.cells % PARTS != 0 || shape.cells > SKETCH_MAX_CELLS || shape.slice >= shape.slices) {
        error_set(error, ERROR_MALFORMED, "a sketch takes a multiple of %d cells up to %d, and one of its slices",
                  PARTS, SKETCH_MAX_CELLS);
        return NULL;
    }
    Sketch *sketch = g_new(Sketch, 1);
    *sketch = (Sketch){shape, shape.cells / PARTS, g_new0(Cell, shape.cells), PTHREAD_MUTEX_INITIALIZER};
    return sketch;
}

void sketch_free(Sketch *sketch)
{
    g_free(sketch->cells);
    g_free(sketch);
}

SketchShape sketch_shape(const Sketch *sketch)
{
    return sketch->shape;
}

/* An independent 32-bit hash of the fingerprint for each `which`. */
static uint32_t scatter(Fingerprint fingerprint, uint64_t which)
{
    uint64_t bits = fingerprint + (which + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (uint32_t)(bits >> 32);
}

/* The size goes into the hash, so that rows which collide in one sketch are apart in the next. */
static size_t cell_of(const Sketch *sketch, Fingerprint fingerprint, size_t part)
{
    return part * sketch->part_cells
        + (size_t)((uint64_t)scatter(fingerprint, sketch->shape.cells + part) * sketch->part_cells >> 32);
}

static Cell cell_plus(Cell a, Cell b)
{
    uint64_t sum = a.sum + b.sum;
    return (Cell){sum >= PRIME ? sum - PRIME : sum, a.count + b.count, a.check + b.check};
}

static Cell cell_minus(Cell a, Cell b)
{
    return cell_plus(a, (Cell){PRIME - b.sum, -b.count, -b.check});
}

void sketch_add(Sketch *sketch, const Fingerprint *fingerprints, size_t count)
{
    LOCKED(&sketch->mutex);
    for (size_t i = 0; i < count; i++) {
        Fingerprint fingerprint = fingerprints[i];
        if (sketch->shape.slices > 1 && fingerprint % sketch->shape.slices != sketch->shape.slice)
            continue;
        Cell single = {fingerprint, 1, scatter(fingerprint, 0)};
        for (size_t part = 0; part < PARTS; part++) {
            Cell *cell = &sketch->cells[cell_of(sketch, fingerprint, part)];
            *cell = cell_plus(*cell, single);
        }
    }
}

void sketch_add_rows(Sketch *sketch, const Batch *batch)
{
    g_autofree Fingerprint *fingerprints = fingerprints_of_rows(batch);
    sketch_add(sketch, fingerprints, batch->count);
}

/* From the host's byte order to little-endian, or back. */
static Cell cell_swapped(Cell cell)
{
    return (Cell){GUINT64_TO_LE(cell.sum), GUINT32_TO_LE(cell.count), GUINT32_TO_LE(cell.check)};
}

void sketch_pack(const Sketch *sketch, size_t first, size_t end, uint8_t *packed)
{
    G_STATIC_ASSERT(sizeof(Cell) == SKETCH_CELL_BYTES);
    for (size_t i = first; i < end; i++) {
        Cell cell = cell_swapped(sketch->cells[i]);
        memcpy(packed + (i - first) * sizeof cell, &cell, sizeof cell);
    }
}

void sketch_subtract(Sketch *sketch, const uint8_t *packed)
{
    LOCKED(&sketch->mutex);
    for (size_t i = 0; i < sketch->shape.cells; i++) {
        Cell other;
        memcpy(&other, packed + i * sizeof other, sizeof other);
        other = cell_swapped(other);
        other.sum %= PRIME;
        sketch->cells[i] = cell_minus(sketch->cells[i], other);
    }
}

static uint64_t times(uint64_t a, uint64_t b)
{
    return (uint64_t)(__extension__((unsigned __int128)a * b % PRIME));
}

/* By Fermat, dividing by n is multiplying by n to the power of the prime less two. */
static uint64_t divided(uint64_t sum, uint64_t divisor)
{
    for (uint64_t exponent = PRIME - 2; divisor > 1 && exponent; exponent >>= 1, divisor = times(divisor, divisor))
        sum = exponent & 1 ? times(sum, divisor) : sum;
    return sum;
}

/* Whether the cell holds one row alone, however often, and which. */
static bool is_pure(const Sketch *sketch, size_t index, Fingerprint *fingerprint)
{
    Cell cell = sketch->cells[index];
    int64_t count = (int32_t)cell.count;
    if (count == 0)
        return false;
    *fingerprint = divided(count > 0 ? cell.sum : (PRIME - cell.sum) % PRIME, (uint64_t)ABS(count));
    return cell.check == cell.count * scatter(*fingerprint, 0)
        && cell_of(sketch, *fingerprint, index / sketch->part_cells) == index;
}

bool sketch_decode(Sketch *sketch, Fingerprints *ours, Fingerprints *theirs)
{
    g_autoptr(GArray) candidates = g_array_sized_new(false, false, sizeof(uint32_t), sketch->shape.cells);
    for (uint32_t i = 0; i < sketch->shape.cells; i++)
        g_array_append_val(candidates, i);

    /* Taking a pure cell's row out of its other cells may leave them pure. Honest cells are each pure only once. */
    for (uint32_t peeled = 0; candidates->len > 0 && peeled < sketch->shape.cells;) {
        uint32_t index = g_array_index(candidates, uint32_t, candidates->len - 1);
        g_array_set_size(candidates, candidates->len - 1);
        Fingerprint fingerprint;
        if (!is_pure(sketch, index, &fingerprint))
            continue;
        Cell pure = sketch->cells[index];
        int64_t count = (int32_t)pure.count;
        fingerprints_add(count > 0 ? ours : theirs, fingerprint, (uint64_t)ABS(count));
        peeled++;
        for (size_t part = 0; part < PARTS; part++) {
            index = (uint32_t)cell_of(sketch, fingerprint, part);
            sketch->cells[index] = cell_minus(sketch->cells[index], pure);
            g_array_append_val(candidates, index);
        }
    }
    for (size_t i = 0; i < sketch->shape.cells; i++) {
        if (sketch->cells[i].sum || sketch->cells[i].count || sketch->cells[i].check)
            return false;
    }
    return true;
}
