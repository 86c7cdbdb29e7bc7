#include "common/codec/digest.h"

#include <xxhash.h>

Digest digest_of_row(const char *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (Digest){1, hash.low64, hash.high64};
}

Digest digest_of_rows(const Batch *batch, size_t first, size_t end)
{
    Digest digest = {0};
    for (size_t row = first; row < end; row++) {
        size_t start = batch_row_start(batch, row);
        digest = digest_sum(digest, digest_of_row(batch->data->str + start, batch->rows[row].end - start));
    }
    return digest;
}
