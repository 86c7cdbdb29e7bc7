/* Turns a Read from the network into the COPY that serves it. Nothing in the request becomes SQL but as a literal. */
#pragma once

#include "agent-source/catalog.h"
#include "common/pg/scan.h"

typedef struct {
    const CatalogTable *table;
    ScanShape shape;
    GString *sql;
} ReadQuery;

/* `row_limit` is 0 for none. A request that makes no sense is ERROR_MALFORMED. */
MUST_CHECK ReadQuery *read_query_new(const Catalog *catalog, const WireRead *read, bool as_text, uint64_t row_limit,
                                     GError **error);
void read_query_free(ReadQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadQuery, read_query_free)
