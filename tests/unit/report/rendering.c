#include "agent-target/report/bars.h"
#include "agent-target/report/lines.h"
#include "agent-target/report/summary.h"
#include "common/display/columns.h"
#include "common/display/figure.h"
#include "tests/scratch.h"

static char stage[] = "loading rows";
static ReportRun run = {.stage = stage};

static void free_table(void *table)
{
    g_free(((ReportTable *)table)->name);
    g_free(table);
}

static void begin_run(void)
{
    run.tables = g_ptr_array_new_with_free_func(free_table);
}

static void end_run(void)
{
    g_ptr_array_unref(run.tables);
}

TestSuite(progress, .init = begin_run, .fini = end_run);
TestSuite(bars, .init = begin_run, .fini = end_run);
TestSuite(summary, .init = begin_run, .fini = end_run);

static ReportTable *add(const char *name, uint64_t size_bytes, ReportState state, ReportCounts counts)
{
    ReportTable *table = g_new(ReportTable, 1);
    *table = (ReportTable){.name = g_strdup(name), .size_bytes = size_bytes, .state = state, .counts = counts};
    table->label = table->name;
    g_ptr_array_add(run.tables, table);
    return table;
}

static void add_many(size_t count, ReportState state)
{
    for (size_t i = 1; i <= count; i++) {
        g_autofree char *name = g_strdup_printf("s.t%zu", i);
        add(name, i * 1000, state, (ReportCounts){10})->swept = state == REPORT_GIVEN_UP;
    }
}

/* At 10 s: a table that an earlier run finished, and one three times its size that is a third done. */
static void add_run_in_progress(void)
{
    add("s.done", 1000000, REPORT_COMPLETED, (ReportCounts){5000});
    add("s.busy", 3000000, REPORT_LOADING, (ReportCounts){200000, 0, 1.0 / 3});
    state_sample(&run, 0);
    run.work = (Work){.rows = 200000, .wire_bytes = 25000000, .raw_bytes = 150000000, .weight = 999000};
}

Test(figure, reads_as_people_write_it)
{
    const struct {
        Figure figure;
        const char *text;
    } cases[] = {
        {figure_count(999), "999"},
        {figure_count(UINT64_MAX), "18,446,744,073,709,551,615"},
        {figure_of(1, "row"), "1 row"},
        {figure_bytes(999), "999 B"},
        {figure_bytes(999999), "1.0 MB"},
        {figure_duration(4200), "4.2 s"},
        {figure_duration(185000), "3 min 05 s"},
        {figure_duration(7800000), "2 h 10 min"},
        {figure_percent(0.9999), "99%"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_assert_str_eq(cases[i].figure.text, cases[i].text);
}

Test(columns, count_two_for_a_wide_character_and_none_for_an_accent)
{
    cr_assert_eq(columns_of("注文e\xcc\x81"), 5);
    g_autoptr(GString) line = g_string_new(NULL);
    columns_append_fitted(line, "注文注文注文_2027", 12);
    cr_assert_str_eq(line->str, "注文...2027 ");
}

Test(progress, takes_its_rates_and_time_left_from_this_process_alone)
{
    add_run_in_progress();
    g_autofree char *line = lines_progress(&run, 10000);
    cr_assert_str_eq(line,
                     "loading rows: 50%, 1 of 2 tables, 205,000 rows, 20,000 rows/s, 20.0 Mbit/s, "
                     "compressed 6.0x, 20 s left");
}

Test(progress, stops_promising_an_end_once_the_link_has_stalled)
{
    add_run_in_progress();
    for (int64_t second = 10; second <= 40; second++)
        state_sample(&run, second * 1000);
    g_autofree char *line = lines_progress(&run, 40000);
    assert_contains(line, " 0 rows/s, 0 bit/s");
    assert_lacks(line, "left");
}

Test(bars, show_the_run_and_only_the_tables_that_are_loading)
{
    add_run_in_progress();
    g_auto(GStrv) lines = bars_render(&run, 79, 23, 10000);
    g_autofree char *text = g_strjoinv("\n", lines);
    cr_assert_str_eq(text,
                     "loading rows: 10 s, 20,000 rows/s, 20.0 Mbit/s, compressed 6.0x\n"
                     "1 of 2 tables          [######-------]  50%     205,000 rows        20 s left\n"
                     "s.busy                 [####---------]  33%     200,000 rows    20,000 rows/s");
}

Test(bars, fit_a_terminal_of_any_size)
{
    add("販売.注文明細の非常に長いテーブル名二〇二七年一月", 1, REPORT_LOADING, (ReportCounts){UINT32_MAX, 1, 1.5});
    add_many(30, REPORT_LOADING);
    for (size_t width = 0; width < 200; width++) {
        size_t height = width % 15;
        g_auto(GStrv) lines = bars_render(&run, width, height, 1000);
        cr_assert_leq(g_strv_length(lines), height);
        for (char **line = lines; *line; line++)
            cr_assert(g_utf8_validate(*line, -1, NULL) && columns_of(*line) <= width, "%zu: %s", width, *line);
    }
}

Test(bars, count_the_tables_that_they_have_no_room_for)
{
    add_many(30, REPORT_LOADING);
    g_auto(GStrv) lines = bars_render(&run, 79, 100, 1000);
    cr_assert_eq(g_strv_length(lines), 11);
    cr_assert_str_eq(lines[10], "and 22 more loading");
}

Test(summary, lists_problems_then_the_largest_and_sums_up_the_rest)
{
    add_many(1000, REPORT_COMPLETED);
    add("s.capped", 1, REPORT_FAILED, (ReportCounts){0, 101});
    add("s.queued", 2, REPORT_COMPLETED, (ReportCounts){7, 1})->started = true;
    run.work = (Work){.rows = 7, .wire_bytes = 2000, .raw_bytes = 9000};
    g_autofree char *text = summary_render(&run, 2, 65000);
    cr_assert_str_eq(text,
                     "table     state                rows    errors      size  seconds\n"
                     "s.queued  completed               7         1       2 B      0.0\n"
                     "s.capped  failed                  0       101       1 B        -\n"
                     "s.t1000   completed              10         0    1.0 MB        -\n"
                     "s.t999    completed              10         0  999.0 kB        -\n"
                     "and 998 more tables (998 completed): 9,980 rows, 498.5 MB, listed in longhaul.log\n"
                     "total: 1,002 tables (1,001 completed, 1 failed), 10,007 rows, 102 errors\n"
                     "this run: 7 rows, 2.0 kB on the wire, compressed 4.5x, in 1 min 05 s\n");
}

Test(summary, stays_short_when_a_thousand_tables_have_failed)
{
    add_many(1000, REPORT_FAILED);
    g_autofree char *brief = summary_render(&run, 2, 0), *full = summary_render(&run, SIZE_MAX, 0);
    assert_contains(brief, "and 940 more tables (940 failed)");
    cr_assert_eq(count_of(full, "\ns.t"), 1000);
}

Test(summary, lists_many_more_failed_tables_than_others)
{
    add_many(50, REPORT_FAILED);
    g_autofree char *text = summary_render(&run, 2, 0);
    cr_assert_eq(count_of(text, "\ns.t"), 50);
}

Test(summary, stays_short_when_all_tables_were_given_up_before_their_turn)
{
    add_many(1000, REPORT_GIVEN_UP);
    g_autofree char *text = summary_render(&run, 2, 0);
    assert_contains(text, "and 998 more tables (998 given up)");
}
