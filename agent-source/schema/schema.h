/* The call GetSchema: pg_dump's archive as steps that a target can run, record and resume one by one. */
#pragma once

#include "agent-source/reading.h"

MUST_CHECK bool schema_serve(const LeaseCall *call, const void *request, GError **error);
