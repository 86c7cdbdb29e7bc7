#include "common/setfile/packer.h"

struct Packer {
    Encoder *encoder;
    GString *packed;
};

Packer *packer_new(WireColumn *const *columns, size_t count, int effort)
{
    g_autofree uint32_t *types = g_new(uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        types[i] = columns[i]->type_oid;
    Packer *packer = g_new(Packer, 1);
    *packer = (Packer){encoder_new(), g_string_new(NULL)};
    encoder_set_effort(packer->encoder, effort);
    encoder_start_table(packer->encoder, types, count);
    return packer;
}

void packer_free(Packer *packer)
{
    encoder_free(packer->encoder);
    g_string_free(packer->packed, true);
    g_free(packer);
}

bool packer_pack(Packer *packer, const Batch *batch, StoredBatch *stored, GError **error)
{
    if (!encoder_encode(packer->encoder, batch, packer->packed, error))
        return false;
    *stored = (StoredBatch){digest_of_rows(batch, 0, batch->count), batch->rows[batch->count - 1].rowid,
                            span_of(packer->packed)};
    return true;
}
