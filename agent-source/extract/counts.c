#include "agent-source/extract/counts.h"

#include "common/base/log.h"
#include "common/base/thread.h"
#include "common/display/columns.h"
#include "common/display/figure.h"
#include "common/display/json.h"

enum {
    MAX_NAME_COLUMNS = 60,
    FIGURE_COLUMNS = 14,
};

static json_t *table_json(const Progress *progress, const char *schema, const char *name, bool *finished)
{
    *finished = false;
    uint64_t rows = progress->writing ? writing_rows(progress->writing, schema, name, finished) : 0;
    return json_pack("{sososIsIsnsbs[]}", "schema", json_text(schema), "name", json_text(name), "written",
                     (json_int_t)(progress->path ? rows : 0), "chosen", (json_int_t)rows, "total", "estimated", false,
                     "reasons");
}

/* Without rules, a table's rows are known when they have been read. */
static void add_whole_tables(const Progress *progress, json_t *tables)
{
    const WireCatalog *catalog = lease_catalog(progress->lease)->description;
    for (size_t i = 0; i < catalog->n_tables; i++) {
        if (catalog->tables[i]->kind == TABLE_KIND(LARGE_OBJECTS))
            continue;
        bool finished;
        json_t *table =
            table_json(progress, catalog->tables[i]->name->schema, catalog->tables[i]->name->name, &finished);
        if (finished)
            json_object_set(table, "total", json_object_get(table, "chosen"));
        json_array_append_new(tables, table);
    }
}

static void add_chosen_table(const Progress *progress, const TableCount *count, json_t *tables)
{
    json_t *table = table_json(progress, count->schema, count->name, &(bool){false});
    json_object_set_new(table, "chosen", json_integer((json_int_t)count->chosen));
    json_object_set_new(table, "total", json_integer((json_int_t)count->total));
    json_object_set_new(table, "estimated", json_boolean(count->estimated));
    for (guint i = 0; i < count->reasons->len; i++) {
        const ReasonCount *reason = &g_array_index(count->reasons, ReasonCount, i);
        json_array_append_new(json_object_get(table, "reasons"),
                              json_pack("{sososI}", "rule", reason->rule ? json_integer(reason->rule) : json_null(),
                                        "title", json_text(reason->title), "rows", (json_int_t)reason->rows));
    }
    json_array_append_new(tables, table);
}

json_t *counts_take(const Progress *progress)
{
    json_t *tables = json_array();
    Lease *lease = progress->lease;
    g_autoptr(SubsetCounts) chosen = lease && lease_export(lease)->subset ? lease_counts(lease) : NULL;
    for (guint i = 0; chosen && i < chosen->tables->len; i++)
        add_chosen_table(progress, &g_array_index(chosen->tables, TableCount, i), tables);
    if (lease && !chosen)
        add_whole_tables(progress, tables);
    return json_pack("{sssososIsIsIsbso}", "stage", progress->stage, "snapshot_time",
                     json_text(lease ? lease_snapshot(lease)->time : NULL), "file", json_text(progress->path), "bytes",
                     (json_int_t)(progress->writing ? writing_bytes(progress->writing) : 0), "elapsed_ms",
                     (json_int_t)(now_ms() - progress->began_ms), "choosing_ms",
                     (json_int_t)(chosen ? chosen->elapsed_ms : 0), "continued", chosen && chosen->continued, "tables",
                     tables);
}

static uint64_t number_at(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

char *counts_summary(const json_t *counts)
{
    const json_t *tables = json_object_get(counts, "tables");
    uint64_t chosen = 0, written = 0, filled = 0;
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const json_t *table = json_array_get(tables, i);
        chosen += number_at(table, "chosen");
        filled += number_at(table, "chosen") > 0;
        written += number_at(table, "written");
    }
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s: %s in %s of %s", text_at(counts, "stage"), figure_of(chosen, "row").text,
                    figure_count(filled).text, figure_of(json_array_size(tables), "table").text);
    if (written != chosen && number_at(counts, "bytes"))
        g_string_append_printf(line, ", %s written", figure_count(written).text);
    if (number_at(counts, "bytes"))
        g_string_append_printf(line, ", %s", figure_bytes(number_at(counts, "bytes")).text);
    g_string_append_printf(line, ", %s", figure_duration((int64_t)number_at(counts, "elapsed_ms")).text);
    return g_string_free(line, false);
}

static char *label_of(const json_t *table)
{
    g_autofree char *dotted = g_strconcat(text_at(table, "schema"), ".", text_at(table, "name"), NULL);
    return log_printable(dotted);
}

static size_t measure_labels(const json_t *tables)
{
    size_t width = strlen("Table");
    for (size_t i = 0; i < json_array_size(tables); i++) {
        g_autofree char *label = label_of(json_array_get(tables, i));
        width = MAX(width, columns_of(label));
    }
    return MIN(width, MAX_NAME_COLUMNS);
}

static void append_cells(GString *line, const char *label, size_t label_width, const char *chosen, const char *total)
{
    columns_append_fitted(line, label, label_width);
    g_string_append_printf(line, " %*s %*s", FIGURE_COLUMNS, chosen, FIGURE_COLUMNS, total);
}

/* `separator` comes between two reasons. */
static void append_table(GString *line, const json_t *table, size_t label_width, const char *separator)
{
    g_autofree char *label = label_of(table);
    g_autofree char *total = json_is_null(json_object_get(table, "total"))
        ? g_strdup("?")
        : g_strconcat(json_is_true(json_object_get(table, "estimated")) ? "~" : "",
                      figure_count(number_at(table, "total")).text, NULL);
    append_cells(line, label, label_width, figure_count(number_at(table, "chosen")).text, total);
    const json_t *reasons = json_object_get(table, "reasons");
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *reason = json_array_get(reasons, i);
        g_autofree char *title = log_printable(text_at(reason, "title"));
        g_string_append_printf(line, "%s%s by %s", i ? separator : "  ", figure_count(number_at(reason, "rows")).text,
                               title);
    }
}

static void add_line(GStrvBuilder *lines, GString *line, size_t width)
{
    columns_truncate(line, width);
    g_strv_builder_add(lines, line->str);
    g_string_truncate(line, 0);
}

static int compare_chosen(const void *first, const void *second)
{
    uint64_t a = number_at(*(json_t *const *)first, "chosen"), b = number_at(*(json_t *const *)second, "chosen");
    return (a < b) - (a > b);
}

GStrv counts_block(const json_t *counts, size_t width, size_t height)
{
    const json_t *tables = json_object_get(counts, "tables");
    g_autoptr(GPtrArray) filled = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(tables); i++) {
        if (number_at(json_array_get(tables, i), "chosen"))
            g_ptr_array_add(filled, json_array_get(tables, i));
    }
    g_ptr_array_sort(filled, compare_chosen);

    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autofree char *summary = counts_summary(counts);
    g_autoptr(GString) line = g_string_new(summary);
    add_line(lines, line, width);
    size_t label_width = MIN(measure_labels(tables), width / 3);
    for (size_t i = 0; i < filled->len && i + 1 < height; i++) {
        append_table(line, filled->pdata[i], label_width, ", ");
        add_line(lines, line, width);
    }
    return g_strv_builder_end(lines);
}

char *counts_table(const json_t *counts)
{
    const json_t *tables = json_object_get(counts, "tables");
    size_t label_width = measure_labels(tables);
    g_autofree char *separator = g_strdup_printf("\n%*s", (int)label_width + 2 * FIGURE_COLUMNS + 4, "");
    GString *text = g_string_new(NULL);
    append_cells(text, "Table", label_width, "Chosen", "Out of");
    for (size_t i = 0; i < json_array_size(tables); i++)
        append_table(g_string_append_c(text, '\n'), json_array_get(tables, i), label_width, separator);
    g_autofree char *summary = counts_summary(counts);
    g_string_append_printf(text, "\n%s", summary);
    return g_string_free(text, false);
}
