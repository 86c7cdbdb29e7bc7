#include "agent-target/plan/destinations.h"

#include "agent-target/plan/mapping.h"
#include "agent-target/sql.h"
#include "common/base/problems.h"
#include "common/pg/bulk.h"
#include "common/pg/columns.h"
#include "common/pg/partitions.h"
#include "common/pg/pattern.h"

/* A relation that the target has. */
typedef struct {
    Row row;
    Layout layout;

} Existing;

typedef struct {
    PGresult *relations;
    GHashTable *by_name, *layouts;
    GHashTable *routes; /* For each partition tree that the run had before, one of those tables. */
    char *role;
    Session *session;
    GPtrArray *problems;
} Survey;

static void existing_free(void *data)
{
    Existing *existing = data;
    g_ptr_array_unref(existing->layout.columns);
    g_array_unref(existing->layout.required);
    g_free(existing);
}

static void survey_clear(Survey *survey)
{
    PQclear(survey->relations);
    g_clear_pointer(&survey->by_name, g_hash_table_unref);
    g_clear_pointer(&survey->layouts, g_hash_table_unref);
    g_clear_pointer(&survey->routes, g_hash_table_unref);
    g_free(survey->role);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* What the target has where the table's load object puts `name`, which may be NULL. */
static Existing *find(const Survey *survey, const Table *table, const WireName *name)
{
    g_autoptr(WireName) place = name ? load_place(table->load, name) : NULL;
    g_autofree char *quoted = name ? sql_qualified(place->schema, place->name) : NULL;
    return quoted ? g_hash_table_lookup(survey->by_name, quoted) : NULL;
}

static bool read_columns(Survey *survey, Session *session, GError **error)
{
    g_autoptr(GHashTable) by_oid = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) oids = g_string_new("{}");
    FOR_ROWS(row, survey->relations) {
        Existing *existing = g_new(Existing, 1);
        *existing =
            (Existing){row, {g_ptr_array_new_with_free_func(wire_free), g_array_new(false, false, sizeof(bool))}};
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
        g_ptr_array_add(existing->layout.columns, column_from_row(row));
        g_array_append_val(existing->layout.required, required);
    }
    return columns != NULL;
}

static void add_place(Bulk *names, const Table *table, const WireName *name)
{
    g_autoptr(WireName) place = load_place(table->load, name);
    bulk_add(names, PARAMS(place->schema, place->name));
}

static bool survey_target(Survey *survey, Session *session, const Run *run, GError **error)
{
    g_autoptr(Bulk) names = bulk_new(2);
    survey->routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < run->tables->len; i++) {
        Table *table = run->tables->pdata[i];
        const WireName *root = table->source->root;
        if (!table_is_large_objects(table))
            add_place(names, table, table->source->name);
        if (root)
            add_place(names, table, root);
        if (root && table->destination)
            g_hash_table_insert(survey->routes, sql_qualified(root->schema, root->name), table);
    }
    survey->role = sql_name(PQuser(session_connection(session)));
    survey->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, existing_free);
    survey->relations = session_query(session, SQL_DESTINATIONS, bulk_parameters(names), error);
    return survey->relations && read_columns(survey, session, error);
}

/*
 * A root that the target has partitioned in its own way, or not at all, takes the rows of all the partitions. So does
 * one whose rows an expression may send to another partition, or that is still to be made from the columns.
 */
static bool goes_through_root(const Survey *survey, const Table *table)
{
    const WireTable *source = table->source;
    if (!source->root)
        return false;
    g_autofree char *tree = sql_qualified(source->root->schema, source->root->name);
    const Table *sibling = g_hash_table_lookup(survey->routes, tree);
    if (sibling && sibling->load == table->load)
        return sibling->routed;
    const Existing *root = find(survey, table, source->root), *own = find(survey, table, source->name);
    const char *layout =
        root ? g_hash_table_lookup(survey->layouts, GUINT_TO_POINTER(row_oid(root->row, "oid"))) : NULL;
    bool differs = root ? table->shaped || g_strcmp0(layout, source->tree_layout) != 0 : table->shaped && !own;
    return (source->whole_tree && differs) || (source->load_through_root && (root || !own));
}

/* An `into` that names one table gathers all that its object matches. */
static bool is_routed(const Survey *survey, const Table *table)
{
    const LoadObject *object = table->load;
    if (object && object->into && pattern_table(object->into))
        return g_strcmp0(pattern_table(object->pattern), table->name) != 0;
    return goes_through_root(survey, table);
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

static bool is_same_name(const WireName *first, const WireName *second)
{
    return g_str_equal(first->schema, second->schema) && g_str_equal(first->name, second->name);
}

static bool resolve(const Survey *survey, Table *table, GError **error)
{
    g_autoptr(WireName) own_place = load_place(table->load, table->source->name);
    table->redirected = !is_same_name(own_place, table->source->name);
    table->shaped = table->redirected || mapping_transforms(table);
    table->routed = table->destination ? table->routed : is_routed(survey, table);
    const WireName *name = table->routed && table->source->root ? table->source->root : table->source->name;
    const Existing *existing = find(survey, table, name);
    table->place = load_place(table->load, name);
    table->destination_label = pattern_for(table->place->schema, table->place->name);
    table->existed = existing != NULL;
    if (!table->destination) {
        bool partitioned = existing ? *row_text(existing->row, "kind") == 'p' : table->routed && !table->shaped;
        table->destination = sql_qualified(table->place->schema, table->place->name);
        table->scope =
            g_strdup_printf("%s%s %s\n", partitioned ? "" : "ONLY ", table->destination, table->source->condition);
    }

    table->given_up = existing && !check_access(survey, table, existing, error);
    table->truncatable = !existing || row_flag(existing->row, "truncatable");
    return !table->given_up
        && mapping_make(survey->session, table, existing ? &existing->layout : NULL, survey->problems, error);
}

/* The rows at one destination are counted and hashed together, so they must be alike. */
static bool check_sharing(const GPtrArray *group, GError **error)
{
    const Table *first = group->pdata[0];
    for (size_t i = 1; first->run->loads && i < group->len; i++) {
        const Table *table = group->pdata[i];
        if (table->as_text == first->as_text && g_strcmp0(table->column_list, first->column_list) == 0
            && g_strcmp0(table->transform, first->transform) == 0
            && g_string_equal(table->select_list, first->select_list))
            continue;
        error_set(error, ERROR_REFUSED, "%s and %s both go into %s, and differ in their columns or transforms",
                  first->label, table->label, table_destination_label(first));
        return error_set_hint(error, "Give each an \"into\" of its own, or drop the columns that only one has.");
    }
    return true;
}

/* A root's rows are those of its partitions. */
static bool check_direct(const Run *run, GError **error)
{
    g_autoptr(GHashTable) destinations = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; run->direct_db && i < run->tables->len; i++)
        g_hash_table_add(destinations, ((Table *)run->tables->pdata[i])->destination);
    for (size_t i = 0; run->direct_db && i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        for (size_t j = 0; j <= (table->source->root ? table->source->n_ancestors : 0); j++) {
            const WireName *name = loads_lineage_at(table->source, j);
            g_autofree char *quoted = sql_qualified(name->schema, name->name);
            if (!g_hash_table_contains(destinations, quoted))
                continue;
            error_set(error, ERROR_REFUSED, "%s would be both read and loaded", table->label);
            return error_set_hint(error, "No destination may be a table that is read, or have one as a partition.");
        }
    }
    return true;
}

/* A name that no table has is a mistake, which would let the column that was meant through. */
static void check_dropped(const Run *run, GPtrArray *problems)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL), objects = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        g_hash_table_add(objects, (void *)table->load);
        FOR_JSON(entry, load_list(table->load, "drop")) {
            if (json_is_string(entry)
                && mapping_find(table->source->columns, table->source->n_columns, json_string_value(entry)))
                g_hash_table_add(found, entry);
        }
    }
    for (size_t i = 0; run->loads && i < run->loads->objects->len; i++) {
        const LoadObject *object = run->loads->objects->pdata[i];
        FOR_JSON(entry, g_hash_table_contains(objects, object) ? load_list(object, "drop") : NULL) {
            GError *problem = NULL;
            if (g_hash_table_contains(found, entry))
                continue;
            error_set(&problem, ERROR_REFUSED, "%s has no column %s at the source, which \"drop\" names", object->table,
                      json_is_string(entry) ? json_string_value(entry) : "");
            g_ptr_array_add(problems, problem);
        }
    }
}

bool destinations_resolve(Session *session, Run *run, const WireCatalog *catalog, GPtrArray *problems, GError **error)
{
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *source = catalog->tables[i];
        Table *table = run_find_table(run, source->name->schema, source->name->name);
        if (!table)
            table = run_add_table(run, source->name->schema, source->name->name, source->kind);
        table->source = source;
        table->load = run_find_load(run, source);
        table->size_bytes = source->size_bytes;
    }
    g_auto(Survey) survey = {.session = session, .problems = problems};
    if (!survey_target(&survey, session, run, error))
        return false;
    guint earlier_problems = problems->len;
    check_dropped(run, problems);
    for (size_t i = 0; i < run->tables->len; i++) {
        if (!resolve(&survey, run->tables->pdata[i], error) && !problems_note(problems, error))
            return false;
    }
    if (!check_direct(run, error))
        return false;
    g_autoptr(GPtrArray) groups = run_group_by_destination(run);
    for (size_t i = 0; problems->len == earlier_problems && i < groups->len; i++) {
        if (!check_sharing(groups->pdata[i], error))
            problems_note(problems, error);
    }
    return true;
}
