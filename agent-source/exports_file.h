/* The exports that the user has configured. */
#pragma once

#include "agent-source/options.h"
#include "common/config/program.h"

/* Lists are never NULL. */
typedef struct {
    char *place; /* FILE:LINE, or NULL for the export of --db. */
    char *name;  /* NULL to name it after its database. */
    char *db;
    GStrv tables, excludes; /* Patterns. */
    char *subset;           /* The path of its file, or NULL. */
    GStrv clients;          /* Certificate names. Empty for every certificate of the authority. */
} ExportOptions;

static inline bool export_options_restrict(const ExportOptions *export)
{
    return export->tables[0] || export->excludes[0] || export->subset;
}

/* The keys of an entry of `exports`. */
extern const RecordType EXPORT_RECORD;

/*
 * An array of ExportOptions that frees them: the one of --db, or else those that the configuration file has now.
 * It refuses several exports of which one is restricted and one does not list its clients.
 */
MUST_CHECK GPtrArray *exports_file_read(const SourceOptions *options, GError **error);
