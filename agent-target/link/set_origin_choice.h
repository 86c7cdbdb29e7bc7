/* The part of a set file that a run's patterns choose, as the source agent would have chosen it. */
#pragma once

#include "common/setfile/format.h"

typedef struct SetChoice SetChoice;

/* Refuses a pattern among the request's tables that matches nothing. `manifest` must outlive the choice. */
MUST_CHECK SetChoice *set_choice_new(const WireManifest *manifest, const WireOpenRequest *request, GError **error);
void set_choice_free(SetChoice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetChoice, set_choice_free)

/* It lacks the lease. Every column of a table that is stored as text needs text. */
const WireCatalog *set_choice_catalog(const SetChoice *choice);

/* The caller frees these two. */
WireSchemaResponse *set_choice_schema(const SetChoice *choice, bool no_owner);
WireCloseResponse *set_choice_closing(const SetChoice *choice);
