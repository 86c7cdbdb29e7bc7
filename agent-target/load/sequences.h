/* Gives the target's sequences the source's positions. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

MUST_CHECK bool sequences_set(Session *session, const Run *run, const WireCloseResponse *closing, GError **error);

/* Those of the source's that the run sets under their own names. */
GPtrArray *sequences_list_plain(const Run *run, const WireCloseResponse *closing);
