/* Columns and their types, described in the same way at both ends. */
#pragma once

#include "common/pg/copy.h"
#include "common/pg/session.h"
#include "common/rpc/messages.h"

/* OIDs that are the same in every cluster. */
enum {
    TYPE_BOOL = 16,
    TYPE_BYTEA = 17,
    TYPE_INT8 = 20,
    TYPE_TEXT = 25,
    TYPE_OID = 26,
    TYPE_FIRST_LOCAL = 10000,
};

/*
 * The columns of the tables whose OIDs are in the array `relations`. Besides what column_from_row reads, a row has
 * `relation`, `domains` (the OIDs of those inside its type) and `required` (an insert must give it a value).
 */
MUST_CHECK PGresult *columns_query(Session *session, const char *relations, GError **error);
WireColumn *column_from_row(Row row);

/* The columns of those tables' keys, in order: `relation`, `name`, and `equals`, the operator that compares it. */
MUST_CHECK PGresult *columns_query_keys(Session *session, const char *relations, GError **error);

/* The name of the database's default collation. */
MUST_CHECK char *columns_default_collation(Session *session, GError **error);

/* The index of the column with that name, or `count`. */
size_t columns_find(WireColumn *const *columns, size_t count, const char *name);

/* Whether a binary value of the column is its text, or ends with that. The second gives that text. */
bool columns_is_sent_as_text(const WireColumn *column);
CopyField columns_text_of(const WireColumn *column, CopyField binary);
