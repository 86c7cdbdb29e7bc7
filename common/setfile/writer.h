/* Writes a set file, with any number of threads. */
#pragma once

#include "common/setfile/format.h"

typedef struct SetWriter SetWriter;

/* Refuses a path that it cannot write, or at which there is something other than a set file. */
MUST_CHECK bool set_writer_check_path(const char *path, GError **error);

/* `catalog` must outlive it. */
MUST_CHECK SetWriter *set_writer_new(const char *path, const WireCatalog *catalog, GError **error);

/* Unless it was finished, the path stays as it was. */
void set_writer_free(SetWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetWriter, set_writer_free)

/* The columns and the format in which it wants the rows of the catalog's table with that index. */
WireRead *set_writer_read(const SetWriter *writer, size_t table);

/* The bytes written so far. */
uint64_t set_writer_size(const SetWriter *writer);

/* Ends the file with `manifest`, which lacks only the tables, and gives it its name. */
MUST_CHECK bool set_writer_finish(SetWriter *writer, WireManifest manifest, GError **error);

/* One thread's rows of one table, in rowid order. The rowids of a table's streams must not interleave. */
typedef struct SetStream SetStream;

SetStream *set_stream_new(SetWriter *writer, size_t table);
void set_stream_free(SetStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetStream, set_stream_free)

MUST_CHECK bool set_stream_add(SetStream *stream, const Batch *batch, GError **error);

/* Writes what it still holds. */
MUST_CHECK bool set_stream_flush(SetStream *stream, GError **error);
