/* Names as JSON. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Null for NULL. A byte that is no UTF-8 becomes the replacement character. */
static inline json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}
