/* Single values as users type them, in flags, files and properties alike. Anything doubtful is refused. */
#pragma once

#include "common/base/error.h"

/* A whole decimal number within [min, max]. Spaces around it are ignored. The message quotes `text`. */
MUST_CHECK bool scalar_parse_number(const char *text, int64_t min, int64_t max, int64_t *value, GError **error);
