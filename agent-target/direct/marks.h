/*
 * A mark stands for one version of one row: it holds the row's rowid, its xmin, its table's file and a hash of that
 * table's columns. So equal marks mean equal rows, also under another snapshot, and their digest serves as the rows'.
 */
#pragma once

#include "common/codec/batch.h"
#include "common/pg/session.h"

/* A source table as the snapshot has it. */
typedef struct {
    char *quoted;
    Oid file;
    uint32_t layout;
    uint32_t pages, pages_per_batch;
} MarkedTable;

/* A lease's name holds that of its exported snapshot, and the oldest transaction that was running then. */
char *marks_lease_name(const char *snapshot, const char *oldest_running);

/* Begins a transaction that sees the lease's snapshot, and finds what the functions in a table's indexes name. */
MUST_CHECK bool marks_join(Session *session, const char *lease, GError **error);

/* Replaces `batch` with the marks of the rows in (after, last]. */
MUST_CHECK bool marks_read(Session *session, const char *lease, const MarkedTable *table, Rowid after, Rowid last,
                           Batch *batch, GError **error);

/* The rowids of marks [first, end), as a tid[] for array_execute. */
GString *marks_rowids(const Batch *batch, size_t first, size_t end);

/*
 * A condition for the rows from the first to the last of marks [first, end) that are older than that transaction, and
 * so in the snapshot. If they are as many as the marks, they are those. None meets it unless `guard` holds. NULL
 * unless the marks are as they were read.
 */
char *marks_span(const char *lease, const char *guard, const Batch *batch, size_t first, size_t end);

/* SQL that is true while the table still has the file of the batch's marks. Rowids mean nothing in another. */
char *marks_guard(const char *quoted, const Batch *batch);

/* Fails with ERROR_LEASE_LOST. */
bool marks_lose(const char *quoted, GError **error);

/* Passes the failure of a statement on the table on, as a lost lease if the table or a column has gone. */
bool marks_fail(const char *quoted, GError **failure, GError **error);
