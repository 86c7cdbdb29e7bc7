/* A survey as people read it. */
#pragma once

#include <jansson.h>

/* Printable lines, each with its newline. Of each run it lists the first `max_tables`, and sums up the others. */
char *overview_render(const json_t *survey, size_t max_tables);
