/* The entries of pg_dump's archive, read back from pg_restore's scripts. */
#pragma once

#include "agent-source/schema/dump.h"

typedef struct Entry {
    Oid catalog, object; /* The catalog is 0 for what is no object of its own, such as a comment. */
    bool before_rows;
    GPtrArray *needs; /* The entries that it depends on. */
    char *title;
    GString *sql;
    char *tablespace, *access_method; /* In force for it, as SQL. NULL for the default. */

    /* Not from the scripts: these are filled in as the entry becomes a step. */
    char *type, *identity;
    struct Entry *whole; /* What it is a part or a property of. */
    bool privileged, kept;
    int phase;
    uint32_t number; /* Of its step, plus one. */
} Entry;

typedef struct {
    GPtrArray *entries;    /* In the order of the scripts. */
    GHashTable *by_object; /* From object_key. */
} Archive;

Archive *archive_parse(const Dump *dump);
void archive_free(Archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

/* NULL if the archive does not have it. */
Entry *archive_find(const Archive *archive, Oid catalog, Oid object);
