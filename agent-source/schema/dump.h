/* Runs pg_dump and pg_restore to get a snapshot's schema as SQL. */
#pragma once

#include "agent-source/snapshot.h"

/* Each is pg_restore's verbose script, in which a comment heads every entry of the archive. */
typedef struct {
    char *before_rows, *after_rows;
} Dump;

/* What pg_dump wrote, which can be read any number of times, by one thread at a time. */
typedef struct DumpFile DumpFile;

/* pg_dump connects as `session` did. */
MUST_CHECK DumpFile *dump_file_write(Session *session, const Snapshot *snapshot, const Stop *stop, GError **error);

/* The same without waiting, from a folder that programs_find gave. The first dump_read waits, and is the last if that
 * fails. */
MUST_CHECK DumpFile *dump_file_start(Session *session, const Snapshot *snapshot, const char *folder, GError **error);

void dump_file_free(DumpFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DumpFile, dump_file_free)

MUST_CHECK Dump *dump_read(DumpFile *file, bool no_owner, const Stop *stop, GError **error);
void dump_free(Dump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_free)
