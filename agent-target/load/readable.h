/* A row of COPY data as JSON that people can read and any database can store. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

typedef struct Readable Readable;

/* The text suits the database of `like`. It connects only if it meets a binary value that needs the database's help. */
Readable *readable_new(const char *conninfo, const Stop *stop, const Session *like);
void readable_free(Readable *readable);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Readable, readable_free)

/*
 * Sets `*data` to an object of the row's columns, each as text or null, and `*key` to one of its key's columns, or
 * to NULL if the table has no key. A byte that is not valid text appears as \xNN, and a long value is cut short.
 */
MUST_CHECK bool readable_row(Readable *readable, const Table *table, const Batch *batch, size_t row, char **data,
                             char **key, GError **error);

/* The same for several rows, in fewer round trips. Adds each one's data and then its key to `texts`. */
MUST_CHECK bool readable_rows(Readable *readable, const Table *table, const Batch *batch, const size_t *rows,
                              size_t count, GPtrArray *texts, GError **error);
