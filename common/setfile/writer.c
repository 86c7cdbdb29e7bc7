#include "common/setfile/writer.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/thread.h"
#include "common/pg/columns.h"
#include "common/setfile/draft.h"
#include "common/setfile/packer.h"

/* A larger chunk compresses better, but more is decoded in vain by a read that wants only a part of it. */
enum {
    CHUNK_ROW_BYTES = 32 << 20,
    CHUNK_PACKED_BYTES = 4 << 20,
};

struct SetWriter {
    const WireCatalog *catalog;
    Draft *draft;
    atomic_uint_least64_t size;
    pthread_mutex_t mutex; /* For the tables' chunks. */
    WireManifest *index;
};

struct SetStream {
    SetWriter *writer;
    size_t table;

    /* The chunk that is being filled. */
    Packer *packer;
    GString *bytes;
    WireChunk chunk;
    size_t row_bytes;
};

static bool begins_like_set_file(const char *path)
{
    char magic[SETFILE_MAGIC_BYTES];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool matches = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, SETFILE_MAGIC, sizeof magic) == 0;
    return fclose(file) == 0 && matches;
}

static Draft *start_draft(const char *path, GError **error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT) {
        error_set(error, ERROR_REFUSED, "could not write \"%s\": %s", path, g_strerror(errno));
        return NULL;
    }
    if (exists && !(S_ISREG(status.st_mode) && (status.st_size == 0 || begins_like_set_file(path)))) {
        error_set(error, ERROR_REFUSED, "\"%s\" exists, and is no set file", path);
        error_set_hint(error, "Give --out another name. Only a set file is replaced.");
        return NULL;
    }
    g_autofree char *linked = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
    return draft_new(linked ? linked : path, error);
}

bool set_writer_check_path(const char *path, GError **error)
{
    g_autoptr(Draft) draft = start_draft(path, error);
    return draft != NULL;
}

/* Any target can print a built-in type or an enum that it wants as text, but may lack the code for another. */
static bool is_stored_as_text(const WireTable *table)
{
    for (size_t i = 0; i < table->n_columns; i++) {
        const WireColumn *column = table->columns[i];
        if (column->needs_text || (column->type_oid >= TYPE_FIRST_LOCAL && !column->is_enum))
            return true;
    }
    return false;
}

static bool append(SetWriter *writer, Span bytes, uint64_t *offset, GError **error)
{
    *offset = atomic_fetch_add(&writer->size, bytes.size);
    return draft_write(writer->draft, *offset, bytes, error);
}

SetWriter *set_writer_new(const char *path, const WireCatalog *catalog, GError **error)
{
    Draft *draft = start_draft(path, error);
    if (!draft)
        return NULL;
    g_autoptr(SetWriter) writer = g_new(SetWriter, 1);
    *writer = (SetWriter){catalog, draft, 0, PTHREAD_MUTEX_INITIALIZER, wire_manifest_new()};
    for (size_t i = 0; i < catalog->n_tables; i++) {
        WireStoredTable *table = wire_stored_table_new();
        table->as_text = is_stored_as_text(catalog->tables[i]);
        WIRE_ADD(writer->index, tables, table);
    }
    SetHeader header = format_header();
    return append(writer, (Span){(const uint8_t *)&header, sizeof header}, &(uint64_t){0}, error)
        ? g_steal_pointer(&writer)
        : NULL;
}

void set_writer_free(SetWriter *writer)
{
    draft_free(writer->draft);
    wire_free(writer->index);
    g_free(writer);
}

WireRead *set_writer_read(const SetWriter *writer, size_t table)
{
    const WireTable *description = writer->catalog->tables[table];
    WireRead *read = wire_read_new();
    read->table = wire_name(description->name->schema, description->name->name);
    read->as_text = writer->index->tables[table]->as_text;
    for (size_t i = 0; description->kind != TABLE_KIND(LARGE_OBJECTS) && i < description->n_columns; i++)
        WIRE_ADD(read, columns, g_strdup(description->columns[i]->name));
    return read;
}

uint64_t set_writer_size(const SetWriter *writer)
{
    return writer->size;
}

static int compare_chunks(const void *first, const void *second)
{
    const WireChunk *a = *(WireChunk *const *)first, *b = *(WireChunk *const *)second;
    return (a->first_rowid > b->first_rowid) - (a->first_rowid < b->first_rowid);
}

bool set_writer_finish(SetWriter *writer, WireManifest manifest, GError **error)
{
    manifest.tables = writer->index->tables;
    manifest.n_tables = writer->index->n_tables;
    for (size_t i = 0; i < manifest.n_tables; i++) {
        if (manifest.tables[i]->n_chunks > 1)
            qsort(manifest.tables[i]->chunks, manifest.tables[i]->n_chunks, sizeof(WireChunk *), compare_chunks);
    }
    g_autoptr(GString) tail = format_tail(&manifest, writer->size, error);
    return tail && append(writer, span_of(tail), &(uint64_t){0}, error) && draft_publish(writer->draft, error);
}

SetStream *set_stream_new(SetWriter *writer, size_t table)
{
    return g_memdup2(&(SetStream){writer, table}, sizeof(SetStream));
}

static void drop_chunk(SetStream *stream)
{
    g_clear_pointer(&stream->packer, packer_free);
    if (stream->bytes)
        g_string_free(g_steal_pointer(&stream->bytes), true);
}

void set_stream_free(SetStream *stream)
{
    drop_chunk(stream);
    g_free(stream);
}

static void start_chunk(SetStream *stream, Rowid first)
{
    const WireTable *table = stream->writer->catalog->tables[stream->table];
    stream->packer = packer_new(table->columns, table->n_columns, CODEC_DEFAULT_EFFORT);
    stream->bytes = g_string_new(NULL);
    stream->row_bytes = 0;
    longhaul__v1__chunk__init(&stream->chunk);
    stream->chunk.first_rowid = first;
}

bool set_stream_add(SetStream *stream, const Batch *batch, GError **error)
{
    if (batch->count == 0)
        return true;
    if ((batch->format == ROW_FORMAT_TEXT) != stream->writer->index->tables[stream->table]->as_text)
        return error_set(error, ERROR_FAILED, "rows came in another format than was asked for");
    if (!stream->packer)
        start_chunk(stream, batch->rows[0].rowid);
    StoredBatch stored;
    if (!packer_pack(stream->packer, batch, &stored, error))
        return false;
    format_put_batch(stream->bytes, &stored);
    stream->chunk.rows += batch->count;
    stream->chunk.last_rowid = stored.last;
    stream->row_bytes += batch->data->len;
    return (stream->row_bytes < CHUNK_ROW_BYTES && stream->bytes->len < CHUNK_PACKED_BYTES)
        || set_stream_flush(stream, error);
}

bool set_stream_flush(SetStream *stream, GError **error)
{
    if (!stream->packer)
        return true;
    WireChunk *chunk = &stream->chunk;
    Digest hash = format_hash(span_of(stream->bytes));
    chunk->size = stream->bytes->len;
    chunk->hash_low = hash.low;
    chunk->hash_high = hash.high;
    if (!append(stream->writer, span_of(stream->bytes), &chunk->offset, error))
        return false;
    drop_chunk(stream);
    LOCKED(&stream->writer->mutex);
    WIRE_ADD(stream->writer->index->tables[stream->table], chunks, g_memdup2(chunk, sizeof *chunk));
    return true;
}
