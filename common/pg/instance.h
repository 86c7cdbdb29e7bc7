/* Tells whether two agents are connected to the same data. */
#pragma once

#include "common/pg/session.h"

MUST_CHECK char *instance_describe(Session *session, GError **error);

/* Sets `*feeds` if what is written in this session's database would reach the one that was described. */
MUST_CHECK bool instance_feeds(Session *session, const char *described, bool *feeds, GError **error);
