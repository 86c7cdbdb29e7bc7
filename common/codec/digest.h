/* A count of rows and the sum of their hashes, which does not depend on their order or their rowids. */
#pragma once

#include "common/codec/batch.h"

typedef struct {
    uint64_t rows;
    uint64_t low, high; /* The halves of the rows' XXH3-128 hashes, each summed on its own. */
} Digest;

Digest digest_of_row(const char *data, size_t size);

/* The digest of rows [first, end). */
Digest digest_of_rows(const Batch *batch, size_t first, size_t end);

static inline Digest digest_sum(Digest a, Digest b)
{
    return (Digest){a.rows + b.rows, a.low + b.low, a.high + b.high};
}

static inline bool digest_equal(Digest a, Digest b)
{
    return a.rows == b.rows && a.low == b.low && a.high == b.high;
}
