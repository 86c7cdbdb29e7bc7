/* Packs batches of one table into a run that a decoder can begin with. */
#pragma once

#include "common/codec/codec.h"
#include "common/setfile/format.h"

typedef struct Packer Packer;

Packer *packer_new(WireColumn *const *columns, size_t count, int effort);
void packer_free(Packer *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Packer, packer_free)

/* `batch` has rows. `stored` lasts until the next call. */
MUST_CHECK bool packer_pack(Packer *packer, const Batch *batch, StoredBatch *stored, GError **error);
