/*
 * Keeps the run's state, and decides what goes to the screen and to which log. log.h calls in with its own lock
 * held, so nothing here may log while it holds the report's.
 */
#include "agent-target/report/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "agent-target/report/bars.h"
#include "agent-target/report/lines.h"
#include "agent-target/report/summary.h"
#include "common/base/log.h"
#include "common/base/stop.h"
#include "common/base/thread.h"
#include "common/display/log_files.h"
#include "common/display/screen.h"

enum {
    TICK_MS = 200,
    PROGRESS_LINE_MS = 10000,
    SUMMARY_TABLES = 20,
};

struct Report {
    char *folder;
    bool on_terminal;
    pthread_t ticker;

    pthread_mutex_t mutex; /* Guards what follows, the tables, and the order of all output. */
    pthread_cond_t ending;
    bool ended; /* No more progress is shown. */
    bool log_failed;
    ReportRun run;
    GHashTable *by_name;
    Screen screen;
};

static void show(Report *report, const LogLine *line)
{
    if (report->on_terminal)
        screen_print(&report->screen, line->text);
    else
        log_write(line);
}

/* A full disk under the logs is worth one warning, and is no reason to stop the copy. */
static void write_log(Report *report, const char *table, const char *text)
{
    g_autoptr(GError) error = NULL;
    if (log_files_append(report->folder, table, text, &error) || report->log_failed)
        return;
    report->log_failed = true;
    g_autofree char *cause = log_printable(error->message);
    g_autofree char *warning = g_strdup_printf("warning: %s; the run goes on, and its logs will have gaps", cause);
    show(report, &(LogLine){LEVEL_WARNING, warning});
}

static void announce(Report *report, const LogLine *line)
{
    if (line->level != LEVEL_STATEMENT)
        show(report, line);
    write_log(report, NULL, line->text);
}

/* Text must be printable. */
G_GNUC_PRINTF(2, 3) static void write_table_log(ReportTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strconcat(table->label, ": ", text, NULL);
    write_log(table->report, table->name, line);
}

static void take_log_line(void *data, const LogLine *line)
{
    Report *report = data;
    LOCKED(&report->mutex);
    announce(report, line);
}

static void draw_bars(Report *report, int64_t at_ms)
{
    size_t width = 0;
    size_t height = 0;
    screen_measure(&width, &height);
    /* After a signal the process may end at any moment, and must not leave bars under the shell's prompt. */
    screen_show(&report->screen, stop_raised(NULL) ? NULL : bars_render(&report->run, width, height, at_ms));
}

static void *tick(void *data)
{
    Report *report = data;
    LOCKED(&report->mutex);
    for (int64_t line_due_ms = now_ms() + PROGRESS_LINE_MS; !report->ended;) {
        int64_t at_ms = now_ms();
        if (report->run.sample_count > 0)
            state_sample(&report->run, at_ms);
        if (report->on_terminal)
            draw_bars(report, at_ms);
        if (at_ms >= line_due_ms) {
            g_autofree char *line = lines_progress(&report->run, at_ms);
            write_log(report, NULL, line);
            if (!report->on_terminal)
                log_write(&(LogLine){LEVEL_INFO, line});
            line_due_ms = at_ms + PROGRESS_LINE_MS;
        }
        thread_wait(&report->ending, &report->mutex, TICK_MS);
    }
    return NULL;
}

static void end_progress(Report *report)
{
    LOCKED(&report->mutex);
    report->ended = true;
    screen_show(&report->screen, NULL);
    pthread_cond_signal(&report->ending);
}

static void free_table(void *data)
{
    ReportTable *table = data;
    g_free(table->name);
    g_free(table->label);
    g_free(table);
}

Report *report_new(const char *folder, GError **error)
{
    if (!log_files_prepare(folder, error))
        return NULL;
    Report *report = g_new(Report, 1);
    *report = (Report){
        .folder = g_strdup(folder),
        .on_terminal = screen_is_terminal(),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .ending = PTHREAD_COND_INITIALIZER,
        .run = {g_ptr_array_new_with_free_func(free_table), g_strdup("starting"), now_ms(), g_get_real_time()},
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
    };
    report->ticker = thread_start(tick, report);
    log_redirect(take_log_line, report);
    return report;
}

void report_free(Report *report)
{
    if (!report)
        return;
    end_progress(report);
    log_redirect(NULL, NULL);
    pthread_join(report->ticker, NULL);
    g_hash_table_unref(report->by_name);
    g_ptr_array_unref(report->run.tables);
    g_free(report->run.stage);
    g_free(report->folder);
    g_free(report);
}

void report_stage(Report *report, const char *stage)
{
    g_autofree char *printable = log_printable(stage);
    LOCKED(&report->mutex);
    if (g_str_equal(printable, report->run.stage))
        return;
    announce(report, &(LogLine){LEVEL_INFO, printable});
    report->run.progressed_at_us = g_get_real_time();
    g_free(report->run.stage);
    report->run.stage = g_steal_pointer(&printable);
}

void report_traffic(Report *report, uint64_t wire_bytes, uint64_t raw_bytes)
{
    LOCKED(&report->mutex);
    report->run.work.wire_bytes += wire_bytes;
    report->run.work.raw_bytes += raw_bytes;
}

static void set_state(ReportTable *table, ReportState state)
{
    table->spent_ms = state_loading_ms(table, now_ms());
    table->state = state;
    table->swept = false;
}

static void start_table(ReportTable *table)
{
    set_state(table, REPORT_LOADING);
    table->started = true;
    table->since_ms = now_ms();
    table->rows_then = table->counts.rows;
    state_sample(&table->report->run, table->since_ms);
    if (table->counts.rows > 0 || table->counts.errors > 0)
        write_table_log(table, "resumed with %" PRIu64 " rows", table->counts.rows);
    else
        write_table_log(table, "started");
}

static void end_table(ReportTable *table, ReportState state, const GError *why)
{
    set_state(table, state);
    g_autofree char *outcome = lines_outcome(table);
    g_autofree char *reason = why ? log_format_error(why) : NULL;
    g_autofree char *text = g_strjoin("\n", outcome, reason, NULL);
    write_table_log(table, "%s", text);
}

static void announce_end(const ReportTable *table, const GError *why)
{
    g_autofree char *outcome = lines_outcome(table);
    g_autofree char *heading = g_strconcat(table->label, ": ", outcome, NULL);
    g_autofree char *reason = why ? log_format_error(why) : NULL;
    g_autofree char *brief_reason = why ? log_format_error_briefly(why) : NULL;
    g_autofree char *text = g_strjoin("\n", heading, reason, NULL);
    g_autofree char *brief = g_strjoin("\n", heading, brief_reason, NULL);
    LogLevel level = table->counts.errors > 0 ? LEVEL_WARNING : LEVEL_INFO;
    announce(table->report, &(LogLine){why ? LEVEL_ERROR : level, text, brief, table->label});
}

static void write_status_lines(ReportTable *table, uint64_t rows_before, const char *position)
{
    for (uint64_t step = rows_before / REPORT_STATUS_ROWS + 1; step <= table->counts.rows / REPORT_STATUS_ROWS;
         step++) {
        g_autofree char *printable = log_printable(position);
        write_table_log(table, "%" PRIu64 " rows loaded; %s", step * REPORT_STATUS_ROWS, printable);
    }
}

static ReportTable *find_or_add_table(Report *report, const char *name)
{
    ReportTable *table = g_hash_table_lookup(report->by_name, name);
    if (!table) {
        table = g_new(ReportTable, 1);
        *table = (ReportTable){report, g_strdup(name), log_printable(name)};
        g_ptr_array_add(report->run.tables, table);
        g_hash_table_insert(report->by_name, table->name, table);
    }
    return table;
}

ReportTable *report_table(Report *report, const char *name, uint64_t size_bytes, ReportState state, ReportCounts counts)
{
    LOCKED(&report->mutex);
    ReportTable *table = find_or_add_table(report, name);
    uint64_t rows_before = table->counts.rows;
    table->size_bytes = size_bytes;
    table->counts = counts;

    /* The ledger is ahead when a COMMIT went through but its answer was lost. */
    if (table->started && counts.rows > rows_before) {
        g_autofree char *position = g_strdup_printf("Count=%" PRIu64, counts.rows);
        write_status_lines(table, rows_before, position);
        report->run.work.rows += counts.rows - rows_before;
    }
    if (state == table->state)
        return table;
    if (state == REPORT_LOADING)
        start_table(table);
    else if (table->state == REPORT_LOADING && state != REPORT_WAITING)
        end_table(table, state, NULL);
    else
        set_state(table, state);
    return table;
}

void report_table_start(ReportTable *table)
{
    LOCKED(&table->report->mutex);
    if (table->state == REPORT_WAITING)
        start_table(table);
}

void report_table_checkpoint(ReportTable *table, ReportCounts added, const char *position)
{
    LOCKED(&table->report->mutex);
    table->counts.rows += added.rows;
    table->counts.errors += added.errors;
    table->counts.share += added.share;
    table->report->run.progressed_at_us = g_get_real_time();
    table->report->run.work.rows += added.rows;
    table->report->run.work.weight += added.share * state_weight(table);
    write_status_lines(table, table->counts.rows - added.rows, position);
}

void report_table_end(ReportTable *table, ReportState state, const GError *why)
{
    LOCKED(&table->report->mutex);
    /* Several ranges of a table may each find that it has ended. */
    if (table->state == state)
        return;
    end_table(table, state, why);
    if (lines_is_notable(table))
        announce_end(table, why);
}

void report_table_log(ReportTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = log_printable(text);
    LOCKED(&table->report->mutex);
    write_table_log(table, "%s", printable);
}

void report_give_up(Report *report, const GError *why)
{
    LOCKED(&report->mutex);
    bool any_loading = state_totals(&report->run, now_ms()).tables[REPORT_LOADING] > 0;
    for (size_t i = 0; i < report->run.tables->len; i++) {
        ReportTable *table = report->run.tables->pdata[i];
        if (table->state == (any_loading ? REPORT_LOADING : REPORT_WAITING)) {
            end_table(table, REPORT_GIVEN_UP, why);
            table->swept = !table->started;
        }
    }
}

void report_read(Report *report, ReportReader *read, void *data)
{
    LOCKED(&report->mutex);
    read(data, &report->run);
}

void report_summary(Report *report)
{
    end_progress(report);
    LOCKED(&report->mutex);
    if (report->run.tables->len == 0)
        return;
    int64_t at_ms = now_ms();
    g_autofree char *brief = summary_render(&report->run, SUMMARY_TABLES, at_ms);
    g_autofree char *full = summary_render(&report->run, SIZE_MAX, at_ms);
    write_log(report, NULL, full);
    (void)fputs(brief, stdout);
    (void)fflush(stdout);
}
