#include "agent-source/catalog.h"

#include <string.h>

#include "agent-source/catalog_objects.h"
#include "agent-source/sql.h"
#include "common/pg/columns.h"
#include "common/pg/instance.h"
#include "common/pg/partitions.h"

static void table_free(void *data)
{
    CatalogTable *table = data;
    g_ptr_array_unref(table->key_operators);
    g_free(table);
}

WireTable *catalog_add_table(Catalog *catalog, const char *schema, const char *name, const Relation *relation)
{
    WireTable *description = wire_table_new();
    description->name = wire_name(schema, name);
    WIRE_ADD(catalog->description, tables, description);

    CatalogTable *table = g_new(CatalogTable, 1);
    *table = (CatalogTable){description, relation, g_ptr_array_new_with_free_func(g_free)};
    g_hash_table_insert(catalog->by_name, sql_qualified(schema, name), table);
    if (relation)
        g_hash_table_insert(catalog->by_oid, GUINT_TO_POINTER(relation->oid), table);
    return description;
}

static CatalogTable *table_of(const Catalog *catalog, Row row, const char *column)
{
    return g_hash_table_lookup(catalog->by_oid, GUINT_TO_POINTER(row_oid(row, column)));
}

static WireTable *description_of(const Catalog *catalog, Row row, const char *column)
{
    return (WireTable *)table_of(catalog, row, column)->description;
}

/* The roots of the partition trees of which a part is not chosen. */
static GHashTable *find_partial_trees(const Selection *selection)
{
    GHashTable *roots = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        if (relation->chosen)
            continue;
        while (relation && relation->parents->len > 0)
            relation = selection_find(selection, g_array_index(relation->parents, Oid, 0));
        g_hash_table_add(roots, (void *)relation);
    }
    return roots;
}

/* Whether two arrays of OIDs, as text, have an element in common. */
static bool overlap(const char *first, const char *second)
{
    if (!first)
        return false;
    g_auto(GStrv) firsts = g_strsplit_set(first, "{,}", -1);
    g_auto(GStrv) seconds = g_strsplit_set(second, "{,}", -1);
    for (char **oid = firsts; *oid; oid++) {
        if (**oid && g_strv_contains((const char *const *)seconds, *oid))
            return true;
    }
    return false;
}

static void name_lineage(WireTable *table, const Selection *selection, const Relation *relation)
{
    g_autoptr(GPtrArray) lineage = selection_lineage(selection, relation);
    table->name->visible = relation->visible;
    for (size_t i = 1; i < lineage->len; i++) {
        const Relation *ancestor = lineage->pdata[i];
        WIRE_ADD(table, ancestors, wire_name(ancestor->schema, ancestor->name));
        table->ancestors[table->n_ancestors - 1]->visible = ancestor->visible;
    }
}

static bool read_tables(Catalog *catalog, Session *session, const Selection *selection, const char *oids,
                        GError **error)
{
    g_autoptr(PGresult) tables = session_query(session, SQL_TABLES, PARAMS(oids), error);
    g_autoptr(PGresult) columns = tables ? columns_query(session, oids, error) : NULL;
    g_autofree char *roots = selection_oids(selection, "p");
    g_autoptr(GHashTable) layouts = columns ? partitions_read_layouts(session, roots, error) : NULL;
    if (!layouts)
        return false;
    g_autoptr(GHashTable) partial_trees = find_partial_trees(selection);
    FOR_ROWS(row, tables) {
        WireTable *table = description_of(catalog, row, "oid");
        const Relation *root = selection_find(selection, row_oid(row, "root"));
        StoredTable stored = table_of(catalog, row, "oid")->stored =
            (StoredTable){(uint64_t)row_number(row, "size_bytes"), (uint32_t)row_number(row, "pages"),
                          row_flag(row, "load_through_root")};
        table->pages = catalog->has_subset ? 0 : stored.pages;
        table->size_bytes = catalog->has_subset ? 0 : stored.size_bytes;
        table->generates_with_functions = row_flag(row, "generates_with_functions");
        table->calls_functions = row_flag(row, "calls_functions") || table->generates_with_functions;
        table->extension = row_copy(row, "extension");
        if (root) {
            table->root = wire_name(root->schema, root->name);
            table->tree_layout = g_strdup(g_hash_table_lookup(layouts, GUINT_TO_POINTER(root->oid)));
            table->whole_tree = !g_hash_table_contains(partial_trees, root);
            table->load_through_root = stored.load_through_root;
        }
    }
    FOR_ROWS(row, columns) {
        WireTable *table = description_of(catalog, row, "relation");
        WIRE_ADD(table, columns, column_from_row(row));
        table->calls_functions |= overlap(row_text(row, "domains"), row_text(first_row(tables), "calling_domains"));
    }
    return true;
}

static bool read_constraints(Catalog *catalog, Session *session, const char *oids, GError **error)
{
    g_autoptr(PGresult) keys = columns_query_keys(session, oids, error);
    g_autoptr(PGresult) checks = keys ? session_query(session, SQL_UNVALIDATED_CHECKS, PARAMS(oids), error) : NULL;
    if (!checks)
        return false;
    FOR_ROWS(row, keys) {
        WireTable *table = description_of(catalog, row, "relation");
        WIRE_ADD(table, key, (uint32_t)columns_find(table->columns, table->n_columns, row_text(row, "name")));
        g_ptr_array_add(table_of(catalog, row, "relation")->key_operators, row_copy(row, "equals"));
    }
    FOR_ROWS(row, checks) {
        WireTable *table = description_of(catalog, row, "relation");
        WIRE_ADD(table, unvalidated_checks, row_copy(row, "name"));
    }
    return true;
}

static bool read_circumstances(WireCatalog *description, Session *session, const Snapshot *snapshot, GError **error)
{
    description->instance = instance_describe(session, error);
    description->collation = description->instance ? columns_default_collation(session, error) : NULL;
    g_autoptr(PGresult) server = description->collation ? session_query(session, SQL_SERVER, NO_PARAMS, error) : NULL;
    for (size_t i = 0; i < snapshot->problems->len; i++)
        WIRE_ADD(description, problems, wire_problem(snapshot->problems->pdata[i]));
    if (server && row_flag(first_row(server), "lacks_feedback")) {
        g_autoptr(GError) warning = NULL;
        error_set(&warning, ERROR_REFUSED,
                  "this standby has hot_standby_feedback off, so any vacuum on its primary can end the lease");
        error_set_hint(&warning,
                       "Run this on the standby: ALTER SYSTEM SET hot_standby_feedback = on; SELECT pg_reload_conf();");
        WIRE_ADD(description, warnings, wire_problem(warning));
    }
    return server != NULL;
}

Catalog *catalog_read(Session *session, Snapshot *snapshot, GError **error)
{
    const Selection *selection = snapshot->selection;
    g_autoptr(Catalog) catalog = g_new0(Catalog, 1);
    catalog->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, table_free);
    catalog->by_oid = g_hash_table_new(NULL, NULL);
    catalog->has_subset = selection->has_subset;
    WireCatalog *description = catalog->description = wire_catalog_new();
    description->snapshot_time = g_strdup(snapshot->time);
    description->search_path = g_strdup(snapshot->search_path);
    description->restricted = selection->restricted;
    description->time_zone = g_strdup(snapshot->time_zone);
    description->server_version = (uint32_t)PQserverVersion(session_connection(session));
    description->encoding = g_strdup(PQparameterStatus(session_connection(session), "server_encoding"));
    for (size_t i = 0; i < selection->idle_excludes->len; i++)
        WIRE_ADD(description, idle_excludes, g_strdup(selection->idle_excludes->pdata[i]));

    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        if (!relation->chosen || relation->kind != 'r')
            continue;
        WireTable *table = catalog_add_table(catalog, relation->schema, relation->name, relation);
        table->kind = relation->extension ? TABLE_KIND(EXTENSION_CONFIGURATION) : TABLE_KIND(ORDINARY);
        table->condition = g_strdup(relation->condition);
        name_lineage(table, selection, relation);
    }
    g_autofree char *oids = selection_oids(selection, "r");
    if (!read_tables(catalog, session, selection, oids, error) || !read_constraints(catalog, session, oids, error))
        return NULL;
    if (!catalog_objects_add(catalog, session, snapshot, error)
        || !read_circumstances(description, session, snapshot, error))
        return NULL;
    return g_steal_pointer(&catalog);
}

static void restrict_table(CatalogTable *table, const Portion *portion)
{
    WireTable *description = (WireTable *)table->description;
    table->portion = portion;
    description->load_through_root =
        table->stored.load_through_root || (description->root && portion->mask && portion->mask->moves_rows);
    description->pages = table->stored.pages;
    description->size_bytes = table->stored.size_bytes;
    if (portion->whole)
        return;
    uint64_t rows = rowset_count(portion->rows);
    description->pages = rows ? rowid_page(rowset_last(portion->rows)) + 1 : 0;
    description->size_bytes = rows * (table->stored.size_bytes / MAX(MAX(rows, portion->node->estimate), 1));
}

static bool check_trees(const Catalog *catalog, const Choice *choice, GError **error)
{
    for (size_t i = 0; i < choice->graph->nodes->len; i++) {
        const Portion *portion = &choice->portions[i];
        const CatalogTable *table =
            g_hash_table_lookup(catalog->by_oid, GUINT_TO_POINTER(portion->node->relation->oid));
        if (table && portion->mask && portion->mask->moves_rows && !table->description->whole_tree)
            return error_set(error, ERROR_REFUSED,
                             "%s cannot be copied without the other partitions of its table, since a mask moves rows "
                             "between them",
                             portion->node->title);
    }
    return true;
}

bool catalog_restrict(Catalog *catalog, const Inquiry *inquiry, const Choice *choice, GError **error)
{
    if (!check_trees(catalog, choice, error) || !catalog_objects_choose(catalog, inquiry, choice, error))
        return false;
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, catalog->by_oid);
    for (void *oid, *table; g_hash_table_iter_next(&tables, &oid, &table);)
        restrict_table(table, choice_portion(choice, graph_find(choice->graph, GPOINTER_TO_UINT(oid))));
    return true;
}

void catalog_free(Catalog *catalog)
{
    g_hash_table_unref(catalog->by_name);
    g_hash_table_unref(catalog->by_oid);
    wire_free(catalog->description);
    g_free(catalog->large_objects);
    g_free(catalog);
}

const CatalogTable *catalog_find(const Catalog *catalog, const WireName *name, GError **error)
{
    g_autofree char *quoted = name ? sql_qualified(name->schema, name->name) : g_strdup("without a name");
    const CatalogTable *table = g_hash_table_lookup(catalog->by_name, quoted);
    if (!table)
        error_set(error, ERROR_MALFORMED, "the lease has no table %s", quoted);
    return table;
}
