#include "common/pg/calls.h"

#include <stdbool.h>
#include <string.h>

GPtrArray *calls_in(const char *sql)
{
    g_autoptr(GRegex) call = g_regex_new("(\"[^\"\\n]+\"|[\\w$\\x80-\\xff]++)\\s*\\(", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (g_regex_match(call, sql, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *written = g_match_info_fetch(match, 1);
        bool quoted = *written == '"';
        g_ptr_array_add(names, quoted ? g_strndup(written + 1, strlen(written) - 2) : g_ascii_strdown(written, -1));
    }
    return names;
}
