#include "agent-target/verdict.h"

#include <inttypes.h>

#include "agent-target/managed/failure.h"
#include "agent-target/managed/history.h"
#include "common/base/log.h"

enum {
    LISTED_TABLES = 20
};

static void list_repairs(const Run *run, GString *text)
{
    size_t repaired = 0;
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        if (table->rows_removed + table->rows_added == 0 || repaired++ >= LISTED_TABLES)
            continue;
        g_autofree char *label = log_printable(table_destination_label(table));
        g_string_append_printf(text, "Repaired %s: %" PRIu64 " removed, %" PRIu64 " added.\n", label,
                               table->rows_removed, table->rows_added);
    }
    if (repaired > LISTED_TABLES)
        g_string_append_printf(text, "Repaired %zu more tables, as their logs say.\n", repaired - LISTED_TABLES);
}

void verdict_list_computed(const Run *run, const char *what, GString *text)
{
    g_autoptr(GPtrArray) groups = run_group_by_destination(run);
    size_t count = 0;
    for (size_t i = 0; i < groups->len; i++) {
        const Table *table = ((const GPtrArray *)groups->pdata[i])->pdata[0];
        if (table->computed->len == 0 || count++ >= LISTED_TABLES)
            continue;
        g_autofree char *columns = g_strjoinv(", ", (char **)table->computed->pdata);
        g_autofree char *line =
            g_strdup_printf("%s: computed columns %s: %s", table_destination_label(table), what, columns);
        g_autofree char *printable = log_printable(line);
        g_string_append_printf(text, "%s.\n", printable);
    }
    if (count > LISTED_TABLES)
        g_string_append_printf(text, "The same goes for %zu more tables.\n", count - LISTED_TABLES);
}

bool verdict_write(const Job *job, bool was_over, GString *text)
{
    const Run *run = job->run;
    uint64_t queued = 0, waived = 0, failed = 0;
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        queued += table->errors;
        waived += table->waived;
        failed += table->state == TABLE_FAILED;
    }
    g_autoptr(GString) missing = g_string_new(NULL);
    failed -= failure_list_skipped(run, missing);
    history_list_unsettled(run->loads, missing);
    bool whole = queued + failed + job->unfinished + missing->len == 0;

    list_repairs(run, text);
    if (job->syncing)
        verdict_list_computed(run, "are not compared, only computed for the rows that are loaded", text);
    g_autofree char *name = log_printable(run->export_name), *loads = log_printable(run->loads ? run->loads->name : "");
    g_string_append_printf(text, "The copy of \"%s\"%s%s %s, as of the snapshot of %s.\n", name, *loads ? " by " : "",
                           loads,
                           !whole         ? "is incomplete"
                               : was_over ? "was already completed"
                                          : "is complete",
                           run->snapshot_time);
    if (failed)
        g_string_append_printf(text, "Tables FAILED: %" PRIu64 ". Fix the cause or raise the cap, and copy again.\n",
                               failed);
    g_string_append(text, missing->str);
    if (queued)
        g_string_append_printf(text,
                               "Rows in ReplQueue: %" PRIu64
                               ". \"longhaul-target queue\" shows why, and \"longhaul-target "
                               "retry\" loads them again.\n",
                               queued);
    if (job->unfinished)
        g_string_append_printf(text, "Keys or schema steps that failed, as reported above: %zu.\n", job->unfinished);
    if (waived)
        g_string_append_printf(text, "Rows that were discarded from ReplQueue, and are not here: %" PRIu64 ".\n",
                               waived);
    if (was_over)
        g_string_append(
            text,
            job->options->direct
                ? "Nothing was changed. copy --refresh loads it anew.\n"
                : "Nothing was changed. verify compares it with the source as it is now, sync brings it up to "
                  "date, and copy --refresh loads it anew.\n");
    return whole;
}
