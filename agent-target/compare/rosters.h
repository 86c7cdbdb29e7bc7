/* What an attempt keeps of the target's rows as it compares them, so that it need not read those that differ again. */
#pragma once

#include "common/codec/roster.h"
#include "common/pg/session.h"

typedef struct {
    RosterFile *file;
    char *horizon; /* The oldest transaction whose rows they may have missed. */
} Rosters;

/* It must come before any of the rows is read. */
MUST_CHECK Rosters *rosters_begin(Session *session, GError **error);
void rosters_free(Rosters *rosters);
