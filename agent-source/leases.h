/* The leases of an agent: the live ones up to a limit, and the last few that ended, so that it can say why. */
#pragma once

#include "agent-source/lease.h"

typedef struct Leases Leases;

Leases *leases_new(const SourceOptions *options);
void leases_free(Leases *leases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leases, leases_free)

/* lease_take, or ERROR_BUSY at the limit. */
MUST_CHECK Lease *leases_take(Leases *leases, Export *export, Session *session, const WireOpenRequest *request,
                              GError **error);

/* Ends the lease if a reload may have withheld something that it serves. */
void leases_review_one(Lease *lease, Exports *exports);
void leases_review(Leases *leases, Exports *exports);

/* A reference to the lease, which may have ended. One that is not known is ERROR_LEASE_LOST. */
MUST_CHECK Lease *leases_find(Leases *leases, const char *id, GError **error);

/* Says that the lease which was opened with that ticket is ready to serve rows. */
void leases_announce(Leases *leases, Lease *lease, const char *ticket);

/* Waits for that while any lease is being taken, and a moment longer. Returns the lease's id, or NULL. */
char *leases_await(Leases *leases, const char *ticket, const Stop *stop);

/* Counts the live leases of the export with that name, or with NULL of all, and gives the age of the oldest. */
size_t leases_count(Leases *leases, const char *export_name, int64_t *oldest_ms);
