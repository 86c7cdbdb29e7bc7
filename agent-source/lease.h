/*
 * A snapshot with its locks, held for a target whether or not that is connected. A thread of its own ends it when
 * it expires, when its session dies, or when it has kept another session waiting for too long.
 */
#pragma once

#include "agent-source/catalog.h"
#include "agent-source/pace.h"
#include "agent-source/recollection.h"
#include "agent-source/schema/dump.h"
#include "agent-source/subset/subset.h"

typedef struct Lease Lease;

/* Takes over `session`, in which the snapshot is taken. `options` must outlive the lease. */
MUST_CHECK Lease *lease_take(const SourceOptions *options, Export *export, Session *session,
                             const WireOpenRequest *request, GError **error);
Lease *lease_ref(Lease *lease);
void lease_unref(Lease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_unref)

/* NULL if its export has none. */
Subset *lease_subset(const Lease *lease);

/* The work of lease_choose, in a session that was borrowed from the lease. */
MUST_CHECK bool lease_apply_rules(Lease *lease, Session *session, SubsetRules *rules, const Stop *stop, GError **error);

/* For a lease with a subset, from any thread at any time. After a lease_choose that was stopped, how far it got. */
SubsetCounts *lease_counts(const Lease *lease);

const char *lease_id(const Lease *lease);
const Export *lease_export(const Lease *lease);
Pace *lease_pace(const Lease *lease);
Recollection *lease_recollection(const Lease *lease);
int64_t lease_age_ms(const Lease *lease);
const Snapshot *lease_snapshot(const Lease *lease);
const Catalog *lease_catalog(const Lease *lease);

/* The dump that was begun with the lease, for the first who asks. Otherwise NULL. */
DumpFile *lease_take_dump(Lease *lease);

/* Raised when the lease ends. */
const Stop *lease_stop(const Lease *lease);

/* Puts off its expiry, or fails with ERROR_LEASE_LOST and the reason if it has ended. */
MUST_CHECK bool lease_touch(Lease *lease, GError **error);

/* The same, after asking the database whether the snapshot is still there. */
MUST_CHECK bool lease_probe(Lease *lease, GError **error);

/* Whether no call has come for it since it was opened or gave its schema, `idle_ms` ago or more. */
bool lease_is_orphan(Lease *lease, int64_t idle_ms);
void lease_mark_used(Lease *lease);

/* The name that its target chose for it in advance, for calls that were sent before the lease was taken. Set once. */
void lease_set_ticket(Lease *lease, const char *ticket);
bool lease_has_ticket(Lease *lease, const char *ticket);

/* Releases the snapshot and the locks. `reason` completes "the lease ended: ...". Only the first counts. */
void lease_end(Lease *lease, const char *reason);

/* The same for an end that the target did not ask for. */
void lease_lose(Lease *lease, const char *reason);

/* A session outside any transaction. Give it back with lease_return_session, in whatever state. */
MUST_CHECK Session *lease_borrow_session(Lease *lease, const Stop *stop, GError **error);
void lease_return_session(Lease *lease, Session *session);

/* Keeps the answer to Close, which it takes over, for a client that did not hear it. It lasts as long as the lease. */
const WireCloseResponse *lease_keep_answer(Lease *lease, WireCloseResponse *answer);
const WireCloseResponse *lease_answer(Lease *lease);
