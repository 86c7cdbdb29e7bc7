#include "agent-target/watch/gauges.h"

#include <string.h>

#include "agent-target/watch/progress.h"
#include "common/base/thread.h"

#define PREFIX "longhaul_target_"

static const char *const STATES[] = {
    [REPORT_WAITING] = "waiting", [REPORT_LOADING] = "loading",   [REPORT_COMPLETED] = "completed",
    [REPORT_FAILED] = "failed",   [REPORT_GIVEN_UP] = "given up", [REPORT_SKIPPED] = "skipped",
};

static void write_one(Metrics *metrics, const char *name, MetricType type, const char *help, double value)
{
    metrics_family(metrics, name, type, help);
    metrics_sample(metrics, value, NULL);
}

static int urgency(const ReportTable *table)
{
    if (table->state == REPORT_FAILED || table->state == REPORT_GIVEN_UP)
        return 3;
    return table->counts.errors > 0 ? 2 : table->state == REPORT_LOADING;
}

static int compare_tables(const void *left, const void *right)
{
    const ReportTable *a = *(const ReportTable *const *)left;
    const ReportTable *b = *(const ReportTable *const *)right;
    if (urgency(a) != urgency(b))
        return urgency(b) - urgency(a);
    if (a->size_bytes != b->size_bytes)
        return a->size_bytes > b->size_bytes ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void write_tables(Metrics *metrics, const ReportRun *run)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, run->tables, NULL, NULL);
    g_ptr_array_sort(sorted, compare_tables);
    const ReportTable *const *tables = (const ReportTable *const *)sorted->pdata;
    size_t count = MIN(sorted->len, GAUGES_MAX_TABLES);

    metrics_family(metrics, PREFIX "table_rows", METRIC_GAUGE, "Rows of a table that are loaded and committed.");
    for (size_t i = 0; i < count; i++)
        metrics_sample(metrics, (double)tables[i]->counts.rows, "table", tables[i]->name, NULL);
    metrics_family(metrics, PREFIX "table_errors", METRIC_GAUGE, "Rows of a table that wait in ReplQueue.");
    for (size_t i = 0; i < count; i++)
        metrics_sample(metrics, (double)tables[i]->counts.errors, "table", tables[i]->name, NULL);
    metrics_family(metrics, PREFIX "table_done_ratio", METRIC_GAUGE, "How much of a table is done, from 0 to 1.");
    for (size_t i = 0; i < count; i++)
        metrics_sample(metrics, state_share(tables[i]), "table", tables[i]->name, NULL);
    metrics_family(metrics, PREFIX "table_state", METRIC_GAUGE, "1, with the state that a table is in.");
    for (size_t i = 0; i < count; i++)
        metrics_sample(metrics, 1, "table", tables[i]->name, "state", STATES[tables[i]->state], NULL);
}

static void write_run(void *data, const ReportRun *run)
{
    Metrics *metrics = data;
    Totals totals = state_totals(run, now_ms());
    metrics_family(metrics, PREFIX "stage", METRIC_GAUGE, "1, with what the job is doing.");
    metrics_sample(metrics, 1, "stage", run->stage, NULL);
    metrics_family(metrics, PREFIX "tables", METRIC_GAUGE, "The run's tables in each state.");
    for (size_t state = 0; state < G_N_ELEMENTS(STATES); state++)
        metrics_sample(metrics, (double)totals.tables[state], "state", STATES[state], NULL);
    write_one(metrics, PREFIX "errors", METRIC_GAUGE, "The run's rows that wait in ReplQueue.", (double)totals.errors);
    write_one(metrics, PREFIX "done_ratio", METRIC_GAUGE, "How much of the run's data is done, from 0 to 1.",
              totals.share);
    write_one(metrics, PREFIX "loaded_rows_total", METRIC_COUNTER, "Rows that this process has loaded and committed.",
              (double)run->work.rows);
    write_one(metrics, PREFIX "wire_bytes_total", METRIC_COUNTER, "Bytes of rows as they came over the link.",
              (double)run->work.wire_bytes);
    write_one(metrics, PREFIX "raw_bytes_total", METRIC_COUNTER, "Bytes of the same rows as COPY data.",
              (double)run->work.raw_bytes);
    write_one(metrics, PREFIX "last_progress_timestamp_seconds", METRIC_GAUGE,
              "When the latest checkpoint was committed, or the stage changed.",
              (double)run->progressed_at_us / G_USEC_PER_SEC);
    write_tables(metrics, run);
}

void gauges_write_report(Metrics *metrics, Report *report)
{
    report_read(report, write_run, metrics);
}

void gauges_write_link(Metrics *metrics, const Link *link, int64_t leased_at_s)
{
    write_one(metrics, PREFIX "link_down", METRIC_GAUGE, "1 while calls to the source fail and are tried again.",
              link_is_down(link));
    write_one(metrics, PREFIX "rate_limit_bytes_per_second", METRIC_GAUGE, "The cap on wire bytes, or 0 for none.",
              (double)link_rate_limit(link));
    int64_t now_s = g_get_real_time() / G_USEC_PER_SEC;
    write_one(metrics, PREFIX "lease_age_seconds", METRIC_GAUGE,
              "The age of the snapshot that the run holds at the source, or 0 for none.",
              leased_at_s ? (double)MAX(now_s - leased_at_s, 0) : 0);

    Bottleneck current = link_bottleneck(link);
    metrics_family(metrics, PREFIX "bottleneck", METRIC_GAUGE, "1 for what holds the rows up.");
    for (Bottleneck each = BOTTLENECK_LINK; each <= BOTTLENECK_TARGET; each++)
        metrics_sample(metrics, each == current, "at", progress_bottleneck_name(each), NULL);
}
