/*
 * Reads a set file, with any number of threads. Any bytes are safe. Damage is ERROR_REFUSED while the file is opened
 * and checked, and ERROR_MALFORMED if it shows later.
 */
#pragma once

#include "common/base/stop.h"
#include "common/pg/scan.h"
#include "common/setfile/format.h"

typedef struct SetFile SetFile;

/* Reads and checks all but the rows. */
MUST_CHECK SetFile *setfile_open(const char *path, GError **error);
void setfile_free(SetFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetFile, setfile_free)

/* Compares every chunk with its hash. */
MUST_CHECK bool setfile_check(const SetFile *file, const Stop *stop, GError **error);

/* It has a catalog with an identity, named tables and relations, both schemas and named sequences. */
const WireManifest *setfile_manifest(const SetFile *file);

/* A name for its contents, whatever its path. */
const char *setfile_id(const SetFile *file);
uint64_t setfile_size(const SetFile *file);

/* Shows each batch of a chunk to `visit`, still packed. */
typedef bool StoredVisitor(void *data, const StoredBatch *batch, GError **error);
MUST_CHECK bool setfile_each_packed(const SetFile *file, const WireChunk *chunk, StoredVisitor *visit, void *data,
                                    GError **error);

/* Shows the rows of a chunk of `table`, in batches that are not empty. */
MUST_CHECK bool setfile_each(const SetFile *file, const WireStoredTable *table, const WireChunk *chunk,
                             ScanVisitor *visit, void *data, GError **error);
