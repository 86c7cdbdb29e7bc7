#include "common/codec/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/thread.h"

enum {
    CHUNK_ROWS = 4096,
    SHARE_OF_FREE_ROOM = 10,
};

struct RosterFile {
    pthread_mutex_t mutex;
    int descriptor;
    bool opened;
    uint64_t size_bytes, max_bytes;
};

/* Its fingerprints, then its rowids. */
typedef struct {
    uint64_t offset;
    size_t count;
} Chunk;

struct Roster {
    RosterFile *file;
    GArray *chunks;
    GArray *fingerprints, *rowids; /* Those that are in no chunk yet. */
    bool whole;
};

/* /tmp is often in memory. */
static const char *folder(void)
{
    return g_getenv("TMPDIR") ? g_getenv("TMPDIR") : "/var/tmp";
}

RosterFile *roster_file_new(void)
{
    return g_memdup2(&(RosterFile){PTHREAD_MUTEX_INITIALIZER, -1}, sizeof(RosterFile));
}

void roster_file_free(RosterFile *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file);
}

void roster_file_discard(RosterFile *file)
{
    LOCKED(&file->mutex);
    file->opened = true;
    file->max_bytes = 0;
    if (file->descriptor >= 0 && ftruncate(file->descriptor, 0) == 0)
        file->size_bytes = 0;
}

static bool append(RosterFile *file, const void *bytes, size_t size, uint64_t *offset)
{
    LOCKED(&file->mutex);
    struct statvfs disk;
    if (!file->opened) {
        file->opened = true;
        file->descriptor = open(folder(), O_TMPFILE | O_RDWR | O_CLOEXEC | O_EXCL, S_IRUSR | S_IWUSR);
        if (file->descriptor >= 0 && fstatvfs(file->descriptor, &disk) == 0)
            file->max_bytes = (uint64_t)disk.f_bavail * disk.f_frsize / SHARE_OF_FREE_ROOM;
    }
    *offset = file->size_bytes;
    if (*offset + size > file->max_bytes || pwrite(file->descriptor, bytes, size, (off_t)*offset) != (ssize_t)size)
        return false;
    file->size_bytes += size;
    return true;
}

Roster *roster_new(RosterFile *file)
{
    Roster roster = {file, g_array_new(false, false, sizeof(Chunk)), g_array_new(false, false, sizeof(Fingerprint)),
                     g_array_new(false, false, sizeof(Rowid)), true};
    return g_memdup2(&roster, sizeof roster);
}

static void end_adding(Roster *roster)
{
    g_clear_pointer(&roster->fingerprints, g_array_unref);
    g_clear_pointer(&roster->rowids, g_array_unref);
}

void roster_free(Roster *roster)
{
    end_adding(roster);
    g_array_unref(roster->chunks);
    g_free(roster);
}

static void write_chunk(Roster *roster)
{
    Chunk chunk = {.count = roster->rowids->len};
    GArray *both = g_array_append_vals(roster->fingerprints, roster->rowids->data, roster->rowids->len);
    roster->whole = append(roster->file, both->data, both->len * sizeof(uint64_t), &chunk.offset);
    g_array_append_val(roster->chunks, chunk);
    g_array_set_size(roster->fingerprints, 0);
    g_array_set_size(roster->rowids, 0);
}

void roster_tally_rows(Roster *roster, Tally *tally, const Batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        Digest hash = digest_of_rows(batch, row, row + 1);
        tally_add(tally, hash);
        if (!roster || !roster->whole)
            continue;
        Fingerprint fingerprint = fingerprint_of_hash(hash);
        g_array_append_val(roster->fingerprints, fingerprint);
        g_array_append_val(roster->rowids, batch->rows[row].rowid);
        if (roster->rowids->len == CHUNK_ROWS)
            write_chunk(roster);
    }
}

bool roster_finish(Roster *roster)
{
    if (roster->rowids->len > 0)
        write_chunk(roster);
    end_adding(roster);
    return roster->whole;
}

/* The part of a chunk that is in a span. */
typedef struct {
    uint64_t numbers[2 * CHUNK_ROWS];
    const Fingerprint *fingerprints;
    const Rowid *rowids;
    size_t count;
} Excerpt;

static bool read_chunk(RosterSpan span, guint index, Excerpt *excerpt, GError **error)
{
    Chunk chunk = g_array_index(span.roster->chunks, Chunk, index);
    size_t size = 2 * chunk.count * sizeof(uint64_t), first = 0, end = chunk.count;
    ssize_t got = pread(span.roster->file->descriptor, excerpt->numbers, size, (off_t)chunk.offset);
    if (got != (ssize_t)size) {
        error_set(error, ERROR_FAILED, "could not read a temporary file in \"%s\": %s", folder(),
                  got < 0 ? g_strerror(errno) : "it is cut short");
        return false;
    }
    const Rowid *rowids = excerpt->numbers + chunk.count;
    while (first < end && rowids[first] <= span.after)
        first++;
    while (first < end && rowids[end - 1] > span.last)
        end--;
    excerpt->fingerprints = excerpt->numbers + first;
    excerpt->rowids = rowids + first;
    excerpt->count = end - first;
    return true;
}

bool roster_fill_sketch(RosterSpan span, Sketch *sketch, GError **error)
{
    Excerpt excerpt;
    for (guint i = 0; i < span.roster->chunks->len; i++) {
        if (!read_chunk(span, i, &excerpt, error))
            return false;
        sketch_add(sketch, excerpt.fingerprints, excerpt.count);
    }
    return true;
}

bool roster_pick(RosterSpan span, Fingerprints *wanted, GArray *rowids, GError **error)
{
    Excerpt excerpt;
    for (guint i = 0; i < span.roster->chunks->len && wanted->total > 0; i++) {
        if (!read_chunk(span, i, &excerpt, error))
            return false;
        for (size_t row = 0; row < excerpt.count; row++) {
            if (fingerprints_take(wanted, excerpt.fingerprints[row]))
                g_array_append_val(rowids, excerpt.rowids[row]);
        }
    }
    return true;
}
