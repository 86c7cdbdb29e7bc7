/* What a set file holds besides rows and sequences. */
#pragma once

#include "agent-source/schema/schema.h"
#include "common/setfile/format.h"

/* Gives the manifest its relations and its two schemas. `dump` is as for schema_read. */
MUST_CHECK bool description_read(const LeaseCall *call, DumpFile **dump, WireManifest *manifest, GError **error);
