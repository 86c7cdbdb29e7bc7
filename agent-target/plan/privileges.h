/* The steps that only a superuser can run, for a role that is none. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/*
 * With `skip`, marks them and all that depends on them as skipped, and lists them. Without it, or if a table is
 * among them, refuses.
 */
MUST_CHECK bool privileges_check(Session *session, Run *run, bool skip, GError **error);
