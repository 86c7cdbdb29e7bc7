/* What a table's failure means for the others: --on-error, and the caps on rejected rows. */
#pragma once

#include "agent-target/job.h"

/*
 * Skips what has not been loaded of the tables that depend on this one, or of all if the run is to abort. Any thread
 * may call it.
 */
void failure_spread(const Job *job, const Table *failed);

/* Leaves a table for the next run, because of something that is not its rows' fault. */
void failure_give_up(const Job *job, Table *table, const GError *why);

/* Whether the table's rejected rows exceed its cap, or the run's exceed --max-errors and it has some of them. */
bool failure_exceeds_cap(const Job *job, const Table *table);

/* Says which of the two it is. Returns false. */
bool failure_describe_cap(const Job *job, const Table *table, GError **error);

/* Appends a line for each table that others were skipped for, and returns how many those are. */
size_t failure_list_skipped(const Run *run, GString *text);
