/* The tables of a snapshot, described for the target and for reading them. */
#pragma once

#include "agent-source/subset/choice.h"
#include "common/pg/large_objects.h"

/* What a table's description says unless a subset changes it. */
typedef struct {
    uint64_t size_bytes;
    uint32_t pages;
    bool load_through_root;
} StoredTable;

typedef struct {
    const WireTable *description;
    const Relation *relation; /* NULL for the large objects. */
    GPtrArray *key_operators; /* The SQL for equality on each column of the key. */
    StoredTable stored;
    const Portion *portion; /* What is served of it, once a subset's rows are chosen. */
} CatalogTable;

typedef struct {
    WireCatalog *description; /* All but what concerns the lease. */
    GHashTable *by_name, *by_oid;
    char *large_objects; /* SQL for the rows of pg_largeobject_metadata that are served. */
    bool has_subset;
    bool has_large_objects;
    bool large_object_pages_readable;
} Catalog;

/* `session` is in the snapshot's transaction. The catalog refers to the snapshot, and may add to its problems. */
MUST_CHECK Catalog *catalog_read(Session *session, Snapshot *snapshot, GError **error);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/* Serves the rows of `choice`, to which it then refers. On failure nothing has changed. */
MUST_CHECK bool catalog_restrict(Catalog *catalog, const Inquiry *inquiry, const Choice *choice, GError **error);

/* Adds an entry without columns. `relation` is NULL for the large objects. */
WireTable *catalog_add_table(Catalog *catalog, const char *schema, const char *name, const Relation *relation);

static inline LargeObjectAccess catalog_large_object_access(const Catalog *catalog)
{
    return (LargeObjectAccess){catalog->large_objects, catalog->large_object_pages_readable};
}

/* Fails with ERROR_MALFORMED if the name, which may be NULL, is none of the catalog's. */
MUST_CHECK const CatalogTable *catalog_find(const Catalog *catalog, const WireName *name, GError **error);
