/* Running a subset's statements. They hold the user's SQL, and their errors may quote any row. */
#pragma once

#include "agent-source/snapshot.h"

typedef struct Inquiry {
    Session *session;
    const Snapshot *snapshot;
    const struct Inquiry *partner; /* The same in a second session, where rows are searched for. Else NULL. */
} Inquiry;

/* Begins a new transaction in the snapshot. */
MUST_CHECK bool inquiry_begin(const Inquiry *inquiry, GError **error);

/*
 * These run statements under a search path. Each first goes back to the savepoint "reading", which releases the
 * locks and settings of the last, and gets past its failure. The last statement may begin a COPY. After
 * inquiry_send comes session_await.
 */
MUST_CHECK PGresult *inquiry_query(const Inquiry *inquiry, const char *search_path, const char *sql, GError **error);
MUST_CHECK bool inquiry_send(const Inquiry *inquiry, const char *search_path, const char *sql, GError **error);
MUST_CHECK bool inquiry_run(const Inquiry *inquiry, const char *search_path, const char *sql, GError **error);

/*
 * Replaces an error from a statement that read `relation` with one that has only `what` and the SQLSTATE, or with
 * ERROR_LEASE_LOST if the table was renamed. Returns false.
 */
bool inquiry_conceal(const Inquiry *inquiry, const Relation *relation, const char *what, GError **error);

/* Makes a refusal of a database's error, unless the cause may pass. Returns false. */
bool inquiry_blame_file(GError **error);

/* For a statement that read no rows: inquiry_blame_file, with the database's message moved to the detail. */
bool inquiry_explain_mistake(GError **error);
