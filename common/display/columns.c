#include "common/display/columns.h"

#include <string.h>

static size_t width_at(const char *text)
{
    gunichar character = g_utf8_get_char(text);
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

size_t columns_of(const char *text)
{
    size_t width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += width_at(at);
    return width;
}

/* Where the longest beginning of `text` that fits in `width` ends. */
static const char *end_of_head(const char *text, size_t width)
{
    for (; *text && width_at(text) <= width; text = g_utf8_next_char(text))
        width -= width_at(text);
    return text;
}

/* Where the longest ending of `text` that fits in `width` begins. */
static const char *start_of_tail(const char *text, size_t width)
{
    for (size_t left = columns_of(text); *text && (left > width || width_at(text) == 0); text = g_utf8_next_char(text))
        left -= width_at(text);
    return text;
}

void columns_append_fitted(GString *line, const char *text, size_t width)
{
    size_t start = line->len;
    if (columns_of(text) <= width) {
        g_string_append(line, text);
    } else {
        /* The end stays, because that is where the names of partitions differ. */
        size_t dots = MIN(width, strlen("..."));
        size_t tail = (width - dots) / 2;
        g_string_append_len(line, text, end_of_head(text, width - dots - tail) - text);
        g_string_append_len(line, "...", (gssize)dots);
        g_string_append(line, start_of_tail(text, tail));
    }
    g_string_append_printf(line, "%*s", (int)(width - columns_of(line->str + start)), "");
}

void columns_truncate(GString *line, size_t width)
{
    g_string_truncate(line, (size_t)(end_of_head(line->str, width) - line->str));
}
