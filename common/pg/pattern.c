#include "common/pg/pattern.h"

#include <string.h>

#include "common/pg/text.h"

enum {
    MAX_PATTERN_BYTES = 1000
};

/* A plain name needs no regular expression, and a plan may have thousands of them. Neither is set for no part. */
typedef struct {
    char *name;
    GRegex *regex;
} Part;

struct Pattern {
    Part schema, table;
};

/* Translates up to the next dot outside quotes. Other characters of regular expressions keep their meaning. */
static bool compile_part(const char **cursor, Part *part, GError **error)
{
    g_autoptr(GString) regex = g_string_new("\\A(?:"), name = g_string_new(NULL);
    bool quoted = false, plain = true;
    const char *at = *cursor;
    for (; *at && (quoted || *at != '.'); at++) {
        if (*at == '"' && !(quoted && at[1] == '"')) {
            quoted = !quoted;
        } else if (quoted || *at == '$') {
            at += *at == '"';
            g_string_append(regex, g_ascii_ispunct(*at) ? "\\" : "");
            g_string_append_c(regex, *at);
            g_string_append_c(name, *at);
        } else if (*at == '*' || *at == '?') {
            g_string_append(regex, *at == '*' ? ".*" : ".");
            plain = false;
        } else {
            g_string_append_c(regex, g_ascii_tolower(*at));
            g_string_append_c(name, g_ascii_tolower(*at));
            plain &= !strchr("\\^|+()[]{}", *at);
        }
    }
    *cursor = at;
    if (quoted)
        return error_set(error, ERROR_REFUSED, "a quote is not closed");
    if (plain)
        part->name = g_strdup(name->str);
    else
        part->regex = g_regex_new(g_string_append(regex, ")\\z")->str, G_REGEX_DOTALL, 0, NULL);
    return plain || part->regex || error_set(error, ERROR_REFUSED, "it is no valid regular expression");
}

static bool compile(Pattern *pattern, const char *text, GError **error)
{
    if (strlen(text) > MAX_PATTERN_BYTES || !g_utf8_validate(text, -1, NULL))
        return error_set(error, ERROR_REFUSED, "it is not UTF-8 of at most %d bytes", MAX_PATTERN_BYTES);
    if (!compile_part(&text, &pattern->table, error))
        return false;
    if (!*text++)
        return true;
    pattern->schema = pattern->table;
    pattern->table = (Part){0};
    return compile_part(&text, &pattern->table, error)
        && (!*text || error_set(error, ERROR_REFUSED, "it has more than one dot"));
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

static void part_clear(Part *part)
{
    g_free(part->name);
    g_clear_pointer(&part->regex, g_regex_unref);
}

void pattern_free(Pattern *pattern)
{
    part_clear(&pattern->schema);
    part_clear(&pattern->table);
    g_free(pattern);
}

static bool part_matches(const Part *part, const char *name)
{
    if (part->name)
        return g_str_equal(part->name, name);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_regex_match(part->regex, valid, 0, NULL);
}

bool pattern_matches(const Pattern *pattern, const char *schema, const char *name, bool visible)
{
    bool has_schema = pattern->schema.name || pattern->schema.regex;
    return part_matches(&pattern->table, name) && (has_schema ? part_matches(&pattern->schema, schema) : visible);
}

const char *pattern_schema(const Pattern *pattern)
{
    return pattern->schema.name;
}

const char *pattern_table(const Pattern *pattern)
{
    return pattern->schema.regex ? NULL : pattern->table.name;
}

static void append_part(GString *text, const char *name)
{
    if (*name && strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == strlen(name))
        g_string_append(text, name);
    else
        sql_append_name(text, name);
}

char *pattern_for(const char *schema, const char *name)
{
    GString *text = g_string_new(NULL);
    append_part(text, schema);
    append_part(g_string_append_c(text, '.'), name);
    return g_string_free(text, false);
}
