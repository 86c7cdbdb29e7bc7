/* What a set file holds besides rows and sequences. */
#pragma once

#include "agent-source/lease_call.h"
#include "common/setfile/format.h"

/* Gives the manifest its relations and its two schemas. */
MUST_CHECK bool description_read(const LeaseCall *call, WireManifest *manifest, GError **error);
