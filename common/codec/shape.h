/* Turns values into integers and back. A value that would not come back bit for bit is a misfit. */
#pragma once

#include "common/codec/stream.h"

typedef enum {
    SHAPE_INTEGER, /* `size` bytes, big-endian and signed: also dates, timestamps, money and booleans. */
    SHAPE_FLOAT,   /* A float of `size` bytes that holds a decimal with `scale` places. */
    SHAPE_NUMERIC, /* A binary numeric, in units of `scale` places. */
    SHAPE_DECIMAL, /* Text such as -12.50, in units of `scale` places. */
    SHAPE_DIGITS,  /* `size` bytes of text that differ only in their digits, as dates and serial numbers do. */
} ShapeKind;

enum {
    SHAPE_MAX_PATTERN = 40
};

typedef struct {
    ShapeKind kind;
    size_t size, scale;
    bool trims;                         /* Values tend to show no more places than they need. */
    uint8_t pattern[SHAPE_MAX_PATTERN]; /* For SHAPE_DIGITS: a value with all its digits 0. */
} Shape;

/* What a value needs besides its integer. */
enum {
    STYLE_MISFIT,
    STYLE_USUAL,  /* For a numeric or a decimal: as few places as it needs. */
    STYLE_PLACES, /* Plus the number of places that it shows. */
};

/* Finds a shape that nearly all of the values fit. None is NULL, and there is at least one. */
bool shape_find(const Span *values, size_t count, uint32_t type, Shape *shape);

/* Gives each value's style, and one after another the numbers of those that are no misfits. */
void shape_parse(const Shape *shape, const Span *values, size_t count, uint64_t *styles, uint64_t *numbers);

/* The other way round, in the reader's room. It passes over the values of misfits. */
MUST_CHECK bool shape_print(Reader *reader, const Shape *shape, const uint64_t *styles, const uint64_t *numbers,
                            size_t count, Span *values);

void shape_write(Writer *writer, const Shape *shape);
MUST_CHECK bool shape_read(Reader *reader, Shape *shape);
