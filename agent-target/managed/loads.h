/* Load objects: which tables a managed run loads, where to, in what order and with what transforms. */
#pragma once

#include <jansson.h>

#include "common/pg/pattern.h"
#include "common/rpc/messages.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Goes through the items of a JSON array, which may be NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `item`. */
#define FOR_JSON(item, array)                                                                                          \
    for (json_t * item, *item##_list = (array); item##_list; item##_list = NULL)                                       \
        for (size_t item##_at = 0; (item = json_array_get(item##_list, item##_at)); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A text member, or NULL. */
static inline const char *json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* The pattern of an object that stands for the whole database. */
#define LOADS_EVERYTHING "*.*"

typedef struct {
    /*
     * The keys of an entry of a load configuration, with `configuration` and `on_error`, and `like` if it has its
     * definition from the entry with that pattern. Once it has run, `tables` lists what it matched, each with `table`,
     * `into`, `state`, `rows` and `errors`.
     */
    json_t *json;
    const char *table;
    Pattern *pattern, *into; /* `into` may be NULL. */
    GPtrArray *after;        /* Of Pattern. */
} LoadObject;

typedef struct {
    char *name;   /* Such as "plan daily". A later run of the same name takes over from an earlier one. */
    char *plan;   /* The plan's own name, or NULL. */
    bool has_run; /* So a table that no object has matched before is news. */
    GPtrArray *objects;
    GHashTable *by_table;
    /*
     * A plan's load configurations by name, each as Loads of all its patterns. An object takes only the tables that
     * it would take in its file, or else a pattern would load what another entry transforms as it is.
     */
    GHashTable *configurations;
} Loads;

/* Takes over `name`. */
Loads *loads_new(char *name);
void loads_free(Loads *loads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loads, loads_free)

/* Adds the object that `json` describes, and keeps a reference to that. Refuses one that makes no sense. */
MUST_CHECK bool loads_add(Loads *loads, json_t *json, GError **error);

/* Notes the patterns of a file, which has objects, in place of those of the same name. */
void loads_note_configuration(Loads *loads, const Loads *file);

/* Gives `loads` the configurations of `from`. */
void loads_share_configurations(Loads *loads, const Loads *from);

/* As the ledger stores them, and back. */
char *loads_print(const Loads *loads);
MUST_CHECK Loads *loads_parse(const char *text, GError **error);

/* Whether both bring the same rows to the same places. Labels, order and error behaviour may differ. */
bool loads_agree(const Loads *first, const Loads *second);

/* The object with this pattern, however it is spelled, or NULL. */
LoadObject *loads_find(const Loads *loads, const LoadObject *like);

/* The object for a table: the one that names it, else one that names its nearest ancestor, else the first to match.
 * NULL if none takes it. */
LoadObject *loads_match(const Loads *loads, const WireTable *table);

/* The table's own name at 0, and then those of its ancestors, up to `n_ancestors`. */
static inline const WireName *loads_lineage_at(const WireTable *table, size_t index)
{
    return index ? table->ancestors[index - 1] : table->name;
}

/* Whether the pattern matches the table or one of its ancestors. */
bool loads_pattern_covers(const Pattern *pattern, const WireTable *table);

/* Whether it names one table, without a wildcard. */
static inline bool load_is_named(const LoadObject *object)
{
    return pattern_table(object->pattern) != NULL;
}

/* Where the object, which may be NULL, puts the source's table `name`. */
WireName *load_place(const LoadObject *object, const WireName *name);

static inline bool load_aborts(const LoadObject *object)
{
    return object && g_strcmp0(json_text(object->json, "on_error"), "abort") == 0;
}

/* Its list `key`, which is NULL if it has none or the object is. */
static inline json_t *load_list(const LoadObject *object, const char *key)
{
    return object ? json_object_get(object->json, key) : NULL;
}
