/* Whether a source column's values can go into a target column of another type. */
#pragma once

#include "common/rpc/messages.h"

typedef enum {
    TYPES_SAME,        /* Binary COPY works. */
    TYPES_CONVERTIBLE, /* As text, a value arrives unchanged or is rejected. */
    TYPES_LOSSY,       /* A value could change without an error. */
} TypeMatch;

TypeMatch types_match(const WireColumn *from, const WireColumn *to);

/* The length of a varchar `to` if `from` may be longer, and otherwise 0. */
size_t types_length_limit(const WireColumn *from, const WireColumn *to);

/* The column's type with its modifier, for people. */
char *types_describe(const WireColumn *column);

/* The type to cast to so that a value prints as in this column, or NULL for one that the target may not have. */
char *types_cast_name(const WireColumn *column);
