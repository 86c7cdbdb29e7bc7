/* A transaction whose snapshot other sessions can share, with locks that keep the chosen tables readable in it. */
#pragma once

#include "agent-source/selection.h"

typedef struct {
    char *id;                      /* For SET TRANSACTION SNAPSHOT. */
    char *time;                    /* ISO 8601. */
    char *search_path, *time_zone; /* As Catalog has them in longhaul.proto. */
    Selection *selection;
    PGresult *names;
    GPtrArray *problems; /* Refusals, for a survey. With any, the tables are not locked and serve no rows. */
    bool crowded;        /* One of them is the lock table, so that pg_dump must not run either. */
} Snapshot;

/* Leaves `session` in the transaction. The snapshot lasts as long as that does. */
MUST_CHECK Snapshot *snapshot_take(Session *session, const Export *export, const WireOpenRequest *request,
                                   GError **error);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* Fails with the last of its problems, if it has any. */
MUST_CHECK bool snapshot_check_sound(const Snapshot *snapshot, GError **error);

/* Begins a transaction in another session that sees the same rows. Fails with ERROR_LEASE_LOST if it is too late. */
MUST_CHECK bool snapshot_join(const Snapshot *snapshot, Session *session, GError **error);

/*
 * Schemas and enum labels can be renamed under any lock, and the new name shows through every snapshot. Fails with
 * ERROR_LEASE_LOST if that has happened, or if a function or a view that a subset may use has been replaced.
 * `session` must not be in a transaction.
 */
MUST_CHECK bool snapshot_confirm_names(const Snapshot *snapshot, Session *session, GError **error);
