/* The source as a run sees it: a lease that is kept alive, and the calls on it that carry no rows. */
#pragma once

#include "agent-target/ledger/run.h"
#include "agent-target/link/backlog.h"
#include "agent-target/link/link.h"

typedef struct {
    Link *link;
    WireCatalog *catalog;
    Stop stop_renewing;
    pthread_t renewer;
    atomic_bool fetching, behind; /* Rows are being fetched, and faster than they are loaded. */
    Backlog backlog;
} Source;

/* Attaches to the run's lease, or takes a new one. `ticket` is that of feed_anticipate, or empty. */
MUST_CHECK Source *source_open(Link *link, const Run *run, const char *export_name, const char *ticket, GError **error);

/* Stops renewing. The lease lives on at the source until it expires. */
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* Adds what the source says stands in the way. */
void source_note_problems(const Source *source, GPtrArray *problems);

/* All responses as one. */
MUST_CHECK WireSchemaResponse *source_read_schema(Source *source, bool no_owner, GError **error);

MUST_CHECK WireCloseResponse *source_close(Source *source, GError **error);

/* Gives the lease up if the agent can be told quickly. */
void source_abandon_lease(Link *link, const char *lease);

static inline void source_abandon(Source *source)
{
    source_abandon_lease(source->link, source->catalog->lease);
}

/* These check what the rest of this agent relies on in a message from the network. */
MUST_CHECK bool source_check_catalog(const WireCatalog *catalog, GError **error);
MUST_CHECK bool source_check_schema(const WireSchemaResponse *schema, GError **error);
