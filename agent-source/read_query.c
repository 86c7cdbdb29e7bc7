#include "agent-source/read_query.h"

#include <inttypes.h>

#include "common/pg/columns.h"

static bool check_rowid(const ReadQuery *query, const WireRowid *rowid, GError **error)
{
    return !rowid || !query->table->relation || rowid->item <= UINT16_MAX
        || error_set(error, ERROR_MALFORMED, "(%u,%u) is no rowid", rowid->page, rowid->item);
}

static bool find_bounds(ReadQuery *query, const WireRead *read, Rowid *last, GError **error)
{
    if (read->n_rowid_cache > WIRE_MAX_ROWID_CACHE || read->n_request_table > WIRE_MAX_REQUESTED_ROWS)
        return error_set(error, ERROR_MALFORMED, "the rowid cache and the request table are limited to %d and %d rows",
                         WIRE_MAX_ROWID_CACHE, WIRE_MAX_REQUESTED_ROWS);
    if (read->end_page && read->end_page <= read->first_page)
        return error_set(error, ERROR_MALFORMED, "the range ends before it begins");
    for (size_t i = 0; i < read->n_rowid_cache; i++) {
        if (!check_rowid(query, read->rowid_cache[i], error))
            return false;
    }
    read_bounds(read, &query->shape.after, last);
    return check_rowid(query, read->last, error);
}

static void add_column(ReadQuery *query, const WireColumn *column, GString *list)
{
    scan_shape_add(&query->shape, column);
    g_string_append(list, ", ");
    sql_append_name(list, column->name);
    if (column->needs_text)
        query->shape.format = ROW_FORMAT_TEXT;
}

static bool list_columns(ReadQuery *query, const WireRead *read, GString *list, GError **error)
{
    const WireTable *table = query->table->description;
    if (read->n_columns > table->n_columns)
        return error_set(error, ERROR_MALFORMED, "more columns are asked for than the table has");
    for (size_t i = 0; i < read->n_columns; i++) {
        size_t index = columns_find(table->columns, table->n_columns, read->columns[i]);
        if (index == table->n_columns)
            return error_set(error, ERROR_MALFORMED, "the table has no column \"%s\"", read->columns[i]);
        add_column(query, table->columns[index], list);
    }
    for (size_t i = 0; read->n_columns == 0 && i < table->n_columns; i++) {
        if (!table->columns[i]->generated)
            add_column(query, table->columns[i], list);
    }
    return true;
}

static void append_rowid(GString *sql, const char *before, Rowid rowid)
{
    g_string_append_printf(sql, "%s'", before);
    rowid_print(sql, rowid);
    g_string_append_c(sql, '\'');
}

static bool append_key(const ReadQuery *query, const WireRequestedRow *row, GString *keys, GError **error)
{
    const WireTable *table = query->table->description;
    if (row->n_key != table->n_key || row->n_key == 0)
        return error_set(error, ERROR_MALFORMED, "a requested row has neither a rowid nor the %zu values of the key",
                         table->n_key);
    g_string_append(keys, keys->len ? ", (" : "(");
    for (size_t i = 0; i < row->n_key; i++) {
        sql_append_literal(keys, row->key[i]);
        g_string_append_printf(keys, "::%s%s", table->columns[table->key[i]]->type, i + 1 < row->n_key ? ", " : ")");
    }
    return true;
}

static bool append_request_table(ReadQuery *query, const WireRead *read, GError **error)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    g_string_append(query->sql, " AND ctid = ANY (ARRAY[NULL::tid");
    for (size_t i = 0; i < read->n_request_table; i++) {
        const WireRequestedRow *row = read->request_table[i];
        if (row->rowid ? !check_rowid(query, row->rowid, error) : !append_key(query, row, keys, error))
            return false;
        if (row->rowid)
            append_rowid(query->sql, ", ", rowid_from_wire(row->rowid));
    }
    g_string_append_c(query->sql, ']');
    if (keys->len) {
        const WireTable *table = query->table->description;
        g_string_append_printf(query->sql,
                               " OPERATOR(pg_catalog.||) ARRAY(SELECT t.ctid FROM ONLY %s t JOIN (VALUES %s) k ON true",
                               query->table->relation->quoted, keys->str);
        for (size_t i = 0; i < table->n_key; i++) {
            g_autofree char *column = sql_name(table->columns[table->key[i]]->name);
            g_string_append_printf(query->sql, " AND t.%s %s k.column%zu", column,
                                   (const char *)query->table->key_operators->pdata[i], i + 1);
        }
        g_string_append_c(query->sql, ')');
    }
    g_string_append_c(query->sql, ')');
    return true;
}

static bool select_rows(ReadQuery *query, const WireRead *read, const char *columns, Rowid last, GError **error)
{
    const Relation *relation = query->table->relation;
    g_autofree char *guard = relation_name_guard(relation);
    g_string_append_printf(query->sql, "SELECT ctid%s FROM ", columns);
    if (*relation->condition)
        g_string_append_printf(query->sql, "(SELECT ctid, * FROM ONLY %s %s\n) t", relation->quoted,
                               relation->condition);
    else
        g_string_append_printf(query->sql, "ONLY %s", relation->quoted);
    g_string_append_printf(query->sql, " WHERE %s", guard);
    if (query->shape.after)
        append_rowid(query->sql, " AND ctid > ", query->shape.after);
    if (last != UINT64_MAX)
        append_rowid(query->sql, " AND ctid <= ", last);
    if (read->n_request_table && !append_request_table(query, read, error))
        return false;
    /* Without a condition on columns, every possible plan goes through the pages in order. */
    if (read->n_request_table || *relation->condition)
        g_string_append(query->sql, " ORDER BY 1");
    return true;
}

static bool select_large_objects(ReadQuery *query, const Catalog *catalog, const WireRead *read, Rowid last,
                                 GError **error)
{
    if (read->n_columns || read->first_page || read->end_page)
        return error_set(error, ERROR_MALFORMED, "large objects are read without columns or a range");
    LargeObjectAccess access = catalog_large_object_access(catalog);
    g_autoptr(GString) requested = g_string_new("{}");
    for (size_t i = 0; i < read->n_request_table; i++) {
        if (!read->request_table[i]->rowid)
            return error_set(error, ERROR_MALFORMED, "large objects have no key");
        sql_array_add(requested, NUMBER(read->request_table[i]->rowid->page));
    }
    g_autofree char *objects =
        g_strdup_printf("(SELECT * FROM %s AS offered WHERE oid = ANY ('%s'))", access.objects, requested->str);
    access.objects = read->n_request_table ? objects : access.objects;
    large_objects_select(query->sql, access, query->shape.after, last);
    return true;
}

ReadQuery *read_query_new(const Catalog *catalog, const WireRead *read, bool as_text, uint64_t row_limit,
                          GError **error)
{
    g_autoptr(ReadQuery) query = g_new0(ReadQuery, 1);
    scan_shape_init(&query->shape, as_text || read->as_text ? ROW_FORMAT_TEXT : ROW_FORMAT_BINARY);
    query->sql = g_string_new("COPY (");

    query->table = catalog_find(catalog, read->table, error);

    Rowid last = 0;
    g_autoptr(GString) columns = g_string_new(NULL);
    if (!query->table || !find_bounds(query, read, &last, error) || !list_columns(query, read, columns, error))
        return NULL;
    if (query->table->relation ? !select_rows(query, read, columns->str, last, error)
                               : !select_large_objects(query, catalog, read, last, error))
        return NULL;
    if (row_limit)
        g_string_append_printf(query->sql, " LIMIT %" PRIu64, row_limit);
    g_string_append(query->sql, query->shape.format == ROW_FORMAT_TEXT ? ") TO STDOUT" : ") TO STDOUT (FORMAT binary)");
    return g_steal_pointer(&query);
}

void read_query_free(ReadQuery *query)
{
    scan_shape_clear(&query->shape);
    g_string_free(query->sql, true);
    g_free(query);
}
