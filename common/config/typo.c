#include "common/config/typo.h"

#include <string.h>

enum {
    MAX_NAME_BYTES = 40
};

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t rows = strnlen(from, MAX_NAME_BYTES);
    size_t columns = strnlen(to, MAX_NAME_BYTES);
    size_t cost[MAX_NAME_BYTES + 1][MAX_NAME_BYTES + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (from[i - 1] != to[j - 1]));
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

void typo_offer(Typo *typo, const char *name)
{
    g_autofree char *typed = g_ascii_strdown(typo->typed, -1);
    g_autofree char *offered = g_ascii_strdown(name, -1);
    size_t distance = edit_distance(typed, offered);
    bool close = distance <= MAX(strlen(offered) / 3, 1) || g_str_has_prefix(typed, offered)
        || (*typed && g_str_has_prefix(offered, typed));
    if (close && (!typo->nearest || distance < typo->distance)) {
        typo->nearest = name;
        typo->distance = distance;
    }
}

char *typo_redact(const char *text)
{
    size_t safe = strcspn(text, "=");
    const char *scheme_end = strstr(text, "://");
    if (scheme_end)
        safe = MIN(safe, (size_t)(scheme_end - text) + 2);
    else if (strchr(text, '@'))
        safe = MIN(safe, strcspn(text, ":"));
    return text[safe] ? g_strdup_printf("%.*s...", (int)safe + 1, text) : g_strdup(text);
}
