#include "common/setfile/manifest.h"

static bool table_is_sound(const WireTable *description, const WireStoredTable *table)
{
    Rowid after = 0;
    for (size_t i = 0; i < table->n_chunks; i++) {
        const WireChunk *chunk = table->chunks[i];
        if (chunk->first_rowid <= after || chunk->last_rowid < chunk->first_rowid || chunk->last_rowid == UINT64_MAX
            || chunk->size == 0 || chunk->size > SETFILE_MAX_CHUNK_BYTES)
            return false;
        after = chunk->last_rowid;
    }
    return description->name && description->n_columns <= BATCH_MAX_COLUMNS;
}

bool manifest_is_sound(const WireManifest *manifest)
{
    const WireCatalog *catalog = manifest->catalog;
    if (!catalog || !catalog->identity || catalog->n_tables != manifest->n_tables || !manifest->schema
        || !manifest->schema_without_owners || !manifest->closing)
        return false;
    bool sound = catalog->n_idle_excludes == 0;
    for (size_t i = 0; i < catalog->n_tables; i++)
        sound = sound && table_is_sound(catalog->tables[i], manifest->tables[i]);
    for (size_t i = 0; i < manifest->closing->n_sequences; i++)
        sound = sound && manifest->closing->sequences[i]->name;
    for (size_t i = 0; i < manifest->n_relations; i++) {
        const WireStoredRelation *relation = manifest->relations[i];
        sound = sound && relation->name;
        for (size_t j = 0; j < relation->n_parents; j++)
            sound = sound && relation->parents[j] < manifest->n_relations;
    }
    return sound;
}

static int compare_offsets(const void *first, const void *second)
{
    const WireChunk *a = *(WireChunk *const *)first, *b = *(WireChunk *const *)second;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

GPtrArray *manifest_chunks(const WireManifest *manifest, uint64_t end)
{
    g_autoptr(GPtrArray) chunks = g_ptr_array_new();
    for (size_t i = 0; i < manifest->n_tables; i++) {
        for (size_t j = 0; j < manifest->tables[i]->n_chunks; j++)
            g_ptr_array_add(chunks, manifest->tables[i]->chunks[j]);
    }
    g_ptr_array_sort(chunks, compare_offsets);
    uint64_t offset = sizeof(SetHeader);
    for (size_t i = 0; i < chunks->len; i++) {
        const WireChunk *chunk = chunks->pdata[i];
        if (chunk->offset != offset)
            return NULL;
        offset += chunk->size;
    }
    return offset == end ? g_steal_pointer(&chunks) : NULL;
}

uint64_t manifest_table_rows(const WireStoredTable *table)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < table->n_chunks; i++)
        rows += table->chunks[i]->rows;
    return rows;
}

uint64_t manifest_table_bytes(const WireStoredTable *table)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < table->n_chunks; i++)
        bytes += table->chunks[i]->size;
    return bytes;
}
