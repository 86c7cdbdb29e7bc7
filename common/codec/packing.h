/*
 * A list of up to SLICE_MAX_ROWS integers, as multiples of a common step from a base. The multiples are either
 * packed at one width, or split like floating-point numbers into a symbol, which zstd codes, and raw low bits.
 */
#pragma once

#include "common/codec/stream.h"

void packing_write(Writer *writer, const uint64_t *numbers, size_t count);
MUST_CHECK bool packing_read(Reader *reader, uint64_t *numbers, size_t count);

/* Roughly the bits that packing_write would take. */
double packing_cost(const uint64_t *numbers, size_t count);

/* Whether there are no two different numbers. */
static inline bool packing_is_constant(const uint64_t *numbers, size_t count)
{
    return count < 2 || memcmp(numbers, numbers + 1, (count - 1) * sizeof *numbers) == 0;
}

/* Never fails. It is 0 only for two zeros. */
uint64_t greatest_common_divisor(uint64_t a, uint64_t b);
