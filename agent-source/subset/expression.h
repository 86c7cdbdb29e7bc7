/* Checks the SQL of a rule or a mask, without reading a row. */
#pragma once

#include "agent-source/subset/inquiry.h"

/*
 * Refuses an expression over the rows of `from` that PostgreSQL does not accept, that is not one value for each row,
 * or that may give another value next time. The message does not quote it.
 */
MUST_CHECK bool expression_check(const Inquiry *inquiry, const char *search_path, const char *from,
                                 const char *expression, GError **error);
