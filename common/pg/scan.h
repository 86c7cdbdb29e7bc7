/* Runs a COPY whose rows begin with their rowids, and cuts them into batches. */
#pragma once

#include "common/codec/roster.h"
#include "common/pg/session.h"
#include "common/rpc/messages.h"

/* What the COPY gives. */
typedef struct {
    RowFormat format;
    GArray *types;  /* Each column's type OID. The rowid comes before them. */
    GArray *arrays; /* The places of the columns that are arrays. */
    Rowid after;    /* Every row's rowid is greater. */
} ScanShape;

void scan_shape_init(ScanShape *shape, RowFormat format);
void scan_shape_add(ScanShape *shape, const WireColumn *column);
void scan_shape_clear(ScanShape *shape);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScanShape, scan_shape_clear)

typedef struct Scan Scan;

/* The scan refers to `shape`. If it is freed before its last row, the session is of no more use. */
MUST_CHECK Scan *scan_start(Session *session, const char *sql, const ScanShape *shape, GError **error);

/* Rows that several COPY statements give, one after the other. The scan frees `data` with g_free. */
typedef struct {
    /* Begins the next COPY, if there is one after those that gave `rows` rows. It is also asked for the first. */
    bool (*begin)(void *data, uint64_t rows, bool *begun, GError **error);
    /* May replace an error that comes after scan_start_series has returned. */
    void (*explain)(void *data, GError **error);
    void *data;
} ScanSeries;

MUST_CHECK Scan *scan_start_series(Session *session, ScanSeries series, const ScanShape *shape, GError **error);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)

/* Adds rows to `batch` until it has `count` or is full. Fails if rowids do not ascend. */
MUST_CHECK bool scan_next(Scan *scan, size_t count, Batch *batch, GError **error);

bool scan_has_more(const Scan *scan);

/* Shows every remaining row to `visit`, a batch at a time. */
typedef bool ScanVisitor(void *data, const Batch *batch, GError **error);
MUST_CHECK bool scan_each(Scan *scan, ScanVisitor *visit, void *data, GError **error);

typedef struct {
    Tally tally;
    Roster *roster; /* May be NULL. */
} Tallying;

/* Visitors that add the rows to a Digest, a Tallying or a Sketch. */
ScanVisitor scan_into_digest, scan_into_tally, scan_into_sketch;
