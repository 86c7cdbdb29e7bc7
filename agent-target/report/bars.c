#include "agent-target/report/bars.h"

#include "agent-target/report/lines.h"
#include "common/display/columns.h"
#include "common/display/figure.h"

enum {
    MAX_TABLE_BARS = 8,
    OTHER_LINES = 3,   /* The run's two, and the count of tables without a bar. */
    DETAIL_WIDTH = 41, /* What follows a bar. */
    MIN_LABEL_WIDTH = 16,
    MAX_LABEL_WIDTH = 40,
    MIN_BAR_WIDTH = 6,
    MAX_BAR_WIDTH = 40,
};

typedef struct {
    size_t width, label_width, bar_width;
    GPtrArray *lines;
} Frame;

static Frame lay_out(size_t width)
{
    size_t room = width > DETAIL_WIDTH ? width - DETAIL_WIDTH : 0;
    size_t label_width = CLAMP(room * 3 / 5, MIN_LABEL_WIDTH, MAX_LABEL_WIDTH);
    size_t bar_width = room > label_width + 3 ? room - label_width - 3 : 0;
    return (Frame){width, label_width, CLAMP(bar_width, MIN_BAR_WIDTH, MAX_BAR_WIDTH), g_ptr_array_new()};
}

static void add_line(Frame *frame, GString *line)
{
    columns_truncate(line, frame->width);
    g_ptr_array_add(frame->lines, g_string_free(line, false));
}

/* Adds a figure, unless the line has no room for all of it. */
static void append_detail(const Frame *frame, GString *line, const char *figure, int width, const char *unit)
{
    size_t before = line->len;
    g_string_append_printf(line, " %*s %s", width, figure, unit);
    if (columns_of(line->str) > frame->width)
        g_string_truncate(line, before);
}

static GString *begin_bar(const Frame *frame, const char *label, double share)
{
    GString *line = g_string_new(NULL);
    columns_append_fitted(line, label, frame->label_width);
    g_string_append(line, " [");
    for (size_t i = 0; i < frame->bar_width; i++)
        g_string_append_c(line, (double)(i + 1) <= share * (double)frame->bar_width ? '#' : '-');
    g_string_append_printf(line, "] %4s", figure_percent(share).text);
    return line;
}

static void add_run(Frame *frame, const ReportRun *run, const Totals *totals, int64_t at_ms)
{
    GString *heading = g_string_new(run->stage);
    g_string_append_printf(heading, ": %s", figure_duration(at_ms - run->began_ms).text);
    lines_append_flow(heading, run, totals);
    /* Half a figure would mislead, so a narrow terminal loses whole ones. */
    for (const char *last; columns_of(heading->str) > frame->width && (last = g_strrstr(heading->str, ", "));)
        g_string_truncate(heading, (size_t)(last - heading->str));
    add_line(frame, heading);
    if (run->tables->len == 0)
        return;

    g_autofree char *label = g_strdup_printf("%s of %s", figure_count(totals->tables[REPORT_COMPLETED]).text,
                                             figure_of(run->tables->len, "table").text);
    GString *bar = begin_bar(frame, label, totals->share);
    append_detail(frame, bar, figure_count(totals->rows).text, 11, "rows");
    if (totals->left_ms >= 0)
        append_detail(frame, bar, figure_duration(totals->left_ms).text, 11, "left");
    add_line(frame, bar);
}

static void add_table(Frame *frame, const ReportTable *table, int64_t at_ms)
{
    GString *bar = begin_bar(frame, table->label, state_share(table));
    append_detail(frame, bar, figure_count(table->counts.rows).text, 11, "rows");
    if (at_ms > table->since_ms && table->counts.rows > table->rows_then) {
        uint64_t rate = (table->counts.rows - table->rows_then) * 1000 / (uint64_t)(at_ms - table->since_ms);
        append_detail(frame, bar, figure_count(rate).text, 9, "rows/s");
    }
    add_line(frame, bar);
}

GStrv bars_render(const ReportRun *run, size_t width, size_t height, int64_t at_ms)
{
    Frame frame = lay_out(width);
    Totals totals = state_totals(run, at_ms);
    add_run(&frame, run, &totals, at_ms);

    size_t room = MIN(height > OTHER_LINES ? height - OTHER_LINES : 0, MAX_TABLE_BARS);
    size_t shown = 0;
    for (size_t i = 0; i < run->tables->len && shown < room; i++) {
        const ReportTable *table = run->tables->pdata[i];
        if (table->state == REPORT_LOADING) {
            add_table(&frame, table, at_ms);
            shown++;
        }
    }
    if (totals.tables[REPORT_LOADING] > shown) {
        GString *more = g_string_new(NULL);
        g_string_printf(more, "and %zu more loading", totals.tables[REPORT_LOADING] - shown);
        add_line(&frame, more);
    }

    while (frame.lines->len > height)
        g_free(g_ptr_array_steal_index(frame.lines, frame.lines->len - 1));
    g_ptr_array_add(frame.lines, NULL);
    return (GStrv)g_ptr_array_free(frame.lines, false);
}
