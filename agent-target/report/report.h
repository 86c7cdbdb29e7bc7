/*
 * What a person sees of a run: progress bars on a terminal or plain lines elsewhere, a log file for the run and
 * one for each table, and the summary. Any thread may call these.
 */
#pragma once

#include "common/base/error.h"

/* A table's log gets a status line each time that its committed rows pass a multiple of this. */
enum {
    REPORT_STATUS_ROWS = 100000
};

typedef struct Report Report;
typedef struct ReportTable ReportTable;
typedef struct ReportRun ReportRun;

typedef enum {
    REPORT_WAITING,
    REPORT_LOADING,
    REPORT_COMPLETED,
    REPORT_FAILED,   /* Its errors exceeded the cap. */
    REPORT_GIVEN_UP, /* Left for the next run, for a reason that is not its rows'. */
    REPORT_SKIPPED,  /* Because another has failed. */
} ReportState;

typedef struct {
    uint64_t rows;   /* Loaded and committed. */
    uint64_t errors; /* Queued and unresolved. */
    double share;    /* Of the table, from 0 to 1. */
} ReportCounts;

/* Logs go into `folder`, which is made if need be. Until report_free, all of log.h goes through the report. */
MUST_CHECK Report *report_new(const char *folder, GError **error);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* Says what the run is doing now, such as "creating the schema". */
void report_stage(Report *report, const char *stage);

/* Counts bytes as they came over the link, and as COPY data. */
void report_traffic(Report *report, uint64_t wire_bytes, uint64_t raw_bytes);

/*
 * Sets where a table stands according to the ledger, and adds it if `name` (schema.table) is new. `size_bytes` is
 * its weight in the run's progress. The report owns the result.
 */
ReportTable *report_table(Report *report, const char *name, uint64_t size_bytes, ReportState state,
                          ReportCounts counts);

/* Marks a waiting table as loading, and does nothing for any other. */
void report_table_start(ReportTable *table);

/* Adds a committed checkpoint. `position` is the table's ReplControl.CodeVal3 after it, for the status line. */
void report_table_checkpoint(ReportTable *table, ReportCounts added, const char *position);

/* Ends a table as completed, failed, given up or skipped. `why` is NULL for the first, and goes to its log and the
 * user. */
void report_table_end(ReportTable *table, ReportState state, const GError *why);

/* Writes a line to the table's log alone. */
void report_table_log(ReportTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Ends every table that is loading as given up, with `why` in its log alone. If none is, every waiting one. */
void report_give_up(Report *report, const GError *why);

/* Lends `read` the figures that state.h describes. The whole job waits for it, and it must not log. */
typedef void ReportReader(void *data, const ReportRun *run);
void report_read(Report *report, ReportReader *read, void *data);

/* Takes the bars down and prints the summary by table on standard output. Prints nothing if there is no table. */
void report_summary(Report *report);
