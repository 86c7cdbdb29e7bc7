#include "agent-source/catalog.h"

#include <string.h>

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

static WireTable *add_table(Catalog *catalog, const char *schema, const char *name, const Relation *relation)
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
    g_autoptr(GPtrArray) lineage = g_ptr_array_new();
    g_ptr_array_add(lineage, (void *)relation);
    table->name->visible = relation->visible;
    for (size_t i = 0; i < lineage->len; i++) {
        const GArray *parents = ((const Relation *)lineage->pdata[i])->parents;
        for (guint j = 0; j < parents->len; j++) {
            Relation *parent = selection_find(selection, g_array_index(parents, Oid, j));
            if (!parent || g_ptr_array_find(lineage, parent, NULL))
                continue;
            g_ptr_array_add(lineage, parent);
            WIRE_ADD(table, ancestors, wire_name(parent->schema, parent->name));
            table->ancestors[table->n_ancestors - 1]->visible = parent->visible;
        }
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
        table->pages = (uint32_t)row_number(row, "pages");
        table->size_bytes = (uint64_t)row_number(row, "size_bytes");
        table->generates_with_functions = row_flag(row, "generates_with_functions");
        table->calls_functions = row_flag(row, "calls_functions") || table->generates_with_functions;
        table->extension = row_copy(row, "extension");
        if (root) {
            table->root = wire_name(root->schema, root->name);
            table->tree_layout = g_strdup(g_hash_table_lookup(layouts, GUINT_TO_POINTER(root->oid)));
            table->whole_tree = !g_hash_table_contains(partial_trees, root);
            table->load_through_root = row_flag(row, "load_through_root");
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
    g_autoptr(PGresult) keys = session_query(session, SQL_KEYS, PARAMS(oids), error);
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

/* A query for the OIDs that the tables hold, or "" if they have no column for any. */
static char *select_references(const WireCatalog *catalog)
{
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *table = catalog->tables[i];
        for (size_t j = 0; j < table->n_columns; j++) {
            const char *type = table->columns[j]->type;
            bool is_array = g_str_has_suffix(type, "[]");
            if (!large_objects_may_be_in(type))
                continue;
            g_autofree char *column = sql_name(table->columns[j]->name);
            g_autofree char *name = sql_qualified(table->name->schema, table->name->name);
            g_string_append_printf(sql, "%sSELECT %s(%s)::oid FROM ONLY %s", sql->len ? " UNION ALL " : "",
                                   is_array ? "unnest" : "", column, name);
        }
    }
    return g_string_free(sql, false);
}

char *catalog_large_object_query(const Catalog *catalog, const char *template)
{
    GString *sql = g_string_new(template);
    g_string_replace(sql, "{objects}", catalog->large_objects, 0);
    return g_string_free(sql, false);
}

/* They come unless tables were chosen that cannot refer to any. A restricted export has only those referred to. */
static bool read_large_objects(Catalog *catalog, Session *session, Snapshot *snapshot, GError **error)
{
    const Selection *selection = snapshot->selection;
    static const struct {
        const char *name, *type;
        Oid type_oid;
    } COLUMNS[] = {{"start", "bigint", TYPE_INT8},
                   {"data", "bytea", TYPE_BYTEA},
                   {"owner", "text", TYPE_TEXT},
                   {"acl", "text", TYPE_TEXT},
                   {"comment", "text", TYPE_TEXT}};

    g_autofree char *references = select_references(catalog->description);
    if (selection->narrowed && !*references)
        return true;
    catalog->large_objects = selection->restricted
        ? g_strdup_printf("(SELECT * FROM pg_largeobject_metadata WHERE oid IN (%s))", references)
        : g_strdup("pg_largeobject_metadata");
    g_autofree char *sql = catalog_large_object_query(catalog, SQL_LARGE_OBJECTS_SUMMARY);
    g_autoptr(PGresult) summary = session_query(session, sql, NO_PARAMS, error);
    if (!summary)
        return false;
    if (row_text(first_row(summary), "unreadable")) {
        const char *object = row_text(first_row(summary), "unreadable"), *role = row_text(first_row(summary), "role");
        GError *problem = NULL;
        error_set(&problem, ERROR_REFUSED, "role %s may not read large object %s", role, object);
        error_set_hint(&problem,
                       "Run this in the source database:\nGRANT SELECT ON LARGE OBJECT %s TO %s;\n"
                       "For all of them at once: GRANT pg_read_all_data TO %s;",
                       object, role, role);
        g_ptr_array_add(snapshot->problems, problem);
    }
    WireTable *table = add_table(catalog, "pg_catalog", "pg_largeobject", NULL);
    table->kind = TABLE_KIND(LARGE_OBJECTS);
    for (size_t i = 0; selection->restricted && i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        table->partial |= relation->kind == 'r' && !relation->chosen && !relation->withheld;
    }
    table->size_bytes = (uint64_t)row_number(first_row(summary), "size_bytes");
    catalog->has_large_objects = table->size_bytes > 0;
    catalog->large_object_pages_readable = row_flag(first_row(summary), "pages_readable");
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++) {
        WireColumn *column = wire_column_new();
        column->name = g_strdup(COLUMNS[i].name);
        column->type = g_strdup(COLUMNS[i].type);
        column->type_oid = COLUMNS[i].type_oid;
        column->type_modifier = -1;
        WIRE_ADD(table, columns, column);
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
        WireTable *table = add_table(catalog, relation->schema, relation->name, relation);
        table->kind = relation->extension ? TABLE_KIND(EXTENSION_CONFIGURATION) : TABLE_KIND(ORDINARY);
        table->condition = g_strdup(relation->condition);
        name_lineage(table, selection, relation);
    }
    g_autofree char *oids = selection_oids(selection, "r");
    if (!read_tables(catalog, session, selection, oids, error) || !read_constraints(catalog, session, oids, error))
        return NULL;
    if (!read_large_objects(catalog, session, snapshot, error)
        || !read_circumstances(description, session, snapshot, error))
        return NULL;
    return g_steal_pointer(&catalog);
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
