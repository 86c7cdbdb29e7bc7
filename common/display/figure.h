/* Numbers as people read them. */
#pragma once

#include "common/base/error.h"

/* Returned by value, so that `figure_count(n).text` can be an argument with nothing to free. */
typedef struct {
    char text[48];
} Figure;

Figure figure_count(uint64_t count);                /* 1,234,567 */
Figure figure_of(uint64_t count, const char *noun); /* 1 row, 1,200 rows */
Figure figure_bytes(uint64_t bytes);                /* 12.3 MB */
Figure figure_bit_rate(double bytes_per_s);         /* 19.8 Mbit/s */
Figure figure_duration(int64_t duration_ms);        /* 4.2 s, 3 min 05 s, 2 h 10 min */
Figure figure_percent(double share);                /* 42%, and 100% only for the whole */
