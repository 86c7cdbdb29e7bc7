/*
 * The steps of a set file's schema that some of its relations need. The source agent asks its database what depends on
 * what. Here the steps' own dependencies must do.
 */
#pragma once

#include "common/setfile/format.h"

typedef struct {
    const WireStoredRelation *stored;
    bool included, excluded; /* It, or an ancestor, matches a pattern. */
    bool chosen;
    bool partial;          /* It, or a descendant, is not chosen. */
    const char *extension; /* Whose configuration it holds, or NULL. */
} SetRelation;

typedef struct {
    SetRelation *all;
    size_t count;
    GHashTable *by_name;
    bool everything; /* There are no patterns. */
    bool narrowed;   /* Only the chosen relations come, with what they need. Else all that can do without the others. */
} SetRelations;

SetRelations set_relations_of(const WireManifest *manifest);
void set_relations_clear(SetRelations *relations);

/* NULL if there is none, or no name. */
SetRelation *set_relations_find(const SetRelations *relations, const WireName *name);

/* `schema` has passed source_check_schema. */
WireSchemaResponse *set_steps_choose(const SetRelations *relations, const WireSchemaResponse *schema);
