#include "common/codec/digest.h"

#include <xxhash.h>

Digest digest_of_rows(const Batch *batch, size_t first, size_t end)
{
    Digest digest = {.rows = end - first};
    for (size_t row = first; row < end; row++) {
        size_t start = batch_row_start(batch, row);
        XXH128_hash_t hash = XXH3_128bits(batch->data->str + start, batch->rows[row].end - start);
        digest.low += hash.low64;
        digest.high += hash.high64;
    }
    return digest;
}
