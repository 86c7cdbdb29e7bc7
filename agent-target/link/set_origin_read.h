/* One Read of longhaul.proto, served from a set file's chunks. */
#pragma once

#include "agent-target/link/set_origin_printer.h"
#include "common/codec/sketch.h"
#include "common/rpc/client.h"
#include "common/setfile/reader.h"

/* A call in progress. */
typedef struct {
    const SetFile *file;
    GHashTable *tables; /* From set_read_index_tables. */
    Printer *printer;
    const Stop *stop;
    RpcReceiver *receive;
    void *data;
} SetCall;

typedef struct {
    const SetCall *call;
    const WireTable *description;
    const WireStoredTable *table;
    GPtrArray *columns; /* Those that are wanted, of `description`, */
    GArray *places;     /* and their indexes there. */
    RowFormat format;
    bool as_stored; /* Its columns and format are the file's. */

    Rowid after, last;
    GArray *rowids; /* Of the request table, ascending. NULL without one. */
    bool by_fingerprint;
    Fingerprints fingerprints;
    size_t first_chunk, end_chunk; /* Those with rows in (after, last]. */
} SetRead;

GHashTable *set_read_index_tables(const SetFile *file);

/* A file has no index of keys, so a request by key fails with ERROR_FAILED. */
MUST_CHECK SetRead *set_read_new(const SetCall *call, const WireRead *wanted, GError **error);
void set_read_free(SetRead *read);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetRead, set_read_free)

/* Whether the chunk's batches can be handed on without being decoded. */
bool set_read_takes_whole(const SetRead *read, const WireChunk *chunk);

/* Shows the read's rows of one chunk, in batches that are not empty. */
MUST_CHECK bool set_read_chunk(SetRead *read, const WireChunk *chunk, ScanVisitor *visit, void *data, GError **error);

/* The same for all the rows of a read. */
MUST_CHECK bool set_read_each(const SetCall *call, const WireRead *wanted, ScanVisitor *visit, void *data,
                              GError **error);
