/* Decides which entries of an archive go to the target. */
#pragma once

#include "agent-source/schema/archive.h"

/* Sets each entry's `type`, `identity` and `whole`, and adds to its `needs`. `session` has joined the snapshot. */
MUST_CHECK bool choose_identify(Archive *archive, Session *session, GError **error);

/* Sets `kept`, and lists in `response` what the user may have expected and will not get. */
void choose_entries(Archive *archive, const Selection *selection, WireSchemaResponse *response);
