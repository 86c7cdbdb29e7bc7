#include "agent-target/plan/destinations.h"

#include "agent-target/plan/types.h"
#include "agent-target/sql.h"
#include "common/base/problems.h"
#include "common/pg/bulk.h"
#include "common/pg/columns.h"
#include "common/pg/partitions.h"

/* A relation that the target has. */
typedef struct {
    Row row;
    GPtrArray *columns;
    GArray *required; /* For each column, whether an insert must give it a value. */

} Existing;

typedef struct {
    PGresult *relations;
    GHashTable *by_name, *layouts;
    char *role;
    GPtrArray *problems;
} Survey;

static void existing_free(void *data)
{
    Existing *existing = data;
    g_ptr_array_unref(existing->columns);
    g_array_unref(existing->required);
    g_free(existing);
}

static void survey_clear(Survey *survey)
{
    PQclear(survey->relations);
    g_clear_pointer(&survey->by_name, g_hash_table_unref);
    g_clear_pointer(&survey->layouts, g_hash_table_unref);
    g_free(survey->role);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

static Existing *find(const Survey *survey, const WireName *name)
{
    g_autofree char *quoted = name ? sql_qualified(name->schema, name->name) : NULL;
    return quoted ? g_hash_table_lookup(survey->by_name, quoted) : NULL;
}

static bool read_columns(Survey *survey, Session *session, GError **error)
{
    g_autoptr(GHashTable) by_oid = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) oids = g_string_new("{}");
    FOR_ROWS(row, survey->relations) {
        Existing *existing = g_new(Existing, 1);
        *existing = (Existing){row, g_ptr_array_new_with_free_func(wire_free), g_array_new(false, false, sizeof(bool))};
        g_hash_table_insert(survey->by_name, sql_qualified(row_text(row, "schema"), row_text(row, "name")), existing);
        g_hash_table_insert(by_oid, GUINT_TO_POINTER(row_oid(row, "oid")), existing);
        sql_array_add(oids, row_text(row, "oid"));
    }
    if (PQntuples(survey->relations) == 0)
        return true;
    survey->layouts = partitions_read_layouts(session, oids->str, error);
    g_autoptr(PGresult) columns = survey->layouts ? columns_query(session, oids->str, error) : NULL;
    FOR_ROWS(row, columns) {
        Existing *existing = g_hash_table_lookup(by_oid, GUINT_TO_POINTER(row_oid(row, "relation")));
        bool required = row_flag(row, "required");
        g_ptr_array_add(existing->columns, column_from_row(row));
        g_array_append_val(existing->required, required);
    }
    return columns != NULL;
}

static bool survey_target(Survey *survey, Session *session, const WireCatalog *catalog, GError **error)
{
    g_autoptr(Bulk) names = bulk_new(2);
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *table = catalog->tables[i];
        if (table->kind != TABLE_KIND(LARGE_OBJECTS))
            bulk_add(names, PARAMS(table->name->schema, table->name->name));
        if (table->root)
            bulk_add(names, PARAMS(table->root->schema, table->root->name));
    }
    survey->role = sql_name(PQuser(session_connection(session)));
    survey->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, existing_free);
    survey->relations = session_query(session, SQL_DESTINATIONS, bulk_parameters(names), error);
    return survey->relations && read_columns(survey, session, error);
}

/* A root that the target has partitioned in its own way, or not at all, takes the rows of all the partitions. */
static bool goes_through_root(const Survey *survey, const Table *table)
{
    const WireTable *source = table->source;
    const Existing *root = find(survey, source->root);
    if (table->destination)
        return source->root && !g_str_equal(table->destination, table->quoted);
    const char *layout =
        root ? g_hash_table_lookup(survey->layouts, GUINT_TO_POINTER(row_oid(root->row, "oid"))) : NULL;
    return (root && source->whole_tree && g_strcmp0(layout, source->tree_layout) != 0)
        || (source->load_through_root && (root || !find(survey, source->name)));
}

static bool check_access(const Survey *survey, const Table *table, const Existing *existing, GError **error)
{
    if (!strchr("rp", *row_text(existing->row, "kind"))) {
        error_set(error, ERROR_REFUSED, "%s exists at the target, and is not a table", table->destination);
        return error_set_hint(error, "Drop or rename it, or leave the table out with --exclude.");
    }
    if (!table->run->read_only && !row_flag(existing->row, "writable")) {
        error_set(error, ERROR_REFUSED, "role %s may not load %s", survey->role, table->destination);
        return error_set_hint(error,
                              "Connect as its owner, or run this in the target database:\n"
                              "GRANT SELECT, INSERT, TRUNCATE ON %s TO %s;",
                              table->destination, survey->role);
    }
    if (row_flag(existing->row, "rows_hidden")) {
        error_set(error, ERROR_REFUSED, "row-level security applies to role %s on %s", survey->role,
                  table->destination);
        return error_set_hint(error, "Connect as the table's owner.");
    }
    return true;
}

static bool refuse_column(const Table *table, const WireColumn *from, const WireColumn *to, GError **error)
{
    g_autofree char *name = sql_name(from->name), *type = types_describe(from);
    if (!to) {
        error_set(error, ERROR_REFUSED, "%s has no column %s at the target", table->destination, name);
        return error_set_hint(error, "Add it:\nALTER TABLE %s ADD COLUMN %s %s;", table->destination, name, type);
    }
    if (to->generated) {
        error_set(error, ERROR_REFUSED, "column %s of %s is generated at the target, and not at the source", name,
                  table->destination);
        return error_set_hint(error, "Make it an ordinary column:\nALTER TABLE %s ALTER COLUMN %s DROP EXPRESSION;",
                              table->destination, name);
    }
    g_autofree char *other = types_describe(to);
    error_set(error, ERROR_REFUSED, "values of column %s of %s could change on the way", name, table->destination);
    error_set_detail(error, "It is %s at the source, and %s at the target.", type, other);
    return error_set_hint(error,
                          "Give the target's column the source's type, with ALTER TABLE %s ALTER COLUMN %s TYPE.",
                          table->destination, name);
}

static void note_difference(Table *table, const WireColumn *from, const WireColumn *to)
{
    g_autofree char *there = from ? types_describe(from) : g_strdup("missing"),
                    *here = to ? types_describe(to) : g_strdup("missing");
    if (!g_str_equal(there, here))
        g_ptr_array_add(table->column_differences,
                        g_strdup_printf("column \"%s\" is %s at the source, and %s at the target",
                                        from ? from->name : to->name, there, here));
}

/* For a column that cannot hold the source's values. A run that only reads reports its table, and goes on. */
static void give_up_or_refuse(const Survey *survey, Table *table, const WireColumn *from, const WireColumn *to)
{
    if (table->run->read_only) {
        table->given_up = true;
        return;
    }
    GError *problem = NULL;
    refuse_column(table, from, to, &problem);
    g_ptr_array_add(survey->problems, problem);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(WireColumn *const *)a)->name, (*(WireColumn *const *)b)->name);
}

/* Chooses the table's columns, and says whether one of them needs the text format. */
static bool match_columns(const Survey *survey, Table *table, const Existing *existing)
{
    bool as_text = false;
    size_t count = table->source->n_columns;
    g_autofree WireColumn **columns = g_memdup2(table->source->columns, count * sizeof(WireColumn *));
    /* Partitions may order their columns differently, and rows that share a destination must hash alike. */
    if (count > 0 && !g_str_equal(table->destination, table->quoted))
        qsort(columns, count, sizeof(WireColumn *), compare_names);
    for (size_t i = 0; i < count; i++) {
        WireColumn *from = columns[i];
        const WireColumn *to = from;
        if (existing) {
            size_t index = columns_find((WireColumn **)existing->columns->pdata, existing->columns->len, from->name);
            to = index < existing->columns->len ? existing->columns->pdata[index] : NULL;
            note_difference(table, from, to);
        }
        if (from->generated && (!to || to->generated))
            continue;
        TypeMatch match = to && (!to->generated || table->run->read_only) ? types_match(from, to) : TYPES_LOSSY;
        if (match == TYPES_LOSSY) {
            give_up_or_refuse(survey, table, from, to);
            continue;
        }
        as_text |= match != TYPES_SAME || from->needs_text || to->needs_text;
        LengthLimit limit = {table->columns->len, types_length_limit(from, to)};
        if (limit.characters)
            g_array_append_val(table->length_limits, limit);
        g_autofree char *value = types_read_back(from, to);
        g_string_append_printf(table->select_list, "%s%s", table->columns->len ? ", " : "", value);
        g_ptr_array_add(table->columns, from);
    }
    return as_text;
}

static bool check_extra_columns(Table *table, const Existing *existing, GError **error)
{
    for (guint i = 0; i < existing->columns->len; i++) {
        const WireColumn *column = existing->columns->pdata[i];
        if (columns_find(table->source->columns, table->source->n_columns, column->name) < table->source->n_columns)
            continue;
        note_difference(table, NULL, column);
        if (!g_array_index(existing->required, bool, i) || table->run->read_only)
            continue;
        g_autofree char *name = sql_name(column->name);
        error_set(error, ERROR_REFUSED, "column %s of %s is NOT NULL, and the source does not have it", name,
                  table->destination);
        return error_set_hint(error, "Give it a default, or run:\nALTER TABLE %s ALTER COLUMN %s DROP NOT NULL;",
                              table->destination, name);
    }
    return true;
}

static char *list_columns(const Table *table)
{
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < table->columns->len; i++) {
        g_string_append(list, i ? ", " : "");
        sql_append_name(list, ((const WireColumn *)table->columns->pdata[i])->name);
    }
    return g_string_free(list, false);
}

static bool resolve(const Survey *survey, Table *table, GError **error)
{
    bool through_root = goes_through_root(survey, table);
    const WireName *name = through_root ? table->source->root : table->source->name;
    const Existing *existing = find(survey, name);
    table->existed = existing != NULL;
    if (!table->destination) {
        bool partitioned = existing ? *row_text(existing->row, "kind") == 'p' : through_root;
        table->destination = sql_qualified(name->schema, name->name);
        table->routed = through_root;
        table->scope =
            g_strdup_printf("%s%s %s\n", partitioned ? "" : "ONLY ", table->destination, table->source->condition);
    }

    table->given_up = existing && !check_access(survey, table, existing, error);
    if (table->given_up)
        return false;
    bool as_text = match_columns(survey, table, existing) || table->as_text;
    table->truncatable = !existing || row_flag(existing->row, "truncatable");
    char *column_list = list_columns(table);
    table->restart |= as_text != table->as_text || g_strcmp0(column_list, table->column_list) != 0;
    table->as_text = as_text;
    g_free(table->column_list);
    table->column_list = column_list;
    return !existing || check_extra_columns(table, existing, error);
}

bool destinations_resolve(Session *session, Run *run, const WireCatalog *catalog, GPtrArray *problems, GError **error)
{
    g_auto(Survey) survey = {.problems = problems};
    if (!survey_target(&survey, session, catalog, error))
        return false;
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *source = catalog->tables[i];
        Table *table = run_find_table(run, source->name->schema, source->name->name);
        if (!table)
            table = run_add_table(run, source->name->schema, source->name->name, source->kind);
        table->source = source;
        table->size_bytes = source->size_bytes;
        if (!resolve(&survey, table, error) && !problems_note(problems, error))
            return false;
    }
    return true;
}
