/* Gives the target's sequences the source's positions. */
#pragma once

#include "common/pg/session.h"
#include "common/rpc/messages.h"

MUST_CHECK bool sequences_set(Session *session, int run_id, const WireCloseResponse *closing, GError **error);
