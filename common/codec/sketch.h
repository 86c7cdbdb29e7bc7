/*
 * Finds the rows in which two tables differ, by exchanging something whose size follows the difference and not the
 * tables. A tally first estimates how many rows differ. Then each side fills a sketch of a fitting size, an
 * invertible Bloom lookup table, in which the rows that both have cancel out. Rows may be there many times.
 */
#pragma once

#include "common/codec/digest.h"

/* A row's hash in 61 bits. */
typedef uint64_t Fingerprint;

Fingerprint fingerprint_of_hash(Digest hash);
Fingerprint fingerprint_of_row(const Batch *batch, size_t row);

/* One for each row. The caller frees them. */
Fingerprint *fingerprints_of_rows(const Batch *batch);

/* Fingerprints, each some number of times. */
typedef struct {
    GHashTable *counts;
    uint64_t total;
} Fingerprints;

void fingerprints_add(Fingerprints *set, Fingerprint fingerprint, uint64_t count);

/* Removes one occurrence, if there is one. */
bool fingerprints_take(Fingerprints *set, Fingerprint fingerprint);

/* Whether it has one, or had one that was taken. */
bool fingerprints_ever_had(const Fingerprints *set, Fingerprint fingerprint);

/* Writes up to `max` occurrences to `list`, and returns how many. */
size_t fingerprints_list(const Fingerprints *set, Fingerprint *list, size_t max);

/* A zeroed set is empty, and so is a cleared one. */
void fingerprints_clear(Fingerprints *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fingerprints, fingerprints_clear)

/* This many buckets give an estimate that is within a third of the truth 99 times in 100. */
enum {
    TALLY_BUCKETS = 128
};

/* Each row adds 1 or -1 to one bucket. It starts zeroed. */
typedef struct {
    Digest digest;
    uint32_t buckets[TALLY_BUCKETS];
} Tally;

void tally_add(Tally *tally, Digest hash);
void tally_merge(Tally *tally, const Tally *other);

/* About how many rows one has that the other has not. A row that differs many times counts as a few. */
uint64_t tally_estimate(const Tally *a, const Tally *b);

enum {
    SKETCH_CELL_BYTES = 16,
    SKETCH_MAX_CELLS = 1 << 20,
};

/* A large difference is found a slice at a time, each with its share of the fingerprints. */
typedef struct {
    uint32_t cells, slice, slices;
} SketchShape;

/* The shape of the first slice for about this many differing rows. */
SketchShape sketch_shape_for(uint64_t differences);

typedef struct Sketch Sketch;

/* Fails with ERROR_MALFORMED on a shape that is impossible or too large. */
MUST_CHECK Sketch *sketch_new(SketchShape shape, GError **error);
void sketch_free(Sketch *sketch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sketch, sketch_free)

SketchShape sketch_shape(const Sketch *sketch);

/* Several threads may call these at once. `packed` is all the cells of a sketch of some of the other side's rows. */
void sketch_add(Sketch *sketch, const Fingerprint *fingerprints, size_t count);
void sketch_add_rows(Sketch *sketch, const Batch *batch);
void sketch_subtract(Sketch *sketch, const uint8_t *packed);

/* Writes SKETCH_CELL_BYTES for each of the cells [first, end). */
void sketch_pack(const Sketch *sketch, size_t first, size_t end, uint8_t *packed);

/*
 * Once the other side's rows have been subtracted, adds the rows that only this side has to `ours`, and the
 * others to `theirs`. Returns false if the sketch was too small or the bytes make no sense. It uses the sketch up.
 */
bool sketch_decode(Sketch *sketch, Fingerprints *ours, Fingerprints *theirs);
