/* Load objects in order, as far as that can be told without the source. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

typedef struct {
    /*
     * A table for each that an object matched in its last run, or that is named anywhere. A pattern that has neither
     * stands for itself. They are sorted by level.
     */
    Run *run;
    GPtrArray *sources;
    GHashTable *entries; /* For a table that has run, its entry among its object's `tables`. */
} Preview;

/* Refuses a cycle in `after`. Foreign keys count only with a session. `loads` must outlive the preview. */
MUST_CHECK Preview *preview_make(Session *session, const Loads *loads, GError **error);
void preview_free(Preview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preview, preview_free)

/* The object that loads the table which `pattern` names, or NULL. */
LoadObject *preview_match(const Loads *loads, const Pattern *pattern);
