/*
 * Lists of flags and of integers, up to SLICE_MAX_ROWS long. The reader knows each list's length. A Huffman code
 * spends at least a bit on each symbol, so lists that are mostly one value are coded as runs here.
 */
#pragma once

#include "common/codec/stream.h"

void flags_write(Writer *writer, const bool *flags, size_t count);

/* Also counts the flags that are set. */
MUST_CHECK bool flags_read(Reader *reader, bool *flags, size_t count, size_t *set_count);

void integers_write(Writer *writer, const uint64_t *numbers, size_t count);
MUST_CHECK bool integers_read(Reader *reader, uint64_t *numbers, size_t count);

/* Roughly the bits that writing would take. */
double flags_cost(const bool *flags, size_t count);
double integers_cost(const uint64_t *numbers, size_t count);
