/* Bytes and varints, written to a GString and read back with bounds. */
#pragma once

#include "common/base/error.h"

/* Bytes that something else owns. As a column's value, NULL bytes mean SQL's NULL. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} Span;

static inline Span span_of(const GString *text)
{
    return (Span){(const uint8_t *)text->str, text->len};
}

/* A NULL equals an empty value. */
static inline bool span_equal(Span a, Span b)
{
    return a.size == b.size && (!a.bytes || !b.bytes || memcmp(a.bytes, b.bytes, a.size) == 0);
}

/*
 * Every value of a slice is followed by this many bytes that may be read, and whatever wire_extend or reader_room
 * gives by as many that may be written. So short values are handled without a branch on their sizes.
 */
enum {
    SLACK_BYTES = 16
};

/* Copies a value that has slack to a place that has slack, and returns where it ends. */
static inline uint8_t *span_copy(uint8_t *to, Span value)
{
    if (value.size <= SLACK_BYTES)
        memmove(to, value.bytes, SLACK_BYTES);
    else
        memcpy(to, value.bytes, value.size);
    return to + value.size;
}

/* Maps 0, -1, 1, -2 ... to 0, 1, 2, 3 ... Signed numbers are held as uint64_t throughout, so that they wrap. */
static inline uint64_t zigzag(uint64_t number)
{
    return number << 1 ^ -(number >> 63);
}

static inline uint64_t unzigzag(uint64_t code)
{
    return code >> 1 ^ -(code & 1);
}

static inline uint64_t big_endian_load(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return GUINT64_FROM_BE(number) >> (64 - 8 * size);
}

static inline uint64_t little_endian_load(const uint8_t *bytes)
{
    uint64_t number;
    memcpy(&number, bytes, sizeof number);
    return GUINT64_FROM_LE(number);
}

static inline void big_endian_store(uint8_t *bytes, size_t size, uint64_t number)
{
    number = GUINT64_TO_BE(number << (64 - 8 * size));
    memcpy(bytes, &number, size);
}

/* Lengthens `out` and returns the new part. Unlike GString's own growth, it never goes far beyond a batch's limit. */
uint8_t *wire_extend(GString *out, size_t size);

void wire_put(GString *out, Span bytes);
void wire_put_varint(GString *out, uint64_t number);

/* Each of these takes from the front of `in`, and fails when there is too little. */
MUST_CHECK bool wire_take(Span *in, size_t size, Span *bytes);
MUST_CHECK bool wire_take_varint(Span *in, uint64_t *number);

/* Takes a varint, and fails unless it is at most `max`. */
MUST_CHECK bool wire_take_size(Span *in, size_t max, size_t *size);
