#include "agent-target/report/summary.h"

#include <string.h>

#include "common/display/columns.h"
#include "common/display/figure.h"

#define CELLS_FORMAT "  %-10s %14s %9s %9s %8s\n"

enum {
    MAX_NAME_WIDTH = 48,
    MAX_PROBLEMS = 60,
};

static bool has_problem(const ReportTable *table)
{
    return table->counts.errors > 0 || table->state == REPORT_FAILED || table->state == REPORT_LOADING
        || (table->state == REPORT_GIVEN_UP && !table->swept);
}

static int compare_tables(const void *left, const void *right)
{
    const ReportTable *a = *(const ReportTable *const *)left;
    const ReportTable *b = *(const ReportTable *const *)right;
    if (has_problem(a) != has_problem(b))
        return has_problem(a) ? -1 : 1;
    if ((a->state == REPORT_SKIPPED) != (b->state == REPORT_SKIPPED))
        return a->state == REPORT_SKIPPED ? -1 : 1;
    if (a->size_bytes != b->size_bytes)
        return a->size_bytes > b->size_bytes ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* A long name is never cut, since the reader may need it to act. It pushes its own line's cells along instead. */
static void append_name(GString *text, const char *name, size_t width)
{
    columns_append_fitted(text, name, MAX(width, columns_of(name)));
}

static void append_table(GString *text, const ReportTable *table, size_t name_width, int64_t at_ms)
{
    g_autofree char *seconds =
        table->started ? g_strdup_printf("%.1f", (double)state_loading_ms(table, at_ms) / 1000) : g_strdup("-");
    append_name(text, table->label, name_width);
    g_string_append_printf(text, CELLS_FORMAT, state_name(table->state), figure_count(table->counts.rows).text,
                           figure_count(table->counts.errors).text, figure_bytes(table->size_bytes).text, seconds);
}

/* "7 completed, 1 failed", for the tables from `first` on. */
static void append_states(GString *text, const GPtrArray *tables, size_t first)
{
    static const ReportState ORDER[] = {REPORT_COMPLETED, REPORT_FAILED,  REPORT_GIVEN_UP,
                                        REPORT_SKIPPED,   REPORT_LOADING, REPORT_WAITING};
    size_t counts[G_N_ELEMENTS(ORDER)] = {0};
    for (size_t i = first; i < tables->len; i++)
        counts[((const ReportTable *)tables->pdata[i])->state]++;
    const char *separator = "";
    for (size_t i = 0; i < G_N_ELEMENTS(ORDER); i++) {
        if (counts[ORDER[i]] == 0)
            continue;
        g_string_append_printf(text, "%s%s %s", separator, figure_count(counts[ORDER[i]]).text, state_name(ORDER[i]));
        separator = ", ";
    }
}

static void append_remainder(GString *text, const GPtrArray *tables, size_t first)
{
    uint64_t rows = 0;
    uint64_t size_bytes = 0;
    for (size_t i = first; i < tables->len; i++) {
        const ReportTable *table = tables->pdata[i];
        rows += table->counts.rows;
        size_bytes += table->size_bytes;
    }
    g_string_append_printf(text, "and %s (", figure_of(tables->len - first, "more table").text);
    append_states(text, tables, first);
    g_string_append_printf(text, "): %s, %s, listed in longhaul.log\n", figure_of(rows, "row").text,
                           figure_bytes(size_bytes).text);
}

static void append_totals(GString *text, const ReportRun *run, int64_t at_ms)
{
    Totals totals = state_totals(run, at_ms);
    g_string_append_printf(text, "total: %s (", figure_of(run->tables->len, "table").text);
    append_states(text, run->tables, 0);
    g_string_append_printf(text, "), %s, %s\n", figure_of(totals.rows, "row").text,
                           figure_of(totals.errors, "error").text);

    g_string_append_printf(text, "this run: %s, %s on the wire", figure_of(run->work.rows, "row").text,
                           figure_bytes(run->work.wire_bytes).text);
    if (run->work.wire_bytes > 0 && run->work.raw_bytes > 0)
        g_string_append_printf(text, ", compressed %.1fx", (double)run->work.raw_bytes / (double)run->work.wire_bytes);
    g_string_append_printf(text, ", in %s\n", figure_duration(at_ms - run->began_ms).text);
}

char *summary_render(const ReportRun *run, size_t max_others, int64_t at_ms)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_ptr_array_extend(tables, run->tables, NULL, NULL);
    g_ptr_array_sort(tables, compare_tables);

    size_t listed = 0;
    size_t name_width = strlen("table");
    for (size_t others = 0; listed < tables->len; listed++) {
        const ReportTable *table = tables->pdata[listed];
        if (has_problem(table) ? listed >= MAX(MAX_PROBLEMS, max_others) : others++ == max_others)
            break;
        if (columns_of(table->label) <= MAX_NAME_WIDTH)
            name_width = MAX(name_width, columns_of(table->label));
    }

    GString *text = g_string_new(NULL);
    append_name(text, "table", name_width);
    g_string_append_printf(text, CELLS_FORMAT, "state", "rows", "errors", "size", "seconds");
    for (size_t i = 0; i < listed; i++)
        append_table(text, tables->pdata[i], name_width, at_ms);
    if (listed < tables->len)
        append_remainder(text, tables, listed);
    append_totals(text, run, at_ms);
    return g_string_free(text, false);
}
