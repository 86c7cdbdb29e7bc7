/* Codes a column's integers by how they differ from a guess, which comes from earlier rows or earlier columns. */
#pragma once

#include "common/codec/stream.h"

/* What each column held when a key was last seen. It lasts from batch to batch, and forgets when keys collide. */
typedef struct Memory Memory;

Memory *memory_new(void);
void memory_free(Memory *memory);

/* Where a list of integers sits in its slice. */
typedef struct {
    const uint64_t *earlier; /* The integers of the columns before this one: `row_count` of each. */
    size_t column, row_count;
    const uint16_t *rows; /* The row of each item of the list. */
    size_t count;
    Memory *memory;
} Place;

/* The integer that an earlier column has in the row of item `i`. */
static inline uint64_t place_beside(const Place *place, size_t column, size_t i)
{
    return place->earlier[column * place->row_count + place->rows[i]];
}

/* One key for what two columns hold in the row of item `i`. They may be the same column. */
static inline uint64_t place_key(const Place *place, size_t first, size_t second, size_t i)
{
    return place_beside(place, first, i) + (first == second ? 0 : place_beside(place, second, i) * 1000003);
}

typedef enum {
    GUESS_NOTHING,
    GUESS_PREVIOUS,
    GUESS_COLUMN,     /* Column `first`. */
    GUESS_RECALL,     /* As when `first` and `second` last had the same values, or else the previous number. */
    GUESS_SUM,        /* Column `first` plus column `second`. */
    GUESS_DIFFERENCE, /* Column `first` minus column `second`. */
} Guess;

/* A zeroed predictor writes numbers as they are. */
typedef struct {
    Guess guess;
    size_t first, second;
    bool exact;   /* Flags mark the wrong guesses, whose numbers go whole. Otherwise all go as differences. */
    bool divided; /* The numbers are first divided by column `factor`, as a total is by a quantity. */
    size_t factor;
} Predictor;

void predict_write(Writer *writer, Predictor predictor, const Place *place, const uint64_t *numbers);
MUST_CHECK bool predict_read(Reader *reader, const Place *place, uint64_t *numbers);

/* Roughly the bits that predict_write would take, leaving out `divided`. It is not for GUESS_RECALL. */
double predict_cost(Predictor predictor, const Place *place, const uint64_t *numbers);

/*
 * Divides each number by column `factor`, counted in the largest unit that fits all of that column's values.
 * Returns the unit, or 0 if any division leaves a remainder.
 */
uint64_t predict_divide(const Place *place, size_t factor, const uint64_t *numbers, uint64_t *quotients);
