/* The tables of a snapshot, described for the target and for reading them. */
#pragma once

#include "agent-source/snapshot.h"
#include "common/pg/large_objects.h"

typedef struct {
    const WireTable *description;
    const Relation *relation; /* NULL for the large objects. */
    GPtrArray *key_operators; /* The SQL for equality on each column of the key. */
} CatalogTable;

typedef struct {
    WireCatalog *description; /* All but what concerns the lease. */
    GHashTable *by_name, *by_oid;
    char *large_objects; /* SQL for the rows of pg_largeobject_metadata that are served. */
    bool has_large_objects;
    bool large_object_pages_readable;
} Catalog;

/* `session` is in the snapshot's transaction. The catalog refers to the snapshot, and may add to its problems. */
MUST_CHECK Catalog *catalog_read(Session *session, Snapshot *snapshot, GError **error);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

static inline LargeObjectAccess catalog_large_object_access(const Catalog *catalog)
{
    return (LargeObjectAccess){catalog->large_objects, catalog->large_object_pages_readable};
}

/* A query of `template` on the large objects that are served, which it calls {objects}. */
char *catalog_large_object_query(const Catalog *catalog, const char *template);

/* Fails with ERROR_MALFORMED if the name, which may be NULL, is none of the catalog's. */
MUST_CHECK const CatalogTable *catalog_find(const Catalog *catalog, const WireName *name, GError **error);
