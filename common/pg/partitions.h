/* Partition trees, described in the same way at both ends. */
#pragma once

#include "common/pg/session.h"

/* Maps the OID of each partitioned table in the array `relations` to a hash of how it is partitioned. */
MUST_CHECK GHashTable *partitions_read_layouts(Session *session, const char *relations, GError **error);
