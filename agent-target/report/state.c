#include "agent-target/report/state.h"

enum {
    PAGE_BYTES = 8192,
    SAMPLE_INTERVAL_MS = 1000,
};

/* An estimate beyond this says only that next to nothing has arrived. */
static const double MAX_LEFT_S = 1000.0 * 3600;

double state_weight(const ReportTable *table)
{
    return (double)MAX(table->size_bytes, PAGE_BYTES);
}

double state_share(const ReportTable *table)
{
    return table->state == REPORT_COMPLETED ? 1 : CLAMP(table->counts.share, 0, 1);
}

int64_t state_loading_ms(const ReportTable *table, int64_t at_ms)
{
    return table->spent_ms + (table->state == REPORT_LOADING ? at_ms - table->since_ms : 0);
}

const char *state_name(ReportState state)
{
    static const char *const NAMES[] = {
        [REPORT_WAITING] = "waiting", [REPORT_LOADING] = "unfinished", [REPORT_COMPLETED] = "completed",
        [REPORT_FAILED] = "failed",   [REPORT_GIVEN_UP] = "given up",  [REPORT_SKIPPED] = "skipped",
    };
    return NAMES[state];
}

void state_sample(ReportRun *run, int64_t at_ms)
{
    if (run->sample_count > 0
        && at_ms - run->samples[(run->sample_count - 1) % STATE_SAMPLES].at_ms < SAMPLE_INTERVAL_MS)
        return;
    run->work.at_ms = at_ms;
    run->samples[run->sample_count++ % STATE_SAMPLES] = run->work;
}

static void add_rates(Totals *totals, const ReportRun *run, double weight_left, int64_t at_ms)
{
    const Work *oldest = &run->samples[run->sample_count < STATE_SAMPLES ? 0 : run->sample_count % STATE_SAMPLES];
    if (run->sample_count == 0 || at_ms <= oldest->at_ms)
        return;
    double seconds = (double)(at_ms - oldest->at_ms) / 1000;
    totals->rows_per_s = (double)(run->work.rows - oldest->rows) / seconds;
    totals->wire_bytes_per_s = (double)(run->work.wire_bytes - oldest->wire_bytes) / seconds;
    double weight_per_s = (run->work.weight - oldest->weight) / seconds;
    if (weight_left > 0 && weight_left < weight_per_s * MAX_LEFT_S)
        totals->left_ms = (int64_t)(weight_left / weight_per_s * 1000);
}

Totals state_totals(const ReportRun *run, int64_t at_ms)
{
    Totals totals = {.left_ms = -1};
    double weight = 0;
    double weight_done = 0;
    double weight_left = 0;
    for (size_t i = 0; i < run->tables->len; i++) {
        const ReportTable *table = run->tables->pdata[i];
        totals.tables[table->state]++;
        totals.rows += table->counts.rows;
        totals.errors += table->counts.errors;
        weight += state_weight(table);
        weight_done += state_weight(table) * state_share(table);
        if (table->state == REPORT_WAITING || table->state == REPORT_LOADING)
            weight_left += state_weight(table) * (1 - state_share(table));
    }
    totals.share = weight > 0 ? weight_done / weight : 0;
    add_rates(&totals, run, weight_left, at_ms);
    return totals;
}
