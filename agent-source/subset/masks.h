/* Which mask each table has, and the SQL for its columns' values. */
#pragma once

#include "agent-source/subset/graph.h"
#include "agent-source/subset/inquiry.h"

typedef struct {
    const MaskEntry *entry;
    const Node *named;       /* What the entry matched: the table or an ancestor. Its SQL may use that name. */
    GHashTable *values;      /* For each column that is masked or is generated from one, SQL over the stored row. */
    const char *search_path; /* For that SQL. */
    char *title;             /* For errors. */
    bool moves_rows;         /* A partition key in its tree is masked, so a row may belong to another partition. */
} TableMask;

/*
 * For each node of the graph its TableMask, or NULL if no entry lists it. Refuses entries that are wrong, that leave a
 * column out, or that mask a key without what refers to it. It reads no rows. The result refers to all three.
 */
MUST_CHECK GPtrArray *masks_assign(const Inquiry *inquiry, const Graph *graph, const SubsetRules *rules,
                                   GError **error);

/* In these `mask` may be NULL. */
static inline bool mask_changes(const TableMask *mask, const char *column)
{
    return mask && g_hash_table_contains(mask->values, column);
}

static inline bool mask_changes_any(const TableMask *mask)
{
    return mask && g_hash_table_size(mask->values) > 0;
}

/* Appends the value of a column as it may leave the site. */
void mask_append_value(GString *sql, const TableMask *mask, const char *column);

/* Appends the table as an item of FROM, under the name that its masks know it by. */
void mask_append_table(GString *sql, const TableMask *mask, const Node *node);
