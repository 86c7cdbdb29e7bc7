/* The call Get. */
#pragma once

#include "agent-source/reading.h"

MUST_CHECK bool rows_serve_get(const LeaseCall *call, const void *request, GError **error);
