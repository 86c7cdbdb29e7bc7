/* The call GetSchema: pg_dump's archive as steps that a target can run, record and resume one by one. */
#pragma once

#include "agent-source/reading.h"
#include "agent-source/schema/dump.h"

MUST_CHECK bool schema_serve(const LeaseCall *call, const void *request, GError **error);

/* All of its responses as one. `*file` is NULL at first, and spares the lease's later calls pg_dump. */
MUST_CHECK WireSchemaResponse *schema_read(const LeaseCall *call, DumpFile **file, bool no_owner, GError **error);
