/* An extraction's row counts at one moment: as the JSON that docs/set-files.md describes, and from that as text. */
#pragma once

#include <jansson.h>

#include "agent-source/extract/writing.h"

typedef struct {
    const char *stage;
    const char *path; /* NULL in a dry run. */
    int64_t began_ms;
    Lease *lease;           /* NULL until it is taken. */
    const Writing *writing; /* NULL until that begins. */
} Progress;

json_t *counts_take(const Progress *progress);

/* A line that sums them up. */
char *counts_summary(const json_t *counts);

/* That line, and the tables that have rows, in at most so many columns and lines. */
GStrv counts_block(const json_t *counts, size_t width, size_t height);

/* Every table with its reasons, and that line. */
char *counts_table(const json_t *counts);
