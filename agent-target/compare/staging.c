#include "agent-target/compare/staging.h"

#include "agent-target/compare/gathering.h"
#include "common/codec/codec.h"

/* One thread's. */
typedef struct {
    Encoder *encoder;
    const Table *table;
} Packer;

typedef struct {
    Packer *packers;
    atomic_int_least64_t batches;
} Staging;

static bool pack(Packer *packer, const Table *table, const Batch *batch, GString *packed, GError **error)
{
    if (!packer->encoder) {
        packer->encoder = encoder_new();
        encoder_set_effort(packer->encoder, CODEC_MIN_EFFORT);
    }
    if (packer->table != table) {
        g_autofree uint32_t *types = g_new(uint32_t, table->columns->len);
        for (size_t i = 0; i < table->columns->len; i++)
            types[i] = ((const WireColumn *)table->columns->pdata[i])->type_oid;
        encoder_start_table(packer->encoder, types, table->columns->len);
        packer->table = table;
    }
    encoder_restart(packer->encoder);
    return encoder_encode(packer->encoder, batch, packed, error);
}

static bool stage(void *data, const Gathered *gathered, GError **error)
{
    Staging *staging = data;
    g_autoptr(GString) packed = g_string_new(NULL);
    if (!gathered->missing)
        return true;
    if (!pack(&staging->packers[gathered->thread], gathered->table, gathered->batch, packed, error))
        return false;
    Parameters parameters = PARAMS(NUMBER(gathered->table->id), NUMBER(staging->batches++), packed->str);
    parameters.lengths = (const int[]){0, 0, (int)packed->len};
    parameters.formats = (const int[]){0, 0, 1};
    g_autoptr(PGresult) staged =
        session_query_often(gathered->session, "INSERT INTO longhaul.Stage VALUES ($1, $2, $3)", parameters, error);
    return staged != NULL;
}

bool staging_run(Job *job, const GPtrArray *differences, GError **error)
{
    g_autofree Packer *packers = g_new0(Packer, gathering_threads(job));
    bool staged = gathering_run(job, differences, stage, &(Staging){packers}, error);
    for (size_t i = 0; i < gathering_threads(job); i++)
        g_clear_pointer(&packers[i].encoder, encoder_free);
    return staged;
}
