#include <fcntl.h>
#include <poll.h>
#include <pty.h>

#include "agent-target/report/report.h"
#include "common/base/log.h"
#include "common/base/thread.h"
#include "tests/scratch.h"

static Report *report;
static int real_stderr;

static void redirect(int stream, const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    cr_assert(file >= 0 && dup2(file, stream) == stream && close(file) == 0);
}

static void begin_report(void)
{
    scratch_enter();
    real_stderr = dup(STDERR_FILENO);
    redirect(STDOUT_FILENO, "stdout");
    redirect(STDERR_FILENO, "stderr");
    report = report_new("logs", NULL);
    cr_assert_not_null(report);
}

static void end_report(void)
{
    report_free(report);
    dup2(real_stderr, STDERR_FILENO);
    scratch_leave();
}

TestSuite(report, .init = begin_report, .fini = end_report, .timeout = 60);

static ReportTable *add(const char *name, uint64_t rows)
{
    return report_table(report, name, 8192, REPORT_WAITING, (ReportCounts){rows});
}

static ReportTable *start(const char *name, uint64_t rows)
{
    ReportTable *table = add(name, rows);
    report_table_start(table);
    return table;
}

/* Compares a file's text, with each timestamp as "@" and each duration as "T". */
static void assert_file(const char *path, const char *expected)
{
    g_autofree char *text = scratch_read(path);
    g_autoptr(GRegex) stamp = g_regex_new("^\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GRegex) duration = g_regex_new("[0-9.]+ s\\b", 0, 0, NULL);
    g_autofree char *unstamped = g_regex_replace_literal(stamp, text, -1, 0, "@", 0, NULL);
    g_autofree char *timeless = g_regex_replace_literal(duration, unstamped, -1, 0, "T", 0, NULL);
    cr_assert_str_eq(timeless, expected, "%s holds:\n%s", path, timeless);
}

static GError *make_error(void)
{
    GError *error = NULL;
    error_set(&error, ERROR_FAILED, "it broke");
    error_set_hint(&error, "Mend it.");
    return error;
}

Test(report, logs_a_status_line_for_each_100000_rows_passed)
{
    ReportTable *table = start("s.t", 0);
    report_table_checkpoint(table, (ReportCounts){99999}, "first");
    report_table_checkpoint(table, (ReportCounts){1}, "Count=100000;RowidCache=(1,7)");
    report_table_checkpoint(table, (ReportCounts){0, 5}, "third");
    report_table_checkpoint(table, (ReportCounts){203000}, "fourth");
    report_table_end(table, REPORT_COMPLETED, NULL);
    assert_file("logs/s.t.log",
                "@ s.t: started\n"
                "@ s.t: 100000 rows loaded; Count=100000;RowidCache=(1,7)\n"
                "@ s.t: 200000 rows loaded; fourth\n"
                "@ s.t: 300000 rows loaded; fourth\n"
                "@ s.t: completed with 303,000 rows and 5 errors after T\n");
}

Test(report, resumes_a_table_without_repeating_its_status_lines)
{
    ReportTable *table = start("s.t", 250000);
    report_table_start(table);
    report_table_checkpoint(table, (ReportCounts){50000}, "here");
    assert_file("logs/s.t.log", "@ s.t: resumed with 250000 rows\n@ s.t: 300000 rows loaded; here\n");
}

Test(report, follows_the_ledger_past_a_lost_commit_and_back_for_a_reload)
{
    ReportTable *table = start("s.t", 0);
    cr_assert_eq(start("s.t", 120000), table);
    start("s.t", 0);
    report_table_checkpoint(table, (ReportCounts){100000}, "again");
    assert_file("logs/s.t.log",
                "@ s.t: started\n"
                "@ s.t: 100000 rows loaded; Count=120000\n"
                "@ s.t: resumed with 120000 rows\n"
                "@ s.t: started\n"
                "@ s.t: 100000 rows loaded; again\n");
}

static void *add_checkpoints(void *table)
{
    for (int i = 0; i < 100; i++) {
        report_table_checkpoint(table, (ReportCounts){30000}, "here");
        log_info("line");
    }
    return NULL;
}

Test(report, loses_no_status_line_between_threads)
{
    ReportTable *table = start("s.t", 0);
    pthread_t threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = thread_start(add_checkpoints, table);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    g_autofree char *text = scratch_read("logs/s.t.log");
    cr_assert_eq(count_of(text, "rows loaded"), 120);
    cr_assert(g_str_has_suffix(text, " 12000000 rows loaded; here\n"));
}

Test(report, sends_stages_and_log_lines_to_the_user_and_the_run_log_until_it_is_freed)
{
    report_stage(report, "loading rows");
    report_stage(report, "loading rows");
    log_warning("careful");
    g_clear_pointer(&report, report_free);
    log_info("later");
    assert_file("stderr", "loading rows\nwarning: careful\nlater\n");
    assert_file("logs/longhaul.log", "@ loading rows\n@ warning: careful\n");
}

Test(report, tells_the_user_once_of_large_and_troubled_tables_only)
{
    g_autoptr(GError) why = make_error();
    report_table_end(start("s.tiny", 10), REPORT_COMPLETED, NULL);
    report_table_end(start("s.large", 100000), REPORT_COMPLETED, NULL);
    ReportTable *bad = start("s.bad", 1);
    report_table_end(bad, REPORT_FAILED, why);
    report_table_end(bad, REPORT_FAILED, why);
    assert_file("stderr",
                "s.large: completed with 100,000 rows after T\n"
                "s.bad: failed with 1 row after T\nerror: it broke\nhint: Mend it.\n");
}

Test(report, gives_up_the_loading_tables_or_else_the_waiting_ones)
{
    g_autoptr(GError) why = make_error();
    start("s.loading", 0);
    add("s.waiting", 0);
    report_table(report, "s.done", 0, REPORT_COMPLETED, (ReportCounts){0});
    report_give_up(report, why);
    assert_file("logs/s.loading.log",
                "@ s.loading: started\n@ s.loading: given up with 0 rows after T\n"
                "@ error: it broke\n@ hint: Mend it.\n");
    cr_assert_not(g_file_test("logs/s.waiting.log", G_FILE_TEST_EXISTS));

    report_give_up(report, why);
    assert_file("logs/s.waiting.log", "@ s.waiting: given up with 0 rows\n@ error: it broke\n@ hint: Mend it.\n");
    cr_assert_not(g_file_test("logs/s.done.log", G_FILE_TEST_EXISTS));
    assert_file("stderr", "");
}

Test(report, lets_no_name_forge_a_line_or_drive_the_terminal)
{
    report_table_end(start("s.a\n\033[2J", 100000), REPORT_COMPLETED, NULL);
    report_table_log(add("s.b", 0), "value %s", "x\ny");
    report_summary(report);
    assert_file("stderr", "s.a\\x0a\\x1b[2J: completed with 100,000 rows after T\n");
    assert_file("logs/s.b.log", "@ s.b: value x\\x0ay\n");
    g_autofree char *summary = scratch_read("stdout");
    assert_contains(summary, "\ns.a\\x0a\\x1b[2J  completed");
}

static size_t count_descriptors(void)
{
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    size_t count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

Test(report, of_many_tables_holds_no_descriptors_and_lists_them_all_only_in_the_run_log)
{
    size_t descriptors = count_descriptors();
    for (int i = 0; i < 1000; i++) {
        g_autofree char *name = g_strdup_printf("s.t%d", i);
        report_table_end(start(name, 1), REPORT_COMPLETED, NULL);
    }
    report_summary(report);
    cr_assert_eq(count_descriptors(), descriptors);
    g_autofree char *summary = scratch_read("stdout");
    g_autofree char *log = scratch_read("logs/longhaul.log");
    cr_assert_eq(count_of(summary, "\ns.t"), 20);
    cr_assert_eq(count_of(log, " s.t"), 1000);
}

Test(report, without_tables_has_no_summary)
{
    report_summary(report);
    assert_file("stdout", "");
}

Test(report, warns_once_and_goes_on_when_a_log_cannot_be_written)
{
    cr_assert_eq(rename("logs", "moved"), 0);
    report_table_end(start("s.t", 0), REPORT_COMPLETED, NULL);
    log_info("still here");
    g_autofree char *text = scratch_read("stderr");
    cr_assert_eq(count_of(text, "warning: could not write the log"), 1);
    assert_contains(text, "still here\n");
}

Test(report, refuses_a_folder_that_cannot_be_made)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(report_new("stdout/logs", &error));
    cr_assert(error_is(error, ERROR_REFUSED));
    assert_contains(error_hint(error), "--log-dir");
}

Test(report, is_freed_without_waiting_for_a_redraw)
{
    int64_t fastest_ms = INT64_MAX;
    for (int i = 0; i < 5; i++) {
        g_usleep(10000);
        int64_t began_ms = now_ms();
        report_free(report);
        fastest_ms = MIN(fastest_ms, now_ms() - began_ms);
        report = report_new("logs", NULL);
    }
    cr_assert_lt(fastest_ms, 100);
}

static void read_until(int terminal, GString *seen, const char *part)
{
    g_string_truncate(seen, 0);
    while (!strstr(seen->str, part)) {
        char bytes[4096];
        cr_assert_eq(poll(&(struct pollfd){terminal, POLLIN}, 1, 20000), 1, "no \"%s\" in %s", part, seen->str);
        ssize_t length = read(terminal, bytes, sizeof bytes);
        cr_assert_gt(length, 0);
        g_string_append_len(seen, bytes, length);
    }
}

Test(report, on_a_terminal_redraws_its_bars_below_a_log_line_and_erases_them_at_the_end)
{
    int terminal = -1;
    int device = -1;
    report_free(report);
    cr_assert(openpty(&terminal, &device, NULL, NULL, NULL) == 0 && dup2(device, STDERR_FILENO) >= 0);
    g_setenv("TERM", "xterm", true);
    report = report_new("logs", NULL);

    g_autoptr(GString) seen = g_string_new(NULL);
    report_table_checkpoint(start("s.t", 0), (ReportCounts){1234, 0, 0.5}, "");
    read_until(terminal, seen, "50%       1,234 rows");
    log_info("a line");
    read_until(terminal, seen, "a line\r\n\rstarting: ");
    g_clear_pointer(&report, report_free);
    log_info("the end");
    read_until(terminal, seen, "\r\033[J\rthe end");
}

static char journal[256];

static bool keep_in_journal(const LogLine *line)
{
    g_snprintf(journal, sizeof journal, "%d|%s|%s", line->level == LEVEL_ERROR, line->table, line->without_rows);
    return true;
}

Test(report, tells_the_journal_of_a_table_once_and_leaves_the_detail_to_its_log)
{
    g_autoptr(GError) why = make_error();
    error_set_detail(&why, "Failing row contains (secret).");
    log_set_journal(keep_in_journal);
    report_table_end(add("public.t", 0), REPORT_FAILED, why);
    cr_assert_str_eq(journal, "1|public.t|public.t: failed with 0 rows\nerror: it broke\nhint: Mend it.");
    assert_file("stderr", "");
    assert_file("logs/public.t.log",
                "@ public.t: failed with 0 rows\n@ error: it broke\n"
                "@ detail: Failing row contains (secret).\n@ hint: Mend it.\n");
}
