/* What the two servers' versions, encodings and collations mean for a copy. */
#pragma once

#include "common/pg/session.h"
#include "common/rpc/messages.h"

/* Refuses a target that is too old. Warns of what may spoil the copy, the source's own warnings included. */
MUST_CHECK bool compatibility_check_servers(Session *session, const WireCatalog *catalog, GError **error);

/* Refuses a schema whose text the target's encoding cannot hold. */
MUST_CHECK bool compatibility_check_schema(Session *session, const WireCatalog *catalog,
                                           const WireSchemaResponse *schema, GError **error);
