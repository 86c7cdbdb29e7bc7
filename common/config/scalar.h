/* Single values as users type them, in flags, files and properties alike. Anything doubtful is refused. */
#pragma once

#include "common/base/error.h"

/* A whole decimal number within [min, max]. Spaces around it are ignored. The message quotes `text`. */
MUST_CHECK bool scalar_parse_number(const char *text, int64_t min, int64_t max, int64_t *value, GError **error);

/* A whole number of ms, s, min or h, in any case and with an optional space between. A bare number is seconds. */
MUST_CHECK bool scalar_parse_duration(const char *text, int64_t min_ms, int64_t max_ms, int64_t *value_ms,
                                      GError **error);

/*
 * Bytes a second, from a number with kbit, Mbit, Gbit, kB, MB, GB, KiB, MiB or GiB and an optional "/s". "none" and
 * "0" give 0. Case matters only in the final B, since "Mb" is written for both bits and bytes.
 */
MUST_CHECK bool scalar_parse_rate(const char *text, int64_t *bytes_per_s, GError **error);

/* true, yes or on, or else false, no or off, in any case. */
MUST_CHECK bool scalar_parse_switch(const char *text, bool *value, GError **error);
