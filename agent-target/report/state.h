/* Where a run stands: what report.c keeps, and what the bars, the plain lines and the summary show. */
#pragma once

#include "agent-target/report/report.h"

struct ReportTable {
    Report *report;
    char *name;
    char *label; /* The name made printable. */
    uint64_t size_bytes;
    ReportState state;
    ReportCounts counts;

    bool started;       /* It has been loading at some time in this process. */
    bool swept;         /* It was given up with all the others, before its turn came. */
    int64_t since_ms;   /* When it last began to load. */
    uint64_t rows_then; /* Its rows at that time. */
    int64_t spent_ms;   /* Loading, before that time. */
};

/* What this process has done, up to a moment. Unlike the tables' counts, it never goes back. */
typedef struct {
    int64_t at_ms;
    uint64_t rows, wire_bytes, raw_bytes;
    double weight;
} Work;

enum {
    STATE_SAMPLES = 20
};

struct ReportRun {
    GPtrArray *tables; /* Of ReportTable, in the order that they were added. */
    char *stage;       /* Printable. */
    int64_t began_ms;
    int64_t progressed_at_us; /* The latest checkpoint or change of stage, since 1970. */
    Work work;
    Work samples[STATE_SAMPLES]; /* A ring, about a second apart, from when the first table began to load. */
    size_t sample_count;
};

typedef struct {
    size_t tables[REPORT_SKIPPED + 1]; /* By state. */
    uint64_t rows, errors;
    double share;
    double rows_per_s, wire_bytes_per_s; /* Of late. */
    int64_t left_ms;                     /* Negative when unknown. */
} Totals;

/* A table's part in the run's progress. */
double state_weight(const ReportTable *table);

double state_share(const ReportTable *table);
int64_t state_loading_ms(const ReportTable *table, int64_t at_ms);
const char *state_name(ReportState state);

/* Notes the work done so far, unless the last note is under a second old. */
void state_sample(ReportRun *run, int64_t at_ms);

Totals state_totals(const ReportRun *run, int64_t at_ms);
