/* What a subset has of one table: which rows, why, and how they are masked. */
#pragma once

#include "agent-source/subset/masks.h"
#include "agent-source/subset/rowset.h"

enum {
    /* The most rowids that a statement which reads rows lists. */
    PORTION_SLICE_ROWS = 50000
};

/* With neither a rule nor a key, the file has no rules. */
typedef struct {
    const Rule *rule;
    const ForeignKey *key;
    uint64_t rows;
} Reason;

typedef struct {
    const Node *node;
    RowSet *rows;
    bool whole; /* Every row is chosen, whatever `rows` has. The last reason brought all that the others did not. */
    GArray *reasons;       /* Of Reason. */
    const TableMask *mask; /* NULL if it has none. */
} Portion;

static inline bool portion_is_empty(const Portion *portion)
{
    return !portion->whole && rowset_last(portion->rows) == 0;
}

/* Appends a SELECT of `columns` from the rows in `rowids`, or from all if that is NULL. It ends in its WHERE clause. */
void portion_append_select(GString *sql, const Portion *portion, const char *columns, const GArray *rowids);

/* inquiry_conceal for such a statement. */
bool portion_conceal(const Portion *portion, const Inquiry *inquiry, GError **error);

/* A query on a portion's rows: a SELECT of `columns`, between the texts `before` and `after`. */
typedef struct {
    const char *before, *columns, *after;
} PortionQuery;

/* Runs it on a slice of the rows at a time, and returns an array of the results. */
MUST_CHECK GPtrArray *portion_query(const Portion *portion, const Inquiry *inquiry, PortionQuery query, GError **error);
