/* The positions of sequences, which no snapshot covers. */
#pragma once

#include "agent-source/selection.h"

/* Adds those that the selection brings. `session` is outside any transaction, so that no locks pile up. */
MUST_CHECK bool sequences_read(const Selection *selection, Session *session, WireCloseResponse *response,
                               GError **error);
