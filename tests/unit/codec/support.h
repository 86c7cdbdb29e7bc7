/* Seeded tables for the codec's tests, and an encoder wired to a decoder. */
#pragma once

#include "common/codec/codec.h"
#include "common/codec/wire.h"

/* What a generated column holds. */
typedef enum {
    KIND_SERIAL,      /* int8, counting up. */
    KIND_QUANTITY,    /* int4 from 1 to 16. */
    KIND_PRODUCT,     /* int4, one of 200. */
    KIND_TOTAL,       /* int8: the quantity times the product's price. */
    KIND_START,       /* A timestamp within a year, in whole seconds. */
    KIND_END,         /* Up to 255 seconds after the start. */
    KIND_DURATION,    /* int8: the end minus the start. */
    KIND_MONEY,       /* numeric(6,2). */
    KIND_READING,     /* float8 from 0.0 to 99.9. */
    KIND_STATUS,      /* One of four char(20) values. */
    KIND_PROSE,       /* Twelve of 64 words. */
    KIND_PATH,        /* Sorted text with long common prefixes. */
    KIND_CODE,        /* Text such as INV-2024-000123, counting up. */
    KIND_UUID_TEXT,   /* 128 random bits as hex with dashes. */
    KIND_REFERENCE,   /* One of 10,000 UUIDs. */
    KIND_MOSTLY_NULL, /* int4 in one row of a hundred. */
    KIND_NOISE,       /* 64 random bytes. */
    /* These are ordinary values with awkward ones among them. */
    KIND_ODD_INTEGER,
    KIND_ODD_FLOAT4,
    KIND_ODD_FLOAT8,
    KIND_ODD_NUMERIC,
    KIND_ODD_DECIMAL,
    KIND_ODD_TEXT,
    KIND_COUNT,
} Kind;

typedef struct {
    GRand *random;
    Encoder *encoder;
    Decoder *decoder;
    Batch *sent, *received;
    GString *packed;
    Kind kinds[BATCH_MAX_COLUMNS];
    size_t column_count;
    Rowid rowid;
    uint64_t serial;
} Link;

Link *link_new(uint32_t seed);
void link_free(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_free)

/* A number below `end`. */
size_t link_roll(Link *link, size_t end);

/* With `true_hints` off, each column gets the type of some kind at random. */
void link_start_table(Link *link, const Kind *kinds, size_t count, bool true_hints);

/* Replaces `value` with one of that kind. Returns false for NULL. */
bool link_make_value(Link *link, Kind kind, GString *value);

/* Appends a row to `sent`, in its format. */
void link_add_row(Link *link, const Span *values);

/* Replaces `sent` with new rows. */
void link_fill(Link *link, RowFormat format, size_t row_count);

/* Encodes and decodes `sent`, asserts that the same came back, and returns the bytes that it took. */
size_t link_send(Link *link);
