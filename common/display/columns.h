/* Printable UTF-8 text, measured in a terminal's columns. */
#pragma once

#include "common/base/error.h"

size_t columns_of(const char *text);

/* Adds `text` in exactly `width` columns: padded with spaces, or with "..." in place of its middle. */
void columns_append_fitted(GString *line, const char *text, size_t width);

/* Cuts off whatever goes beyond `width`. */
void columns_truncate(GString *line, size_t width);
