/* What the fuzz targets share: libFuzzer's entry point, and ways to cut its input up. */
#pragma once

#include "common/codec/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A finding, unless `holds`. */
#define EXPECT(holds) ((holds) ? (void)0 : g_assertion_message_expr(NULL, __FILE__, __LINE__, __func__, #holds))

static inline uint8_t take_byte(Span *input)
{
    Span byte;
    return wire_take(input, 1, &byte) ? byte.bytes[0] : 0;
}

/* Takes a size and that many bytes, or else all that is left. */
static inline Span take_piece(Span *input)
{
    size_t size;
    if (!wire_take_size(input, SIZE_MAX, &size) || size > input->size)
        size = input->size;
    Span piece;
    return wire_take(input, size, &piece) ? piece : *input;
}

/* The next piece as a string, which ends at its first zero byte. */
static inline char *take_string(Span *input)
{
    Span piece = take_piece(input);
    return g_strndup((const char *)piece.bytes, piece.size);
}
