#include "common/setfile/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/pulse.h"
#include "common/codec/codec.h"
#include "common/setfile/manifest.h"

struct SetFile {
    char *path, *id;
    int descriptor;
    uint64_t size;
    WireManifest *manifest;
    GPtrArray *chunks; /* Of all tables, as they lie in the file. */
};

static bool damaged(const SetFile *file, ErrorKind kind, const char *how, GError **error)
{
    error_set(error, kind, "the set file \"%s\" is damaged: %s", file->path, how);
    return error_set_hint(error, "Fetch it again from where it was made, or extract it again.");
}

static bool unreadable(const SetFile *file, ErrorKind kind, GError **error)
{
    return error_set(error, kind, "could not read \"%s\": %s", file->path, g_strerror(errno));
}

static bool read_at(const SetFile *file, uint64_t offset, void *bytes, size_t size, ErrorKind kind, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return got < 0 ? unreadable(file, kind, error) : damaged(file, kind, "it is cut short", error);
        done += (size_t)got;
    }
    pulse_beat();
    return true;
}

/* O_NONBLOCK keeps a named pipe from waiting for its writer. */
static bool open_file(SetFile *file, GError **error)
{
    struct stat status;
    file->descriptor = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return unreadable(file, ERROR_REFUSED, error);
    file->size = (uint64_t)status.st_size;
    if (S_ISREG(status.st_mode))
        return true;
    error_set(error, ERROR_REFUSED, "\"%s\" is no regular file", file->path);
    return error_set_hint(error,
                          "Name the set file itself. It is not read in order, so it cannot come through a pipe.");
}

static bool read_header(const SetFile *file, GError **error)
{
    SetHeader header = format_header();
    if (!read_at(file, 0, &header, MIN(sizeof header, file->size), ERROR_REFUSED, error))
        return false;
    if (memcmp(header.magic, SETFILE_MAGIC, sizeof header.magic) != 0) {
        error_set(error, ERROR_REFUSED, "\"%s\" is no set file", file->path);
        return error_set_hint(error,
                              "\"longhaul-source extract\" makes them. If it was packed for the way, unpack it.");
    }
    if (file->size < sizeof header + sizeof(SetTrailer))
        return damaged(file, ERROR_REFUSED, "it is cut short", error);
    if (GUINT64_FROM_LE(header.version) == SETFILE_VERSION)
        return true;
    error_set(error, ERROR_REFUSED, "the set file \"%s\" has format %" PRIu64 ", and this program reads format %d",
              file->path, (uint64_t)GUINT64_FROM_LE(header.version), SETFILE_VERSION);
    return error_set_hint(error, "Use the version of Longhaul that made it, or a later one.");
}

static bool read_manifest(SetFile *file, GError **error)
{
    SetTrailer trailer;
    uint64_t end = file->size - sizeof trailer;
    if (!read_at(file, end, &trailer, sizeof trailer, ERROR_REFUSED, error))
        return false;
    if (memcmp(trailer.magic, SETFILE_MAGIC, sizeof trailer.magic) != 0)
        return damaged(file, ERROR_REFUSED, "it is cut short, or its end is changed", error);
    uint64_t offset = GUINT64_FROM_LE(trailer.manifest_offset);
    if (offset >= end || end - offset > SETFILE_MAX_MANIFEST_BYTES)
        return damaged(file, ERROR_REFUSED, "its manifest is not where it should be", error);

    size_t size = end - offset;
    g_autofree uint8_t *compressed = g_malloc(size);
    if (!read_at(file, offset, compressed, size, ERROR_REFUSED, error))
        return false;
    Digest hash = format_hash((Span){compressed, size});
    if (hash.low != GUINT64_FROM_LE(trailer.hash_low) || hash.high != GUINT64_FROM_LE(trailer.hash_high))
        return damaged(file, ERROR_REFUSED, "its manifest does not match its checksum", error);
    file->id = g_strdup_printf("%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
    file->manifest = format_unpack_manifest((Span){compressed, size});
    file->chunks = file->manifest && manifest_is_sound(file->manifest) ? manifest_chunks(file->manifest, offset) : NULL;
    return file->chunks || damaged(file, ERROR_REFUSED, "its manifest makes no sense", error);
}

SetFile *setfile_open(const char *path, GError **error)
{
    g_autoptr(SetFile) file = g_new0(SetFile, 1);
    file->path = g_strdup(path);
    return open_file(file, error) && read_header(file, error) && read_manifest(file, error) ? g_steal_pointer(&file)
                                                                                            : NULL;
}

void setfile_free(SetFile *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_clear_pointer(&file->chunks, g_ptr_array_unref);
    wire_free(file->manifest);
    g_free(file->id);
    g_free(file->path);
    g_free(file);
}

const WireManifest *setfile_manifest(const SetFile *file)
{
    return file->manifest;
}

const char *setfile_id(const SetFile *file)
{
    return file->id;
}

uint64_t setfile_size(const SetFile *file)
{
    return file->size;
}

static uint8_t *read_chunk(const SetFile *file, const WireChunk *chunk, ErrorKind kind, GError **error)
{
    g_autofree uint8_t *bytes = g_malloc(chunk->size);
    if (!read_at(file, chunk->offset, bytes, chunk->size, kind, error))
        return NULL;
    Digest hash = format_hash((Span){bytes, chunk->size});
    if (hash.low == chunk->hash_low && hash.high == chunk->hash_high)
        return g_steal_pointer(&bytes);
    g_autofree char *how = g_strdup_printf("the rows at byte %" PRIu64 " do not match their checksum", chunk->offset);
    damaged(file, kind, how, error);
    return NULL;
}

bool setfile_check(const SetFile *file, const Stop *stop, GError **error)
{
    for (size_t i = 0; i < file->chunks->len; i++) {
        g_autofree uint8_t *bytes = read_chunk(file, file->chunks->pdata[i], ERROR_REFUSED, error);
        if (!bytes || !stop_check(stop, error))
            return false;
    }
    return true;
}

bool setfile_each_packed(const SetFile *file, const WireChunk *chunk, StoredVisitor *visit, void *data, GError **error)
{
    g_autofree uint8_t *bytes = read_chunk(file, chunk, ERROR_MALFORMED, error);
    if (!bytes)
        return false;
    Span rest = {bytes, chunk->size};
    StoredBatch batch = {0};
    uint64_t rows = 0;
    for (Rowid least = chunk->first_rowid; rest.size > 0; least = batch.last + 1) {
        if (!format_take_batch(&rest, &batch) || batch.last < least || batch.last > chunk->last_rowid)
            return damaged(file, ERROR_MALFORMED, "a chunk makes no sense", error);
        rows += batch.digest.rows;
        if (!visit(data, &batch, error))
            return false;
    }
    return (rows == chunk->rows && batch.last == chunk->last_rowid)
        || damaged(file, ERROR_MALFORMED, "a chunk is not as the manifest says", error);
}

typedef struct {
    const SetFile *file;
    RowFormat format;
    Rowid least; /* That the next row may have. */
    Decoder *decoder;
    Batch *batch;
    ScanVisitor *visit;
    void *data;
} Unpacking;

static bool unpack(void *data, const StoredBatch *stored, GError **error)
{
    Unpacking *unpacking = data;
    Batch *batch = unpacking->batch;
    if (!decoder_decode(unpacking->decoder, stored->packed.bytes, stored->packed.size, batch, NULL)
        || !digest_equal(digest_of_rows(batch, 0, batch->count), stored->digest) || batch->format != unpacking->format
        || batch->rows[0].rowid < unpacking->least || batch->rows[batch->count - 1].rowid != stored->last)
        return damaged(unpacking->file, ERROR_MALFORMED, "a batch is not as the source read it", error);
    unpacking->least = stored->last + 1;
    return unpacking->visit(unpacking->data, batch, error);
}

bool setfile_each(const SetFile *file, const WireStoredTable *table, const WireChunk *chunk, ScanVisitor *visit,
                  void *data, GError **error)
{
    g_autoptr(Decoder) decoder = decoder_new();
    g_autoptr(Batch) batch = batch_new();
    Unpacking unpacking = {
        file, table->as_text ? ROW_FORMAT_TEXT : ROW_FORMAT_BINARY, chunk->first_rowid, decoder, batch, visit, data};
    return setfile_each_packed(file, chunk, unpack, &unpacking, error);
}
