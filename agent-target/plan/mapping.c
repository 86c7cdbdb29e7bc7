#include "agent-target/plan/mapping.h"

#include "agent-target/plan/transform.h"
#include "agent-target/plan/types.h"
#include "common/base/problems.h"
#include "common/pg/columns.h"

typedef struct {
    Session *session;
    Table *table;
    const Layout *layout;
    GPtrArray *problems;
    Transform *transform;
    GPtrArray *offered; /* The source's columns, less those that are dropped. */
    bool as_text;
} Mapping;

static char *as_identifier(const char *typed)
{
    size_t length = strlen(typed);
    if (length < 3 || typed[0] != '"' || typed[length - 1] != '"')
        return g_ascii_strdown(typed, -1);
    GString *name = g_string_new_len(typed + 1, (gssize)length - 2);
    g_string_replace(name, "\"\"", "\"", 0);
    return g_string_free(name, false);
}

const WireColumn *mapping_find(WireColumn *const *columns, size_t count, const char *typed)
{
    g_autofree char *identifier = as_identifier(typed);
    size_t index = columns_find(columns, count, typed);
    index = index < count ? index : columns_find(columns, count, identifier);
    return index < count ? columns[index] : NULL;
}

static const WireColumn *find_at_source(const Table *table, const char *typed)
{
    return typed ? mapping_find(table->source->columns, table->source->n_columns, typed) : NULL;
}

static bool is_dropped(const Table *table, const WireColumn *column)
{
    FOR_JSON(entry, load_list(table->load, "drop")) {
        if (find_at_source(table, json_string_value(entry)) == column)
            return true;
    }
    return false;
}

bool mapping_transforms(const Table *table)
{
    FOR_JSON(entry, load_list(table->load, "drop")) {
        if (find_at_source(table, json_string_value(entry)))
            return true;
    }
    return json_array_size(load_list(table->load, "set")) > 0;
}

static bool is_computed(const Table *table, const char *column)
{
    return g_ptr_array_find_with_equal_func(table->computed, column, g_str_equal, NULL);
}

bool mapping_keeps(const Table *table, const char *column)
{
    const WireTable *source = table->source;
    size_t index = columns_find(source->columns, source->n_columns, column);
    return index < source->n_columns && !is_computed(table, column) && !is_dropped(table, source->columns[index])
        && !g_ptr_array_find(table->inputs, source->columns[index], NULL);
}

static bool refuse_column(const Table *table, const WireColumn *from, const WireColumn *to, GError **error)
{
    g_autofree char *name = sql_name(from->name), *type = types_describe(from);
    if (!to) {
        error_set(error, ERROR_REFUSED, "%s has no column %s at the target", table->destination, name);
        return error_set_hint(error, "%s it:\nALTER TABLE %s ADD COLUMN %s %s;",
                              table->load ? "List it under \"drop\", or add" : "Add", table->destination, name, type);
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
                          "Give the target's column the source's type, with ALTER TABLE %s ALTER COLUMN %s TYPE%s.",
                          table->destination, name, table->load ? ", or convert it under \"set\"" : "");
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
static void give_up_or_refuse(const Mapping *mapping, const WireColumn *from, const WireColumn *to)
{
    if (mapping->table->run->read_only) {
        mapping->table->given_up = true;
        return;
    }
    GError *problem = NULL;
    refuse_column(mapping->table, from, to, &problem);
    g_ptr_array_add(mapping->problems, problem);
}

static const WireColumn *counterpart(const Mapping *mapping, const WireColumn *from)
{
    if (!mapping->layout)
        return from;
    const GPtrArray *columns = mapping->layout->columns;
    size_t index = columns_find((WireColumn **)columns->pdata, columns->len, from->name);
    return index < columns->len ? columns->pdata[index] : NULL;
}

static bool read_computed(const Mapping *mapping, GError **error)
{
    Table *table = mapping->table;
    const GPtrArray *columns = mapping->layout ? mapping->layout->columns : NULL;
    FOR_JSON(entry, load_list(table->load, "set")) {
        const char *typed = json_text(entry, "column");
        const WireColumn *column =
            columns ? mapping_find((WireColumn **)columns->pdata, columns->len, typed) : find_at_source(table, typed);
        if (!column && columns && !table->run->read_only) {
            error_set(error, ERROR_REFUSED, "%s has no column %s at the target, which \"set\" names",
                      table->destination, typed);
            return error_set_hint(error, "Correct the name, or add the column with ALTER TABLE %s ADD COLUMN.",
                                  table->destination);
        }
        char *name = column ? g_strdup(column->name) : as_identifier(typed);
        if (!column && columns)
            g_ptr_array_add(table->column_differences, g_strdup_printf("column \"%s\" is missing at the target", name));
        g_ptr_array_add(table->computed, name);
        transform_compute(mapping->transform, name, json_text(entry, "to"));
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(WireColumn *const *)a)->name, (*(WireColumn *const *)b)->name);
}

static void list_offered(const Mapping *mapping)
{
    const Table *table = mapping->table;
    for (size_t i = 0; i < table->source->n_columns; i++) {
        if (!is_dropped(table, table->source->columns[i]))
            g_ptr_array_add(mapping->offered, table->source->columns[i]);
    }
    /* Partitions may order their columns differently, and rows that share a destination must hash alike. */
    if (table->routed || table->redirected)
        g_ptr_array_sort(mapping->offered, compare_names);
    for (size_t i = 0; i < mapping->offered->len; i++)
        transform_offer(mapping->transform, mapping->offered->pdata[i],
                        counterpart(mapping, mapping->offered->pdata[i]));
}

/* What only expressions read cannot be read back from the target, so a run that compares does without it. */
static void add_input(Mapping *mapping, WireColumn *from)
{
    Table *table = mapping->table;
    g_ptr_array_add(table->inputs, from);
    if (table->run->read_only)
        return;
    mapping->as_text |= from->needs_text;
    g_ptr_array_add(table->columns, from);
    transform_fetch(mapping->transform, from);
}

static void add_kept(Mapping *mapping, WireColumn *from, const WireColumn *to)
{
    Table *table = mapping->table;
    TypeMatch match =
        to && (!to->generated || table->run->read_only || to == from) ? types_match(from, to) : TYPES_LOSSY;
    if (match == TYPES_LOSSY) {
        give_up_or_refuse(mapping, from, to);
        return;
    }
    mapping->as_text |= match != TYPES_SAME || from->needs_text || to->needs_text;
    LengthLimit limit = {table->columns->len, types_length_limit(from, to)};
    if (limit.characters)
        g_array_append_val(table->length_limits, limit);
    g_autofree char *value = types_read_back(from, to);
    g_string_append_printf(table->select_list, "%s%s", table->select_list->len ? ", " : "", value);
    g_ptr_array_add(table->columns, from);
    transform_fetch(mapping->transform, from);
    transform_keep(mapping->transform, from, to);
}

static bool map_column(Mapping *mapping, WireColumn *from, GError **error)
{
    Table *table = mapping->table;
    const WireColumn *to = counterpart(mapping, from);
    bool recomputed = from->generated && (!to || to->generated) && (mapping->layout || !table->shaped);
    bool is_input = is_computed(table, from->name);
    if (!is_input && (!to || recomputed)
        && !transform_reads(mapping->transform, mapping->session, from, &is_input, error))
        return false;
    if (mapping->layout && !is_input)
        note_difference(table, from, to);
    if (is_input && !(recomputed && table->run->read_only))
        add_input(mapping, from);
    else if (!recomputed)
        add_kept(mapping, from, to);
    return true;
}

static bool check_extra_columns(const Mapping *mapping, GError **error)
{
    Table *table = mapping->table;
    for (guint i = 0; mapping->layout && i < mapping->layout->columns->len; i++) {
        const WireColumn *column = mapping->layout->columns->pdata[i];
        const GPtrArray *offered = mapping->offered;
        if (is_computed(table, column->name)
            || columns_find((WireColumn **)offered->pdata, offered->len, column->name) < offered->len)
            continue;
        bool dropped = find_at_source(table, column->name) != NULL;
        if (!dropped && !table->shaped)
            note_difference(table, NULL, column);
        if (!g_array_index(mapping->layout->required, bool, i) || table->run->read_only)
            continue;
        g_autofree char *name = sql_name(column->name);
        error_set(error, ERROR_REFUSED, "column %s of %s is NOT NULL, and %s", name, table->destination,
                  dropped ? "it is listed under \"drop\"" : "the source does not have it");
        return error_set_hint(error, "Give it a default%s, or run:\nALTER TABLE %s ALTER COLUMN %s DROP NOT NULL;",
                              table->load ? " or a value under \"set\"" : "", table->destination, name);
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

static char *describe_transform(const Table *table)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < table->source->n_columns; i++) {
        if (is_dropped(table, table->source->columns[i]))
            g_string_append_printf(text, "%sdrop %s", text->len ? "; " : "", table->source->columns[i]->name);
    }
    FOR_JSON(entry, load_list(table->load, "set"))
        g_string_append_printf(text, "%sset %s to %s", text->len ? "; " : "", json_text(entry, "column"),
                               json_text(entry, "to"));
    return g_string_free(text, false);
}

/* Says whether the text has changed. Takes over `value`. */
static bool update(char **text, char *value)
{
    bool changed = g_strcmp0(*text, value) != 0;
    g_free(*text);
    *text = value;
    return changed;
}

static void settle(const Mapping *mapping)
{
    Table *table = mapping->table;
    bool as_text = !table->run->direct_db
        && (mapping->as_text || table->as_text
            || (table->computed->len > 0 && transform_needs_text(mapping->transform)));
    table->retransformed = update(&table->transform, describe_transform(table)) && (table->id || *table->transform);
    table->restart |=
        update(&table->column_list, list_columns(table)) || as_text != table->as_text || table->retransformed;
    table->as_text = as_text;
}

bool mapping_make(Session *session, Table *table, const Layout *layout, GPtrArray *problems, GError **error)
{
    g_autoptr(Transform) transform = transform_new(table);
    g_autoptr(GPtrArray) offered = g_ptr_array_new();
    Mapping mapping = {session, table, layout, problems, transform, offered};
    guint earlier_problems = problems->len;
    list_offered(&mapping);
    if (!read_computed(&mapping, error) || !transform_check(transform, session, error))
        return false;
    for (size_t i = 0; i < offered->len; i++) {
        if (!map_column(&mapping, offered->pdata[i], error))
            return false;
    }
    settle(&mapping);
    if (table->run->read_only || problems->len > earlier_problems)
        return check_extra_columns(&mapping, error);
    /* A request without columns is one for all of them. */
    if (table->columns->len == 0 && *table->transform)
        return error_set(error, ERROR_REFUSED, "no column of %s is left to fetch", table->label);
    return check_extra_columns(&mapping, error) && transform_finish(transform, session, error);
}
