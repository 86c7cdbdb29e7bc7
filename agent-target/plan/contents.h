/* Compares what a target table holds with what the ledger says was loaded into it. Nothing here changes anything. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

typedef enum {
    CONTENTS_ACCOUNTED, /* What the ledger says, which may be nothing. */
    CONTENTS_EMPTIED,   /* Nothing, although rows were loaded. */
    CONTENTS_FOREIGN,   /* Someone else has written to it. */
    CONTENTS_NO_TABLE,
} Contents;

/*
 * `group` is the tables that share one destination. This counts the rows, and hashes them only if some are newer
 * than the ledger. It misses a change that was made before the table's last checkpoint.
 */
MUST_CHECK bool contents_examine(Session *session, const GPtrArray *group, Contents *contents, GError **error);

/* The same without reading the table through: any row counts as accounted for if rows were loaded. */
MUST_CHECK bool contents_glance(Session *session, const GPtrArray *group, Contents *contents, GError **error);

/* The same by hashing every row, which misses nothing. A table without a readback is only examined. */
MUST_CHECK bool contents_hash(Session *session, const GPtrArray *group, Contents *contents, GError **error);

/* Whether there is any row in `scope`, which is what follows FROM. */
MUST_CHECK bool contents_has_rows(Session *session, const char *scope, bool *has_rows, GError **error);

/* Sets the table's `readback`, for the columns and the format that it now has. */
void contents_set_readback(Table *table);

/* Adds the rows of a COPY TO STDOUT to `digest`. */
MUST_CHECK bool contents_digest(Session *session, const char *copy, Digest *digest, GError **error);
