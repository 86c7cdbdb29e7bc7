#include "common/pg/pattern.h"

#include <string.h>

enum {
    MAX_PATTERN_BYTES = 1000
};

struct Pattern {
    GRegex *schema, *name;
};

/* Translates up to the next dot outside quotes. Other characters of regular expressions keep their meaning. */
static GRegex *compile_part(const char **cursor, GError **error)
{
    g_autoptr(GString) regex = g_string_new("\\A(?:");
    bool quoted = false;
    const char *at = *cursor;
    for (; *at && (quoted || *at != '.'); at++) {
        if (*at == '"' && !(quoted && at[1] == '"')) {
            quoted = !quoted;
        } else if (quoted || *at == '$') {
            at += *at == '"';
            g_string_append(regex, g_ascii_ispunct(*at) ? "\\" : "");
            g_string_append_c(regex, *at);
        } else if (*at == '*' || *at == '?') {
            g_string_append(regex, *at == '*' ? ".*" : ".");
        } else {
            g_string_append_c(regex, g_ascii_tolower(*at));
        }
    }
    *cursor = at;
    g_string_append(regex, ")\\z");
    GRegex *compiled = quoted ? NULL : g_regex_new(regex->str, G_REGEX_DOTALL, 0, NULL);
    if (!compiled)
        error_set(error, ERROR_REFUSED, quoted ? "a quote is not closed" : "it is no valid regular expression");
    return compiled;
}

static bool compile(Pattern *pattern, const char *text, GError **error)
{
    if (strlen(text) > MAX_PATTERN_BYTES || !g_utf8_validate(text, -1, NULL))
        return error_set(error, ERROR_REFUSED, "it is not UTF-8 of at most %d bytes", MAX_PATTERN_BYTES);
    pattern->name = compile_part(&text, error);
    if (!pattern->name || !*text++)
        return pattern->name != NULL;
    pattern->schema = pattern->name;
    pattern->name = compile_part(&text, error);
    return pattern->name && (!*text || error_set(error, ERROR_REFUSED, "it has more than one dot"));
}

Pattern *pattern_new(const char *text, GError **error)
{
    g_autoptr(Pattern) pattern = g_new0(Pattern, 1);
    if (compile(pattern, text, error))
        return g_steal_pointer(&pattern);
    error_wrap(error, "could not read the pattern %.200s", text);
    error_set_hint(error, "Write TABLE or SCHEMA.TABLE, with * for any text and double quotes around odd names.");
    return NULL;
}

void pattern_free(Pattern *pattern)
{
    g_clear_pointer(&pattern->schema, g_regex_unref);
    g_clear_pointer(&pattern->name, g_regex_unref);
    g_free(pattern);
}

static bool part_matches(const GRegex *regex, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_regex_match(regex, valid, 0, NULL);
}

bool pattern_matches(const Pattern *pattern, const char *schema, const char *name, bool visible)
{
    return (pattern->schema ? part_matches(pattern->schema, schema) : visible) && part_matches(pattern->name, name);
}
