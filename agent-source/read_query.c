#include "agent-source/read_query.h"

#include <inttypes.h>

#include "common/pg/columns.h"

static bool check_rowid(const ReadQuery *query, const WireRowid *rowid, GError **error)
{
    return !rowid || !query->table->relation || rowid->item <= UINT16_MAX
        || error_set(error, ERROR_MALFORMED, "(%u,%u) is no rowid", rowid->page, rowid->item);
}

static bool find_bounds(ReadQuery *query, const WireRead *read, GError **error)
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
    read_bounds(read, &query->shape.after, &query->last);
    query->after = query->shape.after;
    return check_rowid(query, read->last, error);
}

static const TableMask *mask_of(const ReadQuery *query)
{
    return query->table->portion ? query->table->portion->mask : NULL;
}

/* The rows that the query is confined to, or NULL for all. Those of a narrowed one are within any subset. */
static const RowSet *chosen_rows(const ReadQuery *query)
{
    if (query->narrowed)
        return query->narrowed;
    return query->table->portion && !query->table->portion->whole ? query->table->portion->rows : NULL;
}

static void add_column(ReadQuery *query, const WireColumn *column)
{
    scan_shape_add(&query->shape, column);
    mask_append_value(g_string_append(query->columns, ", "), mask_of(query), column->name);
    if (column->needs_text)
        query->shape.format = ROW_FORMAT_TEXT;
}

static bool list_columns(ReadQuery *query, const WireRead *read, GError **error)
{
    const WireTable *table = query->table->description;
    if (read->n_columns > table->n_columns)
        return error_set(error, ERROR_MALFORMED, "more columns are asked for than the table has");
    for (size_t i = 0; i < read->n_columns; i++) {
        size_t index = columns_find(table->columns, table->n_columns, read->columns[i]);
        if (index == table->n_columns)
            return error_set(error, ERROR_MALFORMED, "the table has no column \"%s\"", read->columns[i]);
        add_column(query, table->columns[index]);
    }
    for (size_t i = 0; read->n_columns == 0 && i < table->n_columns; i++) {
        if (!table->columns[i]->generated)
            add_column(query, table->columns[i]);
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

static bool read_request_table(ReadQuery *query, const WireRead *read, GError **error)
{
    query->requested = read->n_request_table ? g_array_new(false, false, sizeof(Rowid)) : NULL;
    for (size_t i = 0; i < read->n_request_table; i++) {
        const WireRequestedRow *row = read->request_table[i];
        if (row->rowid ? !check_rowid(query, row->rowid, error) : !append_key(query, row, query->keys, error))
            return false;
        Rowid rowid = row->rowid ? rowid_from_wire(row->rowid) : 0;
        if (row->rowid && (!chosen_rows(query) || rowset_contains(chosen_rows(query), rowid)))
            g_array_append_val(query->requested, rowid);
    }
    return true;
}

/* Appends a SELECT that ends in its WHERE clause. `rowids` may be NULL for all. */
static void append_select(const ReadQuery *query, const char *columns, const GArray *rowids)
{
    const Relation *relation = query->table->relation;
    if (query->table->portion) {
        portion_append_select(query->sql, query->table->portion, columns, rowids);
        return;
    }
    g_autofree char *guard = relation_name_guard(relation);
    g_string_append_printf(query->sql, "SELECT %s FROM ", columns);
    relation_append_rows(query->sql, relation);
    g_string_append_printf(query->sql, " AS t WHERE %s", guard);
    if (rowids)
        rowids_append_condition(g_string_append(query->sql, " AND "), rowids);
}

/* Keys are compared as the target has them: masked, and only those of `rowids`. */
static void append_key_search(const ReadQuery *query, const GArray *rowids)
{
    const WireTable *table = query->table->description;
    g_autoptr(GString) columns = g_string_new("ctid");
    for (size_t i = 0; i < table->n_key; i++) {
        mask_append_value(g_string_append(columns, ", "), mask_of(query), table->columns[table->key[i]]->name);
        g_string_append_printf(columns, " AS key%zu", i + 1);
    }
    g_string_append(query->sql, " OPERATOR(pg_catalog.||) ARRAY(SELECT t.ctid FROM (");
    append_select(query, columns->str, rowids);
    g_string_append_printf(query->sql, "%s) t JOIN (VALUES %s) k ON true", rowids ? " OFFSET 0" : "", query->keys->str);
    for (size_t i = 0; i < table->n_key; i++)
        g_string_append_printf(query->sql, " AND t.key%zu %s k.column%zu", i + 1,
                               (const char *)query->table->key_operators->pdata[i], i + 1);
    g_string_append_c(query->sql, ')');
}

static void append_request_table(const ReadQuery *query, const GArray *rowids)
{
    g_string_append(query->sql, " AND ctid = ANY (ARRAY[NULL::tid");
    for (guint i = 0; i < query->requested->len; i++)
        append_rowid(query->sql, ", ", g_array_index(query->requested, Rowid, i));
    g_string_append_c(query->sql, ']');
    if (query->keys->len)
        append_key_search(query, rowids);
    g_string_append_c(query->sql, ')');
}

/* Appends the SELECT for the next rows, and moves past them. */
static void select_rows(ReadQuery *query, uint64_t row_limit)
{
    bool filtered = query->requested || *query->table->relation->condition;
    size_t count = row_limit && !filtered ? MIN(row_limit, PORTION_SLICE_ROWS) : PORTION_SLICE_ROWS;
    g_autoptr(GArray) rowids = chosen_rows(query) && (!query->requested || query->keys->len)
        ? rowset_slice(chosen_rows(query), query->after, query->last, count)
        : NULL;
    Rowid last = rowids && rowids->len == count ? g_array_index(rowids, Rowid, count - 1) : query->last;
    bool listed = rowids && !query->requested;
    append_select(query, query->columns->str, listed ? rowids : NULL);
    if (!listed && query->after)
        append_rowid(query->sql, " AND ctid > ", query->after);
    if (!listed && last != UINT64_MAX)
        append_rowid(query->sql, " AND ctid <= ", last);
    if (query->requested)
        append_request_table(query, rowids);
    /* Without a condition on columns, every possible plan goes through the pages in order. */
    if (filtered)
        g_string_append(query->sql, " ORDER BY 1");
    query->after = last;
}

/* Completes the statement at hand. The SELECT for large objects is there from the start. */
static void end_statement(ReadQuery *query, uint64_t row_limit)
{
    if (query->table->relation)
        select_rows(query, row_limit);
    if (row_limit)
        g_string_append_printf(query->sql, " LIMIT %" PRIu64, row_limit);
    g_string_append(query->sql, query->shape.format == ROW_FORMAT_TEXT ? ") TO STDOUT" : ") TO STDOUT (FORMAT binary)");
}

static bool select_large_objects(ReadQuery *query, const Catalog *catalog, const WireRead *read, GError **error)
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
    large_objects_select(query->sql, access, query->after, query->last);
    query->after = query->last;
    return true;
}

ReadQuery *read_query_parse(const Catalog *catalog, const WireRead *read, bool as_text, uint64_t row_limit,
                            GError **error)
{
    g_autoptr(ReadQuery) query = g_new0(ReadQuery, 1);
    scan_shape_init(&query->shape, as_text || read->as_text ? ROW_FORMAT_TEXT : ROW_FORMAT_BINARY);
    query->sql = g_string_new("COPY (");
    query->columns = g_string_new("ctid");
    query->keys = g_string_new(NULL);
    query->row_limit = row_limit;

    query->table = catalog_find(catalog, read->table, error);
    if (!query->table || !find_bounds(query, read, error) || !list_columns(query, read, error))
        return NULL;
    if (catalog->has_subset && query->table->relation && !query->table->portion) {
        error_set(error, ERROR_REFUSED, "the rows of the lease's subset have not been chosen");
        return NULL;
    }
    if (query->table->relation ? !read_request_table(query, read, error)
                               : !select_large_objects(query, catalog, read, error))
        return NULL;
    return g_steal_pointer(&query);
}

void read_query_begin(ReadQuery *query)
{
    end_statement(query, query->row_limit);
}

ReadQuery *read_query_new(const Catalog *catalog, const WireRead *read, bool as_text, uint64_t row_limit,
                          GError **error)
{
    ReadQuery *query = read_query_parse(catalog, read, as_text, row_limit, error);
    if (query)
        read_query_begin(query);
    return query;
}

bool read_query_advance(ReadQuery *query, uint64_t rows)
{
    if (query->after >= query->last || (query->row_limit && rows >= query->row_limit))
        return false;
    g_string_assign(query->sql, "COPY (");
    end_statement(query, query->row_limit ? query->row_limit - rows : 0);
    return true;
}

void read_query_free(ReadQuery *query)
{
    scan_shape_clear(&query->shape);
    g_string_free(query->sql, true);
    g_string_free(query->columns, true);
    g_string_free(query->keys, true);
    g_clear_pointer(&query->requested, g_array_unref);
    g_clear_pointer(&query->narrowed, rowset_free);
    g_free(query);
}
