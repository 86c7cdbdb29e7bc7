/* Which differences are repaired in one transaction, and in what order. */
#pragma once

#include "common/pg/session.h"

typedef struct {
    GPtrArray *differences;
    bool separable; /* They are small, and together only to save statements. Else foreign keys or `after` link them. */
} Bundle;

/* Marks the tables `awaits_repair`, and returns an array of Bundle. Each table follows those that it comes `after`. */
MUST_CHECK GArray *linking_bundle(Session *session, const GPtrArray *differences, GError **error);
