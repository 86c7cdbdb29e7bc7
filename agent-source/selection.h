/* The source database's relations, and which of them a target's patterns choose. */
#pragma once

#include "agent-source/exports.h"
#include "common/pg/session.h"
#include "common/rpc/messages.h"

/* The OIDs of the catalogs that are told apart here. PostgreSQL never changes them. */
enum {
    CLASS_DEFAULT_ACL = 826,
    CLASS_FUNCTION = 1255,
    CLASS_RELATION = 1259,
    CLASS_CONSTRAINT = 2606,
    CLASS_OPERATOR = 2617,
    CLASS_EXTENSION = 3079,
    CLASS_EVENT_TRIGGER = 3466,
    CLASS_PUBLISHED_TABLE = 6106,
};

/* An object of any catalog as the key of a hash table. */
static inline void *object_key(Oid catalog, Oid object)
{
    return GSIZE_TO_POINTER((uint64_t)catalog << 32 | object);
}

typedef struct {
    Oid oid;
    char kind; /* pg_class.relkind */
    char *schema, *name, *quoted;
    GArray *parents; /* The OIDs of what it inherits from or is a partition of. */
    Oid extension;   /* If it holds an extension's configuration, */
    char *condition; /* and the WHERE clause for those rows, or "". */
    bool readable, rows_hidden, absent;
    bool visible;            /* The search path finds it. */
    bool included, excluded; /* It, or an ancestor, matches a pattern. */
    bool withheld;           /* The export does not offer it. */
    bool chosen;
    bool held;   /* It is a table that a lease locks: a chosen one, or any that a subset's rules and masks may read. */
    bool needed; /* A chosen table is built on it. */
} Relation;

typedef struct {
    GPtrArray *relations; /* By schema and name. */
    GHashTable *by_oid;
    bool restricted; /* The export is. */
    bool has_subset;
    bool narrowed;        /* Only the chosen relations come, with what they need. Else all comes but `left_out`. */
    GHashTable *left_out; /* The object_key of whatever was not chosen, or needs something that was not. */
    GPtrArray *idle_excludes;
} Selection;

/* Refuses a pattern in `tables` that matches nothing. */
MUST_CHECK Selection *selection_read(Session *session, const Export *export, const WireOpenRequest *request,
                                     GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* Adds a refusal to `problems` for each relation of which this role cannot read every row. */
void selection_check_access(const Selection *selection, Session *session, GPtrArray *problems);

/* NULL if it is not among the relations. */
Relation *selection_find(const Selection *selection, Oid oid);

/* The relation, and then all that it inherits from or is a partition of, nearest first. */
GPtrArray *selection_lineage(const Selection *selection, const Relation *relation);

/* Whether the relation's definition comes along, with or without rows. */
bool selection_brings(const Selection *selection, const Relation *relation);

static inline bool relation_is_lockable(const Relation *relation)
{
    return relation->kind == 'r' || relation->kind == 'p';
}

/* The text of an array of the OIDs of the chosen relations whose kind is in `kinds`. */
char *selection_oids(const Selection *selection, const char *kinds);

/* Appends an item of FROM, without its alias, for the rows of the table that belong in a copy. */
void relation_append_rows(GString *sql, const Relation *relation);

/*
 * An SQL condition that is true, but divides by zero if the relation's name now means another one. A lock keeps
 * a table's own name, but not its schema's.
 */
char *relation_name_guard(const Relation *relation);

/* If `error` came from that guard or from a name that is gone, makes it ERROR_LEASE_LOST. Returns false. */
bool relation_explain_failure(const Relation *relation, GError **error);
