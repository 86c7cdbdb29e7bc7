/* Runs pg_dump and pg_restore to get a snapshot's schema as SQL. */
#pragma once

#include "agent-source/snapshot.h"

/* Each is pg_restore's verbose script, in which a comment heads every entry of the archive. */
typedef struct {
    char *before_rows, *after_rows;
} Dump;

/* The programs connect as `session` did. */
MUST_CHECK Dump *dump_schema(Session *session, const Snapshot *snapshot, bool no_owner, const Stop *stop,
                             GError **error);
void dump_free(Dump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_free)
