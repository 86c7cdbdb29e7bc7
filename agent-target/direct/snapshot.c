#include "agent-target/direct/snapshot.h"

#include "agent-target/managed/loads.h"
#include "agent-target/plan/transform.h"
#include "agent-target/sql.h"
#include "common/pg/columns.h"

enum {
    /* A batch is about this much of its table, and makes one checkpoint. */
    BATCH_BYTES = 8 << 20,
};

static void marked_table_free(void *data)
{
    g_free(((MarkedTable *)data)->quoted);
    g_free(data);
}

void direct_snapshot_free(DirectSnapshot *snapshot)
{
    g_clear_pointer(&snapshot->session, session_close);
    g_free(snapshot->schema);
    g_free(snapshot->lease);
    wire_free(snapshot->catalog);
    g_hash_table_unref(snapshot->tables);
    g_free(snapshot);
}

static WireName *name_in(const DirectSnapshot *snapshot, const char *schema, const char *table)
{
    WireName *name = wire_name(schema, table);
    name->visible = g_str_equal(schema, snapshot->schema);
    return name;
}

/* `row` is the first of the table's, which are one for each ancestor. It is left on the last. */
static WireTable *describe(const DirectSnapshot *snapshot, Row *row)
{
    WireTable *table = wire_table_new();
    table->name = name_in(snapshot, row_text(*row, "schema"), row_text(*row, "name"));
    table->pages = (uint32_t)row_number(*row, "pages");
    table->size_bytes = (uint64_t)row_number(*row, "size_bytes");
    for (Row next = *row; next.index < PQntuples(next.result) && row_oid(next, "oid") == row_oid(*row, "oid")
         && row_text(next, "ancestor");
         next.index++) {
        *row = next;
        WIRE_ADD(table, ancestors, name_in(snapshot, row_text(next, "ancestor_schema"), row_text(next, "ancestor")));
    }
    if (row_oid(*row, "tree"))
        table->root = name_in(snapshot, row_text(*row, "ancestor_schema"), row_text(*row, "ancestor"));
    return table;
}

static GPtrArray *compile(char *const *texts, size_t count, GError **error)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free);
    for (size_t i = 0; i < count; i++) {
        Pattern *pattern = pattern_new(texts[i], error);
        if (!pattern)
            return NULL;
        g_ptr_array_add(patterns, pattern);
    }
    return g_steal_pointer(&patterns);
}

/* Notes in `used` which of the patterns cover the table. */
static bool any_covers(const GPtrArray *patterns, const WireTable *table, bool *used)
{
    bool any = false;
    for (size_t i = 0; i < patterns->len; i++) {
        bool covers = loads_pattern_covers(patterns->pdata[i], table);
        used[i] |= covers;
        any |= covers;
    }
    return any;
}

static void add_table(DirectSnapshot *snapshot, WireTable *table, Row row)
{
    MarkedTable *marked = g_new(MarkedTable, 1);
    *marked =
        (MarkedTable){sql_qualified(table->name->schema, table->name->name), row_oid(row, "file"),
                      (uint32_t)row_number(row, "layout"), table->pages,
                      (uint32_t)MAX(1, (uint64_t)table->pages * BATCH_BYTES / MAX(table->size_bytes, BATCH_BYTES))};
    g_hash_table_insert(snapshot->tables, marked->quoted, marked);
    WIRE_ADD(snapshot->catalog, tables, table);
    if (row_flag(row, "readable"))
        return;
    g_autoptr(GError) problem = NULL;
    error_set(&problem, ERROR_REFUSED, "this role may not read all rows of %s", marked->quoted);
    error_set_hint(&problem,
                   "It needs SELECT, and no row security that applies to it. Or leave the table out with --exclude.");
    WIRE_ADD(snapshot->catalog, problems, wire_problem(problem));
}

/* `used` has a flag for each of the request's tables, and then for each of its excludes. */
static bool check_patterns(const DirectSnapshot *snapshot, const WireOpenRequest *request, const bool *used,
                           GError **error)
{
    for (size_t i = 0; i < request->n_excludes; i++) {
        if (!used[request->n_tables + i])
            WIRE_ADD(snapshot->catalog, idle_excludes, g_strdup(request->excludes[i]));
    }
    for (size_t i = 0; !request->allow_idle_tables && i < request->n_tables; i++) {
        if (!used[i])
            return error_set(error, ERROR_REFUSED, "no table of schema \"%s\" matches --table %s", snapshot->schema,
                             request->tables[i]);
    }
    return true;
}

/* Fills `chosen` with the chosen tables by their OIDs. */
static bool choose(DirectSnapshot *snapshot, const PGresult *rows, const WireOpenRequest *request, GHashTable *chosen,
                   GError **error)
{
    g_autoptr(GPtrArray) wanted = compile(request->tables, request->n_tables, error);
    g_autoptr(GPtrArray) unwanted = wanted ? compile(request->excludes, request->n_excludes, error) : NULL;
    if (!unwanted)
        return false;
    g_autofree bool *used = g_new0(bool, wanted->len + unwanted->len + 1);
    g_autoptr(GHashTable) partial_trees = g_hash_table_new(NULL, NULL);
    FOR_ROWS(row, rows) {
        g_autoptr(WireTable) table = describe(snapshot, &row);
        bool included = any_covers(wanted, table, used) || wanted->len == 0;
        if (any_covers(unwanted, table, used + wanted->len) || !included) {
            g_hash_table_add(partial_trees, GUINT_TO_POINTER(row_oid(row, "tree")));
            continue;
        }
        g_hash_table_insert(chosen, GUINT_TO_POINTER(row_oid(row, "oid")), table);
        add_table(snapshot, g_steal_pointer(&table), row);
    }
    FOR_ROWS(row, rows) {
        WireTable *table = g_hash_table_lookup(chosen, GUINT_TO_POINTER(row_oid(row, "oid")));
        if (table && table->root && table->root->visible)
            table->whole_tree = !g_hash_table_contains(partial_trees, GUINT_TO_POINTER(row_oid(row, "tree")));
    }
    return check_patterns(snapshot, request, used, error);
}

static bool read_columns(Session *session, GHashTable *chosen, GError **error)
{
    g_autoptr(GString) oids = g_string_new("{}");
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, chosen);
    for (void *oid; g_hash_table_iter_next(&tables, &oid, NULL);)
        sql_array_add(oids, NUMBER(GPOINTER_TO_UINT(oid)));
    g_autoptr(PGresult) columns = columns_query(session, oids->str, error);
    g_autoptr(PGresult) keys = columns ? columns_query_keys(session, oids->str, error) : NULL;
    FOR_ROWS(row, columns) {
        WireTable *table = g_hash_table_lookup(chosen, GUINT_TO_POINTER(row_oid(row, "relation")));
        WIRE_ADD(table, columns, column_from_row(row));
    }
    FOR_ROWS(row, keys) {
        WireTable *table = g_hash_table_lookup(chosen, GUINT_TO_POINTER(row_oid(row, "relation")));
        WIRE_ADD(table, key, (uint32_t)columns_find(table->columns, table->n_columns, row_text(row, "name")));
    }
    return keys != NULL;
}

static bool read_circumstances(DirectSnapshot *snapshot, GError **error)
{
    Session *session = snapshot->session;
    WireCatalog *catalog = snapshot->catalog;
    g_autoptr(PGresult) taken = session_run(session, "BEGIN ISOLATION LEVEL REPEATABLE READ;" TRANSFORM_SETTINGS, error)
        ? session_query(session, SQL_DIRECT_SNAPSHOT, PARAMS(snapshot->schema), error)
        : NULL;
    if (!taken || !session_run(session, "SET LOCAL search_path = ''", error))
        return false;
    if (!row_flag(first_row(taken), "has_schema")) {
        error_set(error, ERROR_REFUSED, "this database has no schema \"%s\"", snapshot->schema);
        return error_set_hint(error, "Put double quotes around a name with capitals: --direct '\"Raw\"=mart'.");
    }
    snapshot->lease =
        marks_lease_name(row_text(first_row(taken), "snapshot"), row_text(first_row(taken), "oldest_running"));
    catalog->lease = g_strdup(snapshot->lease);
    catalog->lease_timeout_ms = UINT32_MAX;
    catalog->snapshot_time = row_copy(first_row(taken), "time");
    catalog->search_path = row_copy(first_row(taken), "search_path");
    catalog->time_zone = row_copy(first_row(taken), "time_zone");
    catalog->old_lease_fate = g_strdup("the old one ended with its session");
    catalog->server_version = (uint32_t)PQserverVersion(session_connection(session));
    catalog->encoding = g_strdup(PQparameterStatus(session_connection(session), "server_encoding"));
    char *collation = columns_default_collation(session, error);
    if (collation)
        catalog->collation = collation;
    return collation != NULL;
}

DirectSnapshot *direct_snapshot_take(const char *conninfo, const char *schema, const WireOpenRequest *request,
                                     GError **error)
{
    g_autoptr(DirectSnapshot) snapshot = g_new(DirectSnapshot, 1);
    *snapshot =
        (DirectSnapshot){session_open(conninfo, SESSION_READING, NULL, error), g_strdup(schema), NULL,
                         wire_catalog_new(), g_hash_table_new_full(g_str_hash, g_str_equal, NULL, marked_table_free)};
    if (!snapshot->session || !read_circumstances(snapshot, error))
        return NULL;
    g_autoptr(PGresult) rows = session_query(snapshot->session, SQL_DIRECT_TABLES, PARAMS(schema), error);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    if (!rows || !choose(snapshot, rows, request, chosen, error) || !read_columns(snapshot->session, chosen, error))
        return NULL;
    return g_steal_pointer(&snapshot);
}

static bool confirm_columns(const DirectSnapshot *snapshot, GError **error)
{
    g_autoptr(PGresult) rows = session_query(snapshot->session, SQL_DIRECT_TABLES, PARAMS(snapshot->schema), error);
    FOR_ROWS(row, rows) {
        g_autofree char *quoted = sql_qualified(row_text(row, "schema"), row_text(row, "name"));
        const MarkedTable *table = g_hash_table_lookup(snapshot->tables, quoted);
        if (table && table->layout != (uint32_t)row_number(row, "layout"))
            return marks_lose(quoted, error);
    }
    return rows != NULL;
}

static bool add_sequence(const DirectSnapshot *snapshot, Row row, WireCloseResponse *closing, GError **error)
{
    g_autofree char *table = sql_qualified(row_text(row, "table_schema"), row_text(row, "table_name"));
    g_autofree char *name = sql_qualified(row_text(row, "schema"), row_text(row, "name"));
    g_autofree char *sql = g_strconcat("SELECT last_value, is_called FROM ", name, NULL);
    if (!g_hash_table_contains(snapshot->tables, table))
        return true;
    g_autoptr(PGresult) position = session_query(snapshot->session, sql, NO_PARAMS, error);
    if (!position)
        return false;
    WireSequence *sequence = wire_sequence_new();
    sequence->name = wire_name(row_text(row, "schema"), row_text(row, "name"));
    sequence->table = wire_name(row_text(row, "table_schema"), row_text(row, "table_name"));
    sequence->column = row_copy(row, "column_name");
    sequence->last_value = row_number(first_row(position), "last_value");
    sequence->is_called = row_flag(first_row(position), "is_called");
    WIRE_ADD(closing, sequences, sequence);
    return true;
}

WireCloseResponse *direct_snapshot_close(DirectSnapshot *snapshot, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!session_run(snapshot->session, "COMMIT", &failure)) {
        if (error_is(failure, ERROR_STOPPED))
            error_pass(error, &failure);
        else
            error_set(error, ERROR_LEASE_LOST, "the snapshot's session has ended");
        return NULL;
    }
    g_autoptr(PGresult) sequences = confirm_columns(snapshot, error)
        ? session_query(snapshot->session, SQL_DIRECT_SEQUENCES, NO_PARAMS, error)
        : NULL;
    g_autoptr(WireCloseResponse) closing = wire_close_response_new();
    FOR_ROWS(row, sequences) {
        if (!add_sequence(snapshot, row, closing, error))
            return NULL;
    }
    return sequences ? g_steal_pointer(&closing) : NULL;
}
