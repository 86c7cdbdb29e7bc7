/* The bulk load's properties: from --property and the configuration file, else ReplProperties, else the default. */
#pragma once

#include "common/pg/session.h"

typedef struct {
    int64_t fetch_count, max_cache;
    GHashTable *values; /* Every name that was set, in its usual spelling, with its value as text. */
} Properties;

#define PROPERTIES_NO_CAP UINT64_MAX

/*
 * `settings` are NAME=VALUE, and the last of a name wins. `session` is NULL if there is no ReplProperties to read.
 * An unknown name, or a value that is no fitting number, is refused.
 */
MUST_CHECK Properties *properties_read(Session *session, char *const *settings, GError **error);
void properties_free(Properties *properties);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Properties, properties_free)

/* `table` is schema.table. */
uint64_t properties_error_cap(const Properties *properties, const char *table);

/* The table that a property's name is about, or NULL. */
const char *properties_table_of(const char *name);

/* The usual spelling of a name, or NULL if it is unknown. */
MUST_CHECK char *properties_check_name(const char *name, GError **error);
