#include "tests/unit/config/sample.h"

#include "common/base/log.h"
#include "tests/scratch.h"

#define FIELD(name) offsetof(SampleOptions, name)

SampleOptions options;

static char *find_log_dir(void)
{
    return g_strdup("/found/logs");
}

static bool check_property(const char *entry, GError **error)
{
    return strchr(entry, '=') || error_set(error, ERROR_REFUSED, "no equals sign");
}

static const Command COMMANDS[] = {
    [SAMPLE_COPY] = {"copy", "Copy things.", "Copies things.", .examples = {"--db one", "--db two"}},
    [SAMPLE_SHOW] = {"show", "Show things.", "Shows things.", "NAME", {"--db three"}},
    {0},
};

static const Setting SETTINGS[] = {
    {"db", "URI", SETTING_TEXT, FIELD(db), FOR(SAMPLE_COPY) | FOR(SAMPLE_SHOW), "A database.", .required = true},
    {"from", "HOST", SETTING_ADDRESS, FIELD(from), FOR(SAMPLE_COPY), "An agent."},
    {"log-dir", "DIR", SETTING_TEXT, FIELD(log_dir), FOR(SAMPLE_COPY), "Logs.", .find_preset = find_log_dir},
    {"jobs", "N", SETTING_NUMBER, FIELD(jobs), FOR(SAMPLE_COPY), "Jobs.", .preset = "4", .min = 1, .max = 32},
    {"wait", "TIME", SETTING_DURATION, FIELD(wait_ms), FOR(SAMPLE_COPY), "Patience.", .preset = "1min", .max = 1000000},
    {"truncate", NULL, SETTING_SWITCH, FIELD(truncate), FOR(SAMPLE_COPY),
     "A switch whose help goes on for so long that it cannot fit on one line of the page, nor even on two of them."},
    {"table", "PATTERN", SETTING_LIST, FIELD(tables), FOR(SAMPLE_COPY), "Tables."},
    {"property", "NAME=VALUE", SETTING_LIST, FIELD(properties), FOR(SAMPLE_COPY), "Properties.",
     .check = check_property, .extends_file = true},
    {"host", "NAME", SETTING_LIST, FIELD(hosts), FOR(SAMPLE_COPY), "Hosts.", .takes_several = true},
    {0},
};

static const Program PROGRAM = {"sample", "A sample.", COMMANDS, SETTINGS, {[EXIT_REFUSED] = "Refused."}};

static Invocation *parse(const char *line, GError **error)
{
    g_autofree char *whole = g_strconcat("sample ", line, NULL);
    g_auto(GStrv) argv = NULL;
    int argc = 0;
    cr_assert(g_shell_parse_argv(whole, &argc, &argv, NULL));
    options = (SampleOptions){0};
    return invocation_parse(&PROGRAM, &options, argc, argv, error);
}

Invocation *sample_accept(const char *line)
{
    g_autoptr(GError) error = NULL;
    Invocation *invocation = parse(line, &error);
    cr_assert_not_null(invocation, "%s: %s", line, error ? error->message : "");
    return invocation;
}

char *sample_refusal(const char *line)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(parse(line, &error), "accepted: %s", line);
    cr_assert(error_is(error, ERROR_REFUSED));
    return log_format_error(error);
}

void sample_refuse(const char *line, const char *part)
{
    g_autofree char *refusal = sample_refusal(line);
    assert_contains(refusal, part);
}

void sample_assert_list(GStrv list, const char *joined)
{
    g_autofree char *actual = g_strjoinv("|", list);
    cr_assert_str_eq(actual, joined);
}
