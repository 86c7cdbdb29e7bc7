/* Reads where sequences stand, many to a statement. */
#pragma once

#include "common/pg/session.h"

typedef struct {
    int64_t last_value;
    bool is_called;
    GError *failure; /* If the name is not that of a sequence which may be read, or its condition failed. */
} Position;

/*
 * An array with a Position for each of `scopes`. A scope is what follows FROM: a sequence, and perhaps a condition.
 * Outside a transaction, which the session must be, it holds few locks at a time.
 */
MUST_CHECK GArray *positions_read(Session *session, const GPtrArray *scopes, GError **error);
