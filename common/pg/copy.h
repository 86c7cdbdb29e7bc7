/* COPY's two formats, field by field. */
#pragma once

#include <string.h>

#include "common/codec/batch.h"

/* What comes before and after the rows of a binary COPY. */
#define COPY_BINARY_HEADER "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"
#define COPY_BINARY_TRAILER "\377\377"
enum {
    COPY_BINARY_HEADER_SIZE = sizeof COPY_BINARY_HEADER - 1,
    COPY_BINARY_TRAILER_SIZE = sizeof COPY_BINARY_TRAILER - 1,
};

/* The unsigned big-endian number in `size` bytes. */
static inline uint64_t copy_integer(const char *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (uint8_t)bytes[i];
    return number;
}

typedef struct {
    const char *data; /* NULL for SQL's NULL. In the text format it is still escaped. */
    size_t size;
} CopyField;

/* Finds the fields of a row. Fails with ERROR_MALFORMED unless it has exactly `count`. */
MUST_CHECK bool copy_split_row(const Batch *batch, size_t row, CopyField *fields, size_t count, GError **error);

/* Replaces `value` with the bytes that a field of the text format stands for. */
void copy_unescape(CopyField field, GString *value);
