/* Reads all that a lease offers into a set file, with several sessions. */
#pragma once

#include "agent-source/lease.h"
#include "agent-source/schema/dump.h"

typedef struct Writing Writing;

/* It refers to the lease's catalog as it is now. */
Writing *writing_new(Lease *lease, size_t jobs);
void writing_free(Writing *writing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writing, writing_free)

/* The file has its name once this succeeds, and not before. `dump` is as for schema_read. */
MUST_CHECK bool writing_run(Writing *writing, const WireIdentity *identity, DumpFile **dump, const char *path,
                            GError **error);

/* In place of that, only counts the rows of a lease that has no subset. */
MUST_CHECK bool writing_rehearse(Writing *writing, GError **error);

/* Any thread may call these two. The first gives a table's rows so far, and says whether they are all. */
uint64_t writing_rows(const Writing *writing, const char *schema, const char *name, bool *finished);
uint64_t writing_bytes(const Writing *writing);
