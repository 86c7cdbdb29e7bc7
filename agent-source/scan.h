/* Runs a read's COPY and cuts its rows into batches. */
#pragma once

#include "agent-source/read_query.h"

typedef struct Scan Scan;

/* Begins a transaction for scans in `session`. */
MUST_CHECK bool scan_join(const Snapshot *snapshot, Session *session, GError **error);

/* The scan refers to `query`. If it is freed before its last row, the session is of no more use. */
MUST_CHECK Scan *scan_start(Session *session, const ReadQuery *query, GError **error);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)

/* Replaces `batch` with up to `fetch_count` rows. Fails if rowids do not ascend. */
MUST_CHECK bool scan_next(Scan *scan, size_t fetch_count, Batch *batch, GError **error);

bool scan_has_more(const Scan *scan);
