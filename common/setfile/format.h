/* The bytes of a set file, which docs/set-files.md describes. */
#pragma once

#include "common/codec/wire.h"
#include "common/rpc/messages.h"
#include "setfile.pb-c.h"

WIRE_MESSAGE(Chunk, chunk)
WIRE_MESSAGE(Manifest, manifest)
WIRE_MESSAGE(StoredRelation, stored_relation)
WIRE_MESSAGE(StoredTable, stored_table)

/* It begins and ends a file. A transfer that changes line ends or the eighth bit spoils it. */
#define SETFILE_MAGIC "\x89LHSET\r\n"
#define SETFILE_SUFFIX ".lhset"

enum {
    SETFILE_VERSION = 1,
    SETFILE_MAGIC_BYTES = sizeof SETFILE_MAGIC - 1,
    SETFILE_MAX_MANIFEST_BYTES = 1 << 30,
    /* A full chunk and the largest batch, which may grow a little when it is packed. */
    SETFILE_MAX_CHUNK_BYTES = BATCH_MAX_BYTES + BATCH_MAX_BYTES / 8,
};

/* Numbers in these two are little-endian. */
typedef struct {
    char magic[SETFILE_MAGIC_BYTES];
    uint64_t version;
} SetHeader;

typedef struct {
    uint64_t manifest_offset;
    uint64_t hash_low, hash_high; /* Of the compressed manifest. */
    char magic[SETFILE_MAGIC_BYTES];
} SetTrailer;

/* One batch of a chunk. */
typedef struct {
    Digest digest;
    Rowid last;
    Span packed;
} StoredBatch;

SetHeader format_header(void);

/* The manifest and the trailer, for a file whose chunks end at `offset`. */
MUST_CHECK GString *format_tail(const WireManifest *manifest, uint64_t offset, GError **error);

/* NULL if the bytes are no compressed manifest within the limit. */
WireManifest *format_unpack_manifest(Span compressed);

void format_put_batch(GString *chunk, const StoredBatch *batch);

/* Takes from the front of `chunk`, to which `batch` then refers. */
MUST_CHECK bool format_take_batch(Span *chunk, StoredBatch *batch);

static inline Digest format_hash(Span bytes)
{
    return digest_of_row((const char *)bytes.bytes, bytes.size);
}
