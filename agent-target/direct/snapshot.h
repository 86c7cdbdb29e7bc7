/*
 * A direct copy's lease. It takes no locks, since the load may need to lock the same tables for their foreign keys.
 * Each read checks its table's file instead, and closing checks the columns.
 */
#pragma once

#include "agent-target/direct/marks.h"
#include "common/rpc/messages.h"

typedef struct {
    Session *session; /* Its transaction holds the snapshot. */
    char *schema, *lease;
    WireCatalog *catalog; /* Without an identity. The caller may take it. */
    GHashTable *tables;   /* MarkedTable by quoted name. */
} DirectSnapshot;

MUST_CHECK DirectSnapshot *direct_snapshot_take(const char *conninfo, const char *schema,
                                                const WireOpenRequest *request, GError **error);
void direct_snapshot_free(DirectSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DirectSnapshot, direct_snapshot_free)

/* Confirms that it was held throughout and that no table's columns have changed, and reads the sequences. */
MUST_CHECK WireCloseResponse *direct_snapshot_close(DirectSnapshot *snapshot, GError **error);
