/* What the agent offers, and to whom. A reload replaces the exports, and leases keep the ones that they have. */
#pragma once

#include <stdatomic.h>

#include "agent-source/exports_file.h"
#include "agent-source/subset/rules.h"
#include "common/pg/session.h"
#include "common/rpc/messages.h"

/* Since the agent started, over every reload. */
typedef struct {
    atomic_uint_least64_t rows, sent_bytes, leases_lost;
} ExportCounters;

/* It never changes. */
typedef struct {
    const char *name;
    const ExportOptions *options;
    bool restricted; /* Some tables, rows or values must not leave the site. */
    ExportCounters *counters;
    GPtrArray *file;     /* Owns `name` and `options`. */
    SubsetRules *subset; /* As its file was when the exports were loaded. NULL if it has none. */
} Export;

Export *export_ref(Export *export);
void export_unref(Export *export);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Export, export_unref)

/* Connects, and asks the database who it is: each time, since it may have been replaced. */
MUST_CHECK Session *export_connect(const Export *export, const Stop *stop, WireIdentity **identity, GError **error);

typedef struct Exports Exports;

/* `check_subset` is asked of each export with a subset that is loaded. It may be NULL. */
typedef bool SubsetCheck(const Export *export, GError **error);
Exports *exports_new(SubsetCheck *check_subset);
void exports_free(Exports *exports);

/* Reads the configuration. On failure the exports stay as they were. */
MUST_CHECK bool exports_load(Exports *exports, const SourceOptions *options, GError **error);

/* The current exports. The caller unrefs the array. */
GPtrArray *exports_list(Exports *exports);

/* A reference to the export of that name, or with "" to the only one that `client` may open. */
MUST_CHECK Export *exports_open(Exports *exports, const char *name, const char *client, GError **error);

/* Refuses unless `client` may use an export that was opened earlier. If it still exists, its present list decides. */
MUST_CHECK bool exports_admit(Exports *exports, const Export *export, const char *client, GError **error);

/* Whether a reload has removed an export that was opened earlier, or may have taken tables, rows or values out of it.
 */
bool exports_have_narrowed(Exports *exports, const Export *export);
