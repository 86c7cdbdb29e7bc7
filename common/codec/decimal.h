/* Decimal numbers as scaled integers, from and to PostgreSQL's binary numeric and plain text. */
#pragma once

#include "common/codec/stream.h"

enum {
    DECIMAL_MAX_PLACES = 18
};

extern const uint64_t POWERS_OF_TEN[DECIMAL_MAX_PLACES + 1];

/* 1.50 may be {1500, 3, 2}. Neither count is above DECIMAL_MAX_PLACES. */
typedef struct {
    uint64_t number;
    size_t scale;  /* The places that `number` holds. */
    size_t places; /* The places that the value shows. */
} Decimal;

/* The fewest places that show the whole number. */
size_t decimal_least_places(Decimal decimal);

/* These fill in a decimal whose scale is set. They fail unless printing it gives the same bytes. */
bool decimal_parse_binary(Span value, Decimal *decimal);
bool decimal_parse_text(Span value, Decimal *decimal);

/* These put the value together in the reader's room. */
MUST_CHECK bool decimal_print_binary(Reader *reader, Decimal decimal, Span *value);
MUST_CHECK bool decimal_print_text(Reader *reader, Decimal decimal, Span *value);
