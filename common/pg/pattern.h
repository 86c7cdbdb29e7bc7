/* psql's patterns for relations, such as sales.* or "Order Lines". */
#pragma once

#include "common/base/error.h"

typedef struct Pattern Pattern;

MUST_CHECK Pattern *pattern_new(const char *text, GError **error);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

/* A pattern without a schema matches only what is `visible` in the search path. */
bool pattern_matches(const Pattern *pattern, const char *schema, const char *name, bool visible);

/* The one schema that it names, or NULL if it has none or a wildcard in its place. */
const char *pattern_schema(const Pattern *pattern);

/* The one table that it names, or NULL if it has a wildcard anywhere. */
const char *pattern_table(const Pattern *pattern);

/* The pattern for just this table, as people would type it. */
char *pattern_for(const char *schema, const char *name);
