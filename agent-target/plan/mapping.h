/* Which of a table's columns are fetched, and what becomes of each at its destination. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* The columns of a destination that exists. */
typedef struct {
    GPtrArray *columns; /* Of WireColumn. */
    GArray *required;   /* For each, whether an insert must give it a value. */
} Layout;

/*
 * Sets the table's columns, format and transform, and marks it `restart` if they are not those that the ledger has.
 * Columns match by name, and a value that could be lost or changed is added to `problems`. `layout` is NULL for a
 * destination that is still to be created.
 */
MUST_CHECK bool mapping_make(Session *session, Table *table, const Layout *layout, GPtrArray *problems, GError **error);

/* The column that a load configuration means by `typed`: that very name, or else what SQL would make of it. */
const WireColumn *mapping_find(WireColumn *const *columns, size_t count, const char *typed);

/* Whether the table's load object drops or computes any of its columns. */
bool mapping_transforms(const Table *table);

/* Whether the source's column arrives in the destination's of the same name, as it is. */
bool mapping_keeps(const Table *table, const char *column);
