/* Fits the source's schema to what the target has. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/*
 * Gives a run whose destinations are resolved the steps of `schema`, in place of any others. What the target has
 * already is skipped, with all its parts, unless an earlier run made it. If it has every table of its own, the schema
 * is its owner's, and only views are refreshed. A shaped table's definition is skipped, with all that needs it.
 */
MUST_CHECK bool adoption_add_steps(Session *session, Run *run, bool has_ledger, WireSchemaResponse *schema,
                                   GError **error);

/* Refuses if the target lacks a role, extension, tablespace or collation that the run's steps or `schema`'s need. */
MUST_CHECK bool adoption_check_requirements(Session *session, const Run *run, const WireSchemaResponse *schema,
                                            GError **error);

/* Says how `schema` and the catalog's tables differ from those that the run began with, or returns NULL. */
char *adoption_find_change(const Run *run, const WireCatalog *catalog, const WireSchemaResponse *schema);
