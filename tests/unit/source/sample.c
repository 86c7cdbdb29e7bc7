#include "tests/unit/source/sample.h"

#include "common/pg/columns.h"
#include "common/pg/text.h"

static CatalogTable *add_table(Catalog *catalog, const char *schema, const char *name, const char *condition)
{
    WireTable *description = wire_table_new();
    description->name = wire_name(schema, name);
    WIRE_ADD(catalog->description, tables, description);

    Relation relation = {
        .oid = TYPE_FIRST_LOCAL, .quoted = sql_qualified(schema, name), .condition = (char *)condition};
    CatalogTable *table = g_new(CatalogTable, 1);
    *table = (CatalogTable){description, condition ? g_memdup2(&relation, sizeof relation) : NULL, g_ptr_array_new()};
    g_hash_table_insert(catalog->by_name, relation.quoted, table);
    return table;
}

static WireColumn *add_column(CatalogTable *table, const char *name, const char *type, bool in_key)
{
    WireTable *description = (WireTable *)table->description;
    WireColumn *column = wire_column_new();
    column->name = g_strdup(name);
    column->type = g_strdup(type);
    if (in_key) {
        WIRE_ADD(description, key, (uint32_t)description->n_columns);
        g_ptr_array_add(table->key_operators, (char *)"OPERATOR(pg_catalog.=)");
    }
    WIRE_ADD(description, columns, column);
    return column;
}

const Catalog *sample_catalog(void)
{
    static Catalog catalog;
    if (catalog.description)
        return &catalog;
    catalog.description = wire_catalog_new();
    catalog.by_name = g_hash_table_new(g_str_hash, g_str_equal);
    catalog.large_objects = (char *)"SELECT * FROM pg_catalog.pg_largeobject_metadata";

    CatalogTable *keyed = add_table(&catalog, "s", "t", "");
    add_column(keyed, "k", "text", true);
    add_column(keyed, "a", "integer[]", false);
    add_column(keyed, "g", "integer", false)->generated = true;

    CatalogTable *awkward = add_table(&catalog, "'", "\"", "WHERE true -- a comment");
    add_column(awkward, "'", "text", true);
    add_column(awkward, "\"", "integer", true);
    add_column(awkward, "r", "regclass", false)->needs_text = true;

    add_table(&catalog, "s", "u", "");
    add_column(add_table(&catalog, "pg_catalog", "pg_largeobject", NULL), "data", "bytea", false);
    return &catalog;
}

/* Moves `*at` from an opening quote to the closing one. */
static bool take_quoted(const char **at, GString *contents)
{
    char quote = **at;
    for (++*at; **at; ++*at) {
        if (**at == quote && (*at)[1] != quote)
            return true;
        *at += **at == quote;
        g_string_append_c(contents, **at);
    }
    return false;
}

char *sample_split_sql(const char *sql, GPtrArray *literals)
{
    g_autoptr(GString) rest = g_string_new(NULL);
    for (const char *at = sql; *at; at++) {
        g_string_append_c(rest, *at);
        if (*at == '"' && !take_quoted(&at, rest))
            return NULL;
        if (*at != '\'')
            continue;
        g_autoptr(GString) literal = g_string_new(NULL);
        if (!take_quoted(&at, literal))
            return NULL;
        if (literals)
            g_ptr_array_add(literals, g_strdup(literal->str));
    }
    return g_strdup(rest->str);
}

static WireRequestedRow *with_empty_key(const WireRequestedRow *row)
{
    WireRequestedRow *twin = wire_requested_row_new();
    twin->rowid = row->rowid ? wire_rowid(rowid_from_wire(row->rowid)) : NULL;
    for (size_t i = 0; i < row->n_key; i++)
        WIRE_ADD(twin, key, g_strdup(""));
    return twin;
}

bool sample_is_only_literals(const WireRead *read, const ReadQuery *query)
{
    if (!query->table->relation)
        return read->n_request_table == 0;
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(wire_free);
    for (size_t i = 0; i < read->n_request_table; i++)
        g_ptr_array_add(rows, with_empty_key(read->request_table[i]));
    WireRead twin = *read;
    twin.request_table = (WireRequestedRow **)rows->pdata;
    g_autoptr(ReadQuery) harmless =
        read_query_new(sample_catalog(), &twin, query->shape.format == ROW_FORMAT_TEXT, 0, NULL);
    g_autofree char *seen = sample_split_sql(query->sql->str, NULL);
    g_autofree char *wanted = harmless ? sample_split_sql(harmless->sql->str, NULL) : NULL;
    return seen && wanted && g_str_equal(seen, wanted);
}
