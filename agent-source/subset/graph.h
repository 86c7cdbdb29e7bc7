/* The tables that an export offers and the foreign keys between them, as a snapshot shows them. */
#pragma once

#include "agent-source/selection.h"

typedef struct {
    char *name, *type; /* As it is declared, in SQL. */
    Oid base;          /* The type and its modifier, with domains resolved. */
    int32_t modifier;
    char *collation;    /* SQL, or "". */
    char *generation;   /* The expression of a generated column, or "". */
    bool partitions;    /* It is in the table's partition key. */
    bool names_objects; /* Its type is regclass or the like. */
} NodeColumn;

/* A table, which may be partitioned. */
typedef struct {
    const Relation *relation;
    size_t index; /* In the graph's nodes. */
    char *title;  /* schema.table, for people. */
    GPtrArray *columns;
    GPtrArray *key;     /* The names of the columns that tell its rows apart. Empty if none do. */
    GPtrArray *indexes; /* For each, the names of its columns. "" stands for one that cannot be searched. */
    GPtrArray *lineage; /* What selection_lineage gives. */
    GPtrArray *family;  /* Itself, and all that inherit from it or are its partitions, at any depth. */
    bool has_strangers; /* Others descend from it too, which are foreign or withheld. */
    uint64_t estimate;  /* Of its own rows. */
} Node;

/* A pair of a foreign key's columns. A type is what `equals` takes, or "" if the column needs no cast. */
typedef struct {
    char *child, *parent, *equals, *child_type, *parent_type;
} KeyPair;

typedef struct {
    char *title; /* "foreign key NAME of schema.table" */
    const Node *child, *parent;
    GPtrArray *pairs;
    bool match_full;
    bool one_parent; /* A temporal key may need several. */
} ForeignKey;

typedef struct {
    const Selection *selection;
    GPtrArray *nodes; /* By schema and name. */
    GHashTable *by_oid;
    GPtrArray *foreign_keys;
} Graph;

/* The graph refers to `selection`. */
MUST_CHECK Graph *graph_read(Session *session, const Selection *selection, GError **error);
void graph_free(Graph *graph);

/* NULL if it is not among the nodes. */
Node *graph_find(const Graph *graph, Oid oid);

/*
 * The nodes that match a valid pattern, without those in the family of another that does. A table that the export
 * withholds passes its match down.
 */
GPtrArray *graph_match(const Graph *graph, const char *pattern);

/* Refuses a pattern that matched nothing. Returns false. */
bool graph_refuse_pattern(const Graph *graph, const char *pattern, GError **error);

/* NULL if the table has none of that name. */
const NodeColumn *node_column(const Node *node, const char *name);

/* Refuses a column that the table does not have. Returns false. */
bool node_refuse_column(const Node *node, const char *name, GError **error);

static inline bool node_holds_rows(const Node *node)
{
    return node->relation->kind == 'r';
}

/* The nodes with rows that a query on the table reads. Without `inherited` that covers partitions but not children. */
GPtrArray *node_leaves(const Node *node, bool inherited);

/* Appends an item of FROM, without its alias, for the rows of those leaves. It needs at least one. */
void node_append_leaves(GString *sql, const Node *node, bool inherited);
