#include "agent-source/extract/description.h"

/* Maps the OID of each relation that the export offers to its index in the manifest, plus one. */
static GHashTable *add_relations(const Selection *selection, WireManifest *manifest)
{
    GHashTable *places = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        if (relation->withheld || !selection_brings(selection, relation))
            continue;
        WireStoredRelation *stored = wire_stored_relation_new();
        stored->name = wire_name(relation->schema, relation->name);
        stored->name->visible = relation->visible;
        stored->kind = (uint8_t)relation->kind;
        WIRE_ADD(manifest, relations, stored);
        g_hash_table_insert(places, GUINT_TO_POINTER(relation->oid), GSIZE_TO_POINTER(manifest->n_relations));
    }
    return places;
}

static size_t place_of(GHashTable *places, Oid oid)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(places, GUINT_TO_POINTER(oid)));
}

static void describe_relations(const Selection *selection, WireManifest *manifest)
{
    g_autoptr(GHashTable) places = add_relations(selection, manifest);
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        size_t place = place_of(places, relation->oid);
        for (guint j = 0; place && j < relation->parents->len; j++) {
            size_t parent = place_of(places, g_array_index(relation->parents, Oid, j));
            if (parent)
                WIRE_ADD(manifest->relations[place - 1], parents, (uint32_t)parent - 1);
        }
    }
}

bool description_read(const LeaseCall *call, DumpFile **dump, WireManifest *manifest, GError **error)
{
    describe_relations(lease_snapshot(call->lease)->selection, manifest);
    manifest->schema = schema_read(call, dump, false, error);
    if (!manifest->schema)
        return false;
    session_rollback(call->session);
    manifest->schema_without_owners = schema_read(call, dump, true, error);
    return manifest->schema_without_owners != NULL;
}
