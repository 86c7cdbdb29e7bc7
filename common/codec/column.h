/* One column of a slice: its NULLs, then its other values in one of several forms. */
#pragma once

#include "common/codec/predict.h"
#include "common/codec/shape.h"
#include "common/codec/words.h"

typedef enum {
    FORM_STRINGS,
    FORM_PLANES,
    FORM_AFFIXES,
    FORM_WORDS,
    FORM_DICTIONARY,
    FORM_NUMBERS,
} Form;

/* How the encoder writes a column. Any plan is right for any values: a poor one only costs bytes. */
typedef struct {
    Form form;
    Shape shape;         /* For FORM_NUMBERS. */
    Predictor predictor; /* For FORM_NUMBERS and FORM_DICTIONARY. */
    size_t model;        /* For FORM_AFFIXES: an earlier column, or this one for the value before. */
} Plan;

/* What both sides keep about a column from slice to slice. */
typedef struct {
    Dictionary dictionary;
    Vocabulary vocabulary;
} ColumnState;

void column_state_clear(ColumnState *state);
size_t column_state_size(const ColumnState *state);

/* Some rows of a batch, column after column. */
typedef struct {
    size_t row_count;
    Span *values;
    uint64_t *numbers; /* What later columns are predicted from: integers, dictionary numbers, or 0. */
    Memory *memory;
} Slice;

/* The values of a column that are not NULL. */
typedef struct {
    Span *values; /* The slice's own where none is NULL, and otherwise `gathered`. */
    uint16_t rows[SLICE_MAX_ROWS];
    size_t column, count;
    bool has_value[SLICE_MAX_ROWS];
    Span gathered[SLICE_MAX_ROWS];
} Present;

void column_gather(const Slice *slice, size_t column, Present *present);

/* Returns NULL if `model` is the column itself. Otherwise fills and returns `models`, for affixes. */
const Span *column_models(const Slice *slice, const Present *present, size_t model, Span *models);

/* Values as integers of some shape. */
typedef struct {
    uint64_t styles[SLICE_MAX_ROWS];
    uint64_t numbers[SLICE_MAX_ROWS];
    uint16_t rows[SLICE_MAX_ROWS];
    Span misfits[SLICE_MAX_ROWS];
    size_t count, misfit_count;
} Parsed;

void column_parse(const Present *present, const Shape *shape, Parsed *parsed);

static inline Place column_place(const Slice *slice, size_t column, const uint16_t *rows, size_t count)
{
    return (Place){slice->numbers, column, slice->row_count, rows, count, slice->memory};
}

/* Columns are written and read in order. Writing returns false if the plan has clearly stopped suiting the values. */
bool column_write(Writer *writer, Slice *slice, const Present *present, const Plan *plan, ColumnState *state);
MUST_CHECK bool column_read(Reader *reader, Slice *slice, size_t column, ColumnState *state);
