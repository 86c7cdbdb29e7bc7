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

/* The same as SQL, for a new column. */
char *types_declare(const WireColumn *column);

/* SQL that gives the target's column as the source would send the same value, and fails where there is none. */
char *types_read_back(const WireColumn *from, const WireColumn *to);
