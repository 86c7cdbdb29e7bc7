/* The calls that let a target compare its rows with the source's, without any being sent. */
#pragma once

#include "agent-source/reading.h"

MUST_CHECK bool summaries_serve_digests(const LeaseCall *call, const void *request, GError **error);
MUST_CHECK bool summaries_serve_sketch(const LeaseCall *call, const void *request, GError **error);
MUST_CHECK bool summaries_serve_large_objects(const LeaseCall *call, const void *request, GError **error);
