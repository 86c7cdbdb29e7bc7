/* A way from chosen rows to more: a foreign key from child to parent, or a rule with `from` and `to`. */
#pragma once

#include "agent-source/subset/portion.h"

typedef struct {
    Reason reason;
    GPtrArray *from, *to; /* The leaves at either end. */
    const Node *target;
    bool inherited;                       /* The target's children count, besides its partitions. */
    GPtrArray *from_columns, *to_columns; /* Names. */
    GString *match;                       /* SQL that says whether the row f leads to the row t. */
    bool indexed;                         /* Each leaf of `to` has an index to find the rows by. */
    bool simple;                          /* The match is = on one column of a built-in type. */
    GPtrArray *satisfies;                 /* The foreign keys that hold already for the rows that it brings. */
} Link;

Link *link_from_key(const ForeignKey *key);

/* Refuses a rule that is wrong, without reading rows. */
MUST_CHECK Link *link_from_rule(const Inquiry *inquiry, const Graph *graph, const Rule *rule, GError **error);
void link_free(Link *link);

/* Appends the comparison of one pair of a key's columns, given the SQL for both values. */
void link_append_comparison(GString *sql, const ForeignKey *key, const KeyPair *pair, const char *parent,
                            const char *child);
