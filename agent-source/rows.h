/* The calls that read rows: Get and GetDigests. */
#pragma once

#include "agent-source/reading.h"

MUST_CHECK bool rows_serve_get(const LeaseCall *call, const void *request, GError **error);
MUST_CHECK bool rows_serve_digests(const LeaseCall *call, const void *request, GError **error);
