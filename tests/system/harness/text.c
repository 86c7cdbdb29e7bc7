#include "tests/system/harness/text.h"

#include "tests/system/harness/program.h"
#include "tests/system/harness/test.h"

char *text(const char *format, ...)
{
    return FORMATTED(format);
}

char *text_of_file(const char *path)
{
    char *contents = NULL;
    return g_file_get_contents(path, &contents, NULL, NULL) ? contents : g_strdup("");
}

static GMatchInfo *first_match(const char *subject, const char *pattern)
{
    GError *error = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, &error);
    require(regex, "%s", error->message);
    GMatchInfo *match = NULL;
    g_regex_match(regex, subject, 0, &match);
    return match;
}

int text_count(const char *subject, const char *pattern)
{
    g_autoptr(GMatchInfo) match = first_match(subject, pattern);
    int count = 0;
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        count++;
    return count;
}

char *text_capture(const char *subject, const char *pattern)
{
    g_autoptr(GMatchInfo) match = first_match(subject, pattern);
    require(g_match_info_matches(match), "nothing matches \"%s\" in:\n%s", pattern, subject);
    return g_match_info_fetch(match, 1);
}

char *text_query(const char *json, const char *filter)
{
    Program *jq = program_run("jq -c %s %s", g_shell_quote(filter), test_file("queried.json", json));
    require(program_wait(jq) == 0, "jq could not read:\n%s", json);
    return g_strchomp(program_out(jq));
}
