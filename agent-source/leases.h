/* The leases of an agent: the live ones up to a limit, and the last few that ended, so that it can say why. */
#pragma once

#include "agent-source/lease.h"

typedef struct Leases Leases;

Leases *leases_new(const SourceOptions *options);
void leases_free(Leases *leases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leases, leases_free)

/* lease_take, or ERROR_BUSY at the limit. */
MUST_CHECK Lease *leases_take(Leases *leases, Session *session, const WireOpenRequest *request, GError **error);

/* A reference to the lease, which may have ended. One that is not known is ERROR_LEASE_LOST. */
MUST_CHECK Lease *leases_find(Leases *leases, const char *id, GError **error);
