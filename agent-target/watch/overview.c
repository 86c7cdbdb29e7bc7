#include "agent-target/watch/overview.h"

#include <string.h>

#include "common/base/log.h"
#include "common/display/columns.h"
#include "common/display/figure.h"

#define CELLS_FORMAT "  %-10s %13s %4s %9s %7s  %s\n"

enum {
    MAX_NAME_WIDTH = 40,
    MAX_LISTED = 10,
};

static bool has(const json_t *object, const char *key)
{
    return !json_is_null(json_object_get(object, key));
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static uint64_t count(const json_t *object, const char *key)
{
    return (uint64_t)MAX(number(object, key), 0);
}

static const char *string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static Figure duration(const json_t *object, const char *key)
{
    Figure figure = figure_duration((int64_t)count(object, key) * 1000);
    /* These are whole seconds, of which a tenth would be made up. */
    if (count(object, key) < 10)
        g_snprintf(figure.text, sizeof figure.text, "%d s", (int)count(object, key));
    return figure;
}

/* Whatever came from the database passes through here, or through table_label. */
G_GNUC_PRINTF(2, 3) static void add_line(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = log_printable(line);
    g_string_append_printf(text, "%s\n", printable);
}

static char *table_label(const json_t *table)
{
    g_autofree char *name = g_strconcat(string(table, "schema"), ".", string(table, "name"), NULL);
    return log_printable(name);
}

/* "7 completed, 1 failed", for the tables from `first` on. */
static char *count_states(const json_t *tables, size_t first)
{
    static const char *const STATES[] = {"completed", "failed", "loading", "unfinished", "waiting"};
    GString *text = g_string_new(NULL);
    for (size_t state = 0; state < G_N_ELEMENTS(STATES); state++) {
        size_t found = 0;
        for (size_t i = first; i < json_array_size(tables); i++)
            found += g_str_equal(string(json_array_get(tables, i), "state"), STATES[state]);
        if (found > 0)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", figure_count(found).text, STATES[state]);
    }
    return g_string_free(text, false);
}

static void add_table(GString *text, const json_t *table, size_t name_width)
{
    g_autofree char *label = table_label(table);
    g_autofree char *progress = has(table, "last_progress")
        ? g_strconcat(duration(table, "seconds_since_progress").text, " ago", NULL)
        : g_strdup("-");
    columns_append_fitted(text, label, MAX(name_width, columns_of(label)));
    g_string_append_printf(text, CELLS_FORMAT, string(table, "state"), figure_count(count(table, "rows")).text,
                           figure_percent(number(table, "share")).text,
                           has(table, "rows_per_second") ? figure_count(count(table, "rows_per_second")).text : "-",
                           figure_count(count(table, "errors")).text, progress);
}

static void add_tables(GString *text, const json_t *tables, size_t max_tables)
{
    size_t listed = MIN(json_array_size(tables), max_tables);
    if (listed == 0)
        return;
    size_t name_width = strlen("table");
    for (size_t i = 0; i < listed; i++) {
        g_autofree char *label = table_label(json_array_get(tables, i));
        if (columns_of(label) <= MAX_NAME_WIDTH)
            name_width = MAX(name_width, columns_of(label));
    }
    g_string_append_printf(text, "\n%-*s" CELLS_FORMAT, (int)name_width, "table", "state", "rows", "done", "rows/s",
                           "errors", "last progress");
    for (size_t i = 0; i < listed; i++)
        add_table(text, json_array_get(tables, i), name_width);
    if (listed < json_array_size(tables)) {
        g_autofree char *states = count_states(tables, listed);
        add_line(text, "and %s (%s), which --json lists",
                 figure_of(json_array_size(tables) - listed, "more table").text, states);
    }
}

static void add_live_figures(GString *text, const json_t *run)
{
    add_line(text, "  stage       %s", string(run, "stage"));
    if (g_str_equal(string(run, "state"), "loading"))
        add_line(text, "  rate        %s rows/s, %s", figure_count(count(run, "rows_per_second")).text,
                 figure_bit_rate(number(run, "wire_bytes_per_second")).text);
    if (has(run, "rate_limit_bytes_per_second"))
        add_line(text, "  rate limit  %s", figure_bit_rate(number(run, "rate_limit_bytes_per_second")).text);
    if (json_is_true(json_object_get(run, "link_down")))
        add_line(text, "  link        down, and being tried again");
    else if (has(run, "bottleneck"))
        add_line(text, "  bottleneck  the %s", string(run, "bottleneck"));
    if (has(run, "seconds_left"))
        add_line(text, "  time left   %s for the rows", duration(run, "seconds_left").text);
}

static void add_figures(GString *text, const json_t *run)
{
    const json_t *tables = json_object_get(run, "tables");
    g_autofree char *states = count_states(tables, 0);
    add_line(text, "  done        %s, %s", figure_percent(number(run, "share")).text,
             figure_of(count(run, "rows"), "row").text);
    add_line(text, "  tables      %s", *states ? states : "none");
    if (has(run, "stage"))
        add_live_figures(text, run);
    if (has(run, "wire_bytes"))
        add_line(text, "  wire        %s", figure_bytes(count(run, "wire_bytes")).text);
    const char *snapshot_time = string(run, "snapshot_time");
    add_line(text, "  snapshot    %.10s %.8s UTC", snapshot_time, snapshot_time + strlen("2027-01-02T"));
    if (has(run, "lease_age_seconds"))
        add_line(text, "  lease age   %s", duration(run, "lease_age_seconds").text);
}

static void add_rest(GString *text, const json_t *list)
{
    if (json_array_size(list) > MAX_LISTED)
        add_line(text, "    and %s more, which --json lists", figure_count(json_array_size(list) - MAX_LISTED).text);
}

static void add_troubles(GString *text, const json_t *run)
{
    if (count(run, "errors") > 0)
        add_line(text, "  errors      %s in ReplQueue; \"longhaul-target queue\" shows why",
                 figure_of(count(run, "errors"), "row").text);
    if (count(run, "discarded") > 0)
        add_line(text, "  discarded   %s, missing from the copy", figure_of(count(run, "discarded"), "row").text);

    const json_t *failed = json_object_get(run, "failed_steps");
    if (json_array_size(failed) > 0)
        add_line(text, "  schema      %s failed; the next copy tries again",
                 figure_of(json_array_size(failed), "step").text);
    else if (count(run, "pending_steps") > 0)
        add_line(text, "  schema      %s to come", figure_of(count(run, "pending_steps"), "step").text);
    for (size_t i = 0; i < MIN(json_array_size(failed), MAX_LISTED); i++)
        add_line(text, "    %s", json_string_value(json_array_get(failed, i)));
    add_rest(text, failed);
}

static void add_run(GString *text, const json_t *run, size_t max_tables)
{
    const char *state = string(run, "state");
    g_string_append_c(text, '\n');
    add_line(text, "Run %d, of \"%s\" from %s: %s%s", (int)count(run, "id"), string(run, "export"),
             string(run, "source"), state, g_str_equal(state, "interrupted") ? "; the same copy resumes it" : "");
    add_figures(text, run);
    add_troubles(text, run);
    add_tables(text, json_object_get(run, "tables"), max_tables);
}

static void add_suspended(GString *text, const json_t *objects)
{
    if (json_array_size(objects) > 0)
        g_string_append(text, "\nNot in force yet:\n");
    for (size_t i = 0; i < MIN(json_array_size(objects), MAX_LISTED); i++) {
        const json_t *object = json_array_get(objects, i);
        add_line(text, "    %s is %s", string(object, "object"),
                 g_str_equal(string(object, "state"), "suspended") ? "suspended" : "NOT VALID");
    }
    add_rest(text, objects);
}

char *overview_render(const json_t *survey, size_t max_tables)
{
    GString *text = g_string_new(NULL);
    const json_t *runs = json_object_get(survey, "runs");
    if (has(survey, "server_process"))
        add_line(text, "A longhaul-target is at work here, as server process %d.%s",
                 (int)count(survey, "server_process"), json_array_size(runs) ? "" : " It has recorded no run yet.");
    else if (json_array_size(runs) > 0)
        add_line(text, "No longhaul-target is at work here.");
    else
        add_line(text, "Longhaul has no records of a run in this database.");
    add_suspended(text, json_object_get(survey, "suspended"));
    for (size_t i = 0; i < json_array_size(runs); i++)
        add_run(text, json_array_get(runs, i), max_tables);
    return g_string_free(text, false);
}
