#include "agent-target/report/lines.h"

#include "common/display/figure.h"

enum {
    NOTABLE_BYTES = 10000000,
    NOTABLE_MS = 10000,
};

void lines_append_flow(GString *line, const ReportRun *run, const Totals *totals)
{
    if (totals->errors > 0)
        g_string_append_printf(line, ", %s", figure_of(totals->errors, "error").text);
    if (totals->tables[REPORT_LOADING] > 0)
        g_string_append_printf(line, ", %s rows/s, %s", figure_count((uint64_t)totals->rows_per_s).text,
                               figure_bit_rate(totals->wire_bytes_per_s).text);
    if (run->work.wire_bytes > 0 && run->work.raw_bytes > 0)
        g_string_append_printf(line, ", compressed %.1fx", (double)run->work.raw_bytes / (double)run->work.wire_bytes);
}

char *lines_progress(const ReportRun *run, int64_t at_ms)
{
    GString *line = g_string_new(run->stage);
    if (run->tables->len == 0) {
        g_string_append_printf(line, ": %s so far", figure_duration(at_ms - run->began_ms).text);
        return g_string_free(line, false);
    }
    Totals totals = state_totals(run, at_ms);
    g_string_append_printf(line, ": %s, %s of %s, %s", figure_percent(totals.share).text,
                           figure_count(totals.tables[REPORT_COMPLETED]).text,
                           figure_of(run->tables->len, "table").text, figure_of(totals.rows, "row").text);
    lines_append_flow(line, run, &totals);
    if (totals.left_ms >= 0)
        g_string_append_printf(line, ", %s left", figure_duration(totals.left_ms).text);
    return g_string_free(line, false);
}

char *lines_outcome(const ReportTable *table)
{
    GString *line = g_string_new(state_name(table->state));
    g_string_append_printf(line, " with %s", figure_of(table->counts.rows, "row").text);
    if (table->counts.errors > 0)
        g_string_append_printf(line, " and %s", figure_of(table->counts.errors, "error").text);
    if (table->started)
        g_string_append_printf(line, " after %s", figure_duration(table->spent_ms).text);
    return g_string_free(line, false);
}

bool lines_is_notable(const ReportTable *table)
{
    /* One failure may skip a thousand, and the last words name them. */
    if (table->state == REPORT_SKIPPED)
        return false;
    return table->state != REPORT_COMPLETED || table->counts.errors > 0 || table->counts.rows >= REPORT_STATUS_ROWS
        || table->size_bytes >= NOTABLE_BYTES || table->spent_ms >= NOTABLE_MS;
}
