/* PostgreSQL does not record what a function's body calls, so any name before a parenthesis in it counts. */
#pragma once

#include <glib.h>

/* Those names in order, without their schemas, and unquoted or folded. */
GPtrArray *calls_in(const char *sql);
