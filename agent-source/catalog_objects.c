#include "agent-source/catalog_objects.h"

#include "agent-source/sql.h"
#include "common/base/problems.h"
#include "common/pg/columns.h"

/* SQL for the OIDs in a column of a row, or NULL if its type holds none. */
static char *list_references(const WireColumn *column, const TableMask *mask)
{
    if (!large_objects_may_be_in(column->type))
        return NULL;
    GString *sql = g_string_new(g_str_has_suffix(column->type, "[]") ? "unnest(" : "(");
    mask_append_value(sql, mask, column->name);
    return g_string_free(g_string_append(sql, ")::oid"), false);
}

/* A query for the OIDs that the tables hold, or "" if they have no column for any. */
static char *select_references(const WireCatalog *catalog)
{
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *table = catalog->tables[i];
        g_autofree char *name = sql_qualified(table->name->schema, table->name->name);
        for (size_t j = 0; j < table->n_columns; j++) {
            g_autofree char *oids = list_references(table->columns[j], NULL);
            if (oids)
                g_string_append_printf(sql, "%sSELECT %s FROM ONLY %s", sql->len ? " UNION ALL " : "", oids, name);
        }
    }
    return g_string_free(sql, false);
}

static char *fill_in(const char *template, const char *objects)
{
    GString *sql = g_string_new(template);
    g_string_replace(sql, "{objects}", objects, 0);
    return g_string_free(sql, false);
}

char *catalog_objects_query(const Catalog *catalog, const char *template)
{
    return fill_in(template, catalog->large_objects);
}

static PGresult *summarize(Session *session, const char *objects, GError **error)
{
    g_autofree char *sql = fill_in(SQL_LARGE_OBJECTS_SUMMARY, objects);
    return session_query(session, sql, NO_PARAMS, error);
}

static bool check_readable(Row summary, GError **error)
{
    const char *object = row_text(summary, "unreadable"), *role = row_text(summary, "role");
    if (!object)
        return true;
    error_set(error, ERROR_REFUSED, "role %s may not read large object %s", role, object);
    return error_set_hint(error,
                          "Run this in the source database:\nGRANT SELECT ON LARGE OBJECT %s TO %s;\n"
                          "For all of them at once: GRANT pg_read_all_data TO %s;",
                          object, role, role);
}

static void serve_objects(Catalog *catalog, const char *objects, Row summary)
{
    WireTable *table = catalog->description->tables[catalog->description->n_tables - 1];
    g_free(catalog->large_objects);
    catalog->large_objects = g_strdup(objects);
    table->size_bytes = (uint64_t)row_number(summary, "size_bytes");
    catalog->has_large_objects = table->size_bytes > 0;
    catalog->large_object_pages_readable = row_flag(summary, "pages_readable");
}

static void describe(Catalog *catalog, const Selection *selection)
{
    static const struct {
        const char *name, *type;
        Oid type_oid;
    } COLUMNS[] = {{"start", "bigint", TYPE_INT8},
                   {"data", "bytea", TYPE_BYTEA},
                   {"owner", "text", TYPE_TEXT},
                   {"acl", "text", TYPE_TEXT},
                   {"comment", "text", TYPE_TEXT}};
    WireTable *table = catalog_add_table(catalog, "pg_catalog", "pg_largeobject", NULL);
    table->kind = TABLE_KIND(LARGE_OBJECTS);
    for (size_t i = 0; selection->restricted && i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        table->partial |= relation->kind == 'r' && !relation->chosen && !relation->withheld;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++) {
        WireColumn *column = wire_column_new();
        column->name = g_strdup(COLUMNS[i].name);
        column->type = g_strdup(COLUMNS[i].type);
        column->type_oid = COLUMNS[i].type_oid;
        column->type_modifier = -1;
        WIRE_ADD(table, columns, column);
    }
}

bool catalog_objects_add(Catalog *catalog, Session *session, Snapshot *snapshot, GError **error)
{
    const Selection *selection = snapshot->selection;
    g_autofree char *references = select_references(catalog->description);
    if (selection->narrowed && !*references)
        return true;
    g_autofree char *objects = selection->restricted
        ? g_strdup_printf("(SELECT * FROM pg_largeobject_metadata WHERE oid IN (%s))",
                          selection->has_subset ? "NULL" : references)
        : g_strdup("pg_largeobject_metadata");
    g_autoptr(PGresult) summary = summarize(session, objects, error);
    if (!summary)
        return false;
    describe(catalog, selection);
    serve_objects(catalog, objects, first_row(summary));
    return check_readable(first_row(summary), error) || problems_note(snapshot->problems, error);
}

static bool add_references(GString *oids, const Inquiry *inquiry, const Portion *portion, const WireColumn *column,
                           GError **error)
{
    g_autofree char *references = list_references(column, portion->mask);
    if (!references)
        return true;
    PortionQuery query = {"SELECT oid FROM pg_catalog.pg_largeobject_metadata WHERE oid IN (", references, ")"};
    g_autoptr(GPtrArray) results = portion_query(portion, inquiry, query, error);
    for (size_t i = 0; results && i < results->len; i++) {
        FOR_ROWS(row, (PGresult *)results->pdata[i])
            sql_array_add(oids, row_text(row, "oid"));
    }
    return results != NULL;
}

bool catalog_objects_choose(Catalog *catalog, const Inquiry *inquiry, const Choice *choice, GError **error)
{
    if (!catalog->large_objects)
        return true;
    g_autoptr(GString) oids = g_string_new("{}");
    for (size_t i = 0; i < choice->graph->nodes->len; i++) {
        const Portion *portion = &choice->portions[i];
        const CatalogTable *table =
            g_hash_table_lookup(catalog->by_oid, GUINT_TO_POINTER(portion->node->relation->oid));
        for (size_t j = 0; table && j < table->description->n_columns; j++) {
            if (!add_references(oids, inquiry, portion, table->description->columns[j], error))
                return false;
        }
    }
    g_autofree char *objects =
        g_strdup_printf("(SELECT * FROM pg_largeobject_metadata WHERE oid IN (SELECT unnest('%s'::oid[])))", oids->str);
    g_autoptr(PGresult) summary =
        inquiry_run(inquiry, "", "", error) ? summarize(inquiry->session, objects, error) : NULL;
    if (!summary || !check_readable(first_row(summary), error))
        return false;
    serve_objects(catalog, objects, first_row(summary));
    return true;
}
