#include "agent-target/managed/plan_view.h"

#include <stdio.h>

#include "agent-target/managed/order.h"
#include "agent-target/managed/plans.h"
#include "agent-target/managed/preview.h"
#include "common/base/log.h"
#include "common/display/columns.h"

enum {
    NAMED_PREREQUISITES = 3
};

static json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *describe_plan(Row plan)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "name", text_or_null(row_text(plan, "PlanName")), "last_outcome",
                     text_or_null(row_text(plan, "LastOutcome")), "last_run", text_or_null(row_text(plan, "LastRunAt")),
                     "last_snapshot", text_or_null(row_text(plan, "LastSnapshot")), "last_message",
                     text_or_null(row_text(plan, "LastMessage")));
}

static void note_prerequisite(void *step, const Table *table, const Table *before, bool by_key)
{
    (void)table;
    json_array_append_new(json_object_get(step, by_key ? "refers_to" : "after"), text_or_null(before->label));
}

static json_t *describe_step(const Preview *preview, const Table *table)
{
    const json_t *entry = g_hash_table_lookup(preview->entries, table);
    g_autofree char *into = g_strconcat(table->place->schema, ".", table->place->name, NULL);
    json_t *step =
        json_pack("{s:i, s:o, s:o, s:s, s:s, s:O?, s:O?, s:O?, s:[], s:[]}", "step", (int)table->level + 1, "table",
                  text_or_null(table->label), "into", text_or_null(into), "object", table->load->table, "on_error",
                  load_aborts(table->load) ? "abort" : "continue", "state", json_object_get(entry, "state"), "rows",
                  json_object_get(entry, "rows"), "errors", json_object_get(entry, "errors"), "after", "refers_to");
    order_visit_prerequisites(table, note_prerequisite, step);
    return step;
}

static void print_json(const json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_INDENT(2));
    printf("%s\n", text);
}

/* `lines` are arrays of as many cells each. */
static void print_table(const GPtrArray *lines)
{
    size_t count = g_strv_length(lines->pdata[0]);
    g_autofree size_t *widths = g_new0(size_t, count);
    for (size_t i = 0; i < lines->len; i++) {
        for (size_t j = 0; j < count; j++)
            widths[j] = MAX(widths[j], columns_of(((char **)lines->pdata[i])[j]));
    }
    for (size_t i = 0; i < lines->len; i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (size_t j = 0; j < count; j++)
            columns_append_fitted(line, ((char **)lines->pdata[i])[j], widths[j] + 2);
        printf("%s\n", g_strchomp(line->str));
    }
}

static GPtrArray *lines_new(const char *const *headings)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(lines, g_strdupv((char **)headings));
    return lines;
}

static char *cell(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_integer(value))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return log_printable(json_is_string(value) ? json_string_value(value) : "-");
}

static char *list_prerequisites(const json_t *step)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    for (const char *const *key = (const char *const[]){"after", "refers_to", NULL}; *key; key++) {
        FOR_JSON(name, json_object_get(step, *key)) {
            if (g_hash_table_add(seen, (char *)json_string_value(name))
                && g_hash_table_size(seen) <= NAMED_PREREQUISITES)
                g_string_append_printf(list, "%s%s", list->len ? ", " : "", json_string_value(name));
        }
    }
    if (g_hash_table_size(seen) > NAMED_PREREQUISITES)
        g_string_append_printf(list, " and %u more", g_hash_table_size(seen) - NAMED_PREREQUISITES);
    return log_printable(list->str);
}

static void print_text(const json_t *plan)
{
    g_autofree char *name = cell(plan, "name"), *outcome = cell(plan, "last_outcome"), *time = cell(plan, "last_run"),
                    *message = cell(plan, "last_message");
    if (!json_text(plan, "last_outcome"))
        printf("Plan %s has not run yet.\n", name);
    else
        printf("Plan %s was %s at %s%s%s.\n", name, outcome, time, json_text(plan, "last_message") ? ": " : "",
               json_text(plan, "last_message") ? message : "");
    g_autoptr(GPtrArray) lines = lines_new(
        (const char *const[]){"step", "table", "into", "on error", "last state", "rows", "errors", "waits for", NULL});
    FOR_JSON(step, json_object_get(plan, "order")) {
        char *cells[] = {cell(step, "step"),     cell(step, "table"),      cell(step, "into"),
                         cell(step, "on_error"), cell(step, "state"),      cell(step, "rows"),
                         cell(step, "errors"),   list_prerequisites(step), NULL};
        g_ptr_array_add(lines, g_memdup2(cells, sizeof cells));
    }
    if (lines->len > 1)
        print_table(lines);
    else
        printf("It has no load objects.\n");
}

/* As a string of the DOT language, without its quotes. */
static char *dot_text(const char *text)
{
    g_autofree char *printable = log_printable(text);
    GString *escaped = g_string_new(printable);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    return g_string_free(escaped, false);
}

static void print_node(const json_t *step)
{
    const char *state = json_text(step, "state");
    g_autofree char *table = dot_text(json_text(step, "table")), *into = dot_text(json_text(step, "into")),
                    *outcome = dot_text(state ? state : "");
    bool moves = !g_str_equal(table, into);
    printf("    \"%s\" [label=\"%s%s%s%s%s\"%s];\n", table, table, moves ? "\\ninto " : "", moves ? into : "",
           state ? "\\n" : "", outcome, !state || g_str_equal(state, "completed") ? "" : ", color=red");
    for (int by_key = 0; by_key <= 1; by_key++) {
        FOR_JSON(name, json_object_get(step, by_key ? "refers_to" : "after")) {
            g_autofree char *before = dot_text(json_string_value(name));
            printf("    \"%s\" -> \"%s\"%s;\n", before, table, by_key ? " [style=dashed]" : "");
        }
    }
}

static void print_graph(const json_t *plan)
{
    g_autofree char *name = dot_text(json_text(plan, "name"));
    printf("digraph \"%s\" {\n    rankdir=LR;\n    node [shape=box];\n", name);
    FOR_JSON(step, json_object_get(plan, "order"))
        print_node(step);
    printf("}\n");
}

bool plan_view_show(Session *session, const TargetOptions *options, const char *name, GError **error)
{
    g_autoptr(PGresult) stored = plans_list(session, name, error);
    g_autoptr(Loads) loads = stored ? loads_parse(row_text(first_row(stored), "loads"), error) : NULL;
    g_autoptr(Preview) preview = loads ? preview_make(session, loads, error) : NULL;
    if (!preview)
        return false;
    g_autoptr(json_t) plan = describe_plan(first_row(stored)), objects = json_array(), order = json_array();
    for (size_t i = 0; i < loads->objects->len; i++) {
        json_t *definition = json_copy(((const LoadObject *)loads->objects->pdata[i])->json);
        json_object_del(definition, "tables");
        json_array_append_new(objects, definition);
    }
    for (size_t i = 0; i < preview->run->tables->len; i++)
        json_array_append_new(order, describe_step(preview, preview->run->tables->pdata[i]));
    json_object_set(plan, "objects", objects);
    json_object_set(plan, "order", order);
    (options->json ? print_json : options->graph ? print_graph : print_text)(plan);
    return true;
}

bool plan_view_list(Session *session, const TargetOptions *options, GError **error)
{
    g_autoptr(PGresult) stored = plans_list(session, NULL, error);
    g_autoptr(json_t) plans = json_array();
    g_autoptr(GPtrArray) lines = lines_new((const char *const[]){"plan", "objects", "last outcome", "last run", NULL});
    FOR_ROWS(row, stored) {
        g_autoptr(json_t) loads = json_loads(row_text(row, "loads"), 0, NULL);
        json_t *plan = describe_plan(row);
        json_object_set_new(plan, "objects",
                            json_integer((json_int_t)json_array_size(json_object_get(loads, "objects"))));
        json_array_append_new(plans, plan);
        char *cells[] = {cell(plan, "name"), cell(plan, "objects"), cell(plan, "last_outcome"), cell(plan, "last_run"),
                         NULL};
        g_ptr_array_add(lines, g_memdup2(cells, sizeof cells));
    }
    if (stored && options->json)
        print_json(plans);
    else if (stored && lines->len > 1)
        print_table(lines);
    else if (stored)
        printf("This database has no plans.\n");
    return stored != NULL;
}
