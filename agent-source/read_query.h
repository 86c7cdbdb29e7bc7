/* Turns a Read from the network into the COPY that serves it. Nothing in the request becomes SQL but as a literal. */
#pragma once

#include "agent-source/catalog.h"
#include "agent-source/subset/rowset.h"
#include "common/pg/scan.h"

typedef struct {
    const CatalogTable *table;
    ScanShape shape;
    GString *sql; /* A set of rows may take several statements, of which this is the one at hand. */

    /* What the statements are made of. */
    GString *columns;
    GArray *requested; /* The request table's rowids, or NULL if there is none, */
    GString *keys;     /* and its keys as VALUES. */
    RowSet *narrowed;  /* The only rows that it gives, or NULL. It owns them. */
    Rowid after, last; /* The rows that no statement has covered yet are in (after, last]. */
    uint64_t row_limit;
} ReadQuery;

/* `row_limit` is 0 for none. A request that makes no sense is ERROR_MALFORMED. */
MUST_CHECK ReadQuery *read_query_new(const Catalog *catalog, const WireRead *read, bool as_text, uint64_t row_limit,
                                     GError **error);
void read_query_free(ReadQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadQuery, read_query_free)

/* read_query_new in two halves. Between them, a table's query without a request table may be given `narrowed`. */
MUST_CHECK ReadQuery *read_query_parse(const Catalog *catalog, const WireRead *read, bool as_text, uint64_t row_limit,
                                       GError **error);
void read_query_begin(ReadQuery *query);

/* Replaces the statement with the next, after those so far have given `rows` rows. Returns false if there is none. */
bool read_query_advance(ReadQuery *query, uint64_t rows);
