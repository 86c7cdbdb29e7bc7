#include "common/config/scalar.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/config/typo.h"

typedef struct {
    const char *name;
    int64_t ms;
} Unit;

static const Unit UNITS[] = {{"h", 3600000}, {"min", 60000}, {"s", 1000}, {"ms", 1}};

static bool refuse(const char *text, const char *expected, GError **error)
{
    g_autofree char *shown = typo_redact(text);
    return error_set(error, ERROR_REFUSED, "\"%s\" is not %s", shown, expected);
}

bool scalar_parse_number(const char *text, int64_t min, int64_t max, int64_t *value, GError **error)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));
    if (g_ascii_string_to_signed(digits, 10, min, max, value, NULL))
        return true;
    refuse(text, "a whole number in the allowed range", error);
    if (max == INT64_MAX)
        return error_set_hint(error, "Give %" PRId64 " or more, in plain digits.", min);
    return error_set_hint(error, "Give %" PRId64 " to %" PRId64 ", in plain digits.", min, max);
}

static const Unit *unit_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++) {
        if (g_ascii_strcasecmp(*name ? name : "s", UNITS[i].name) == 0)
            return &UNITS[i];
    }
    return NULL;
}

static char *format_duration(int64_t duration_ms)
{
    const Unit *unit = UNITS;
    while (duration_ms % unit->ms != 0)
        unit++;
    return duration_ms ? g_strdup_printf("%" PRId64 "%s", duration_ms / unit->ms, unit->name) : g_strdup("0");
}

bool scalar_parse_duration(const char *text, int64_t min_ms, int64_t max_ms, int64_t *value_ms, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    size_t length = strspn(trimmed, "0123456789");
    g_autofree char *digits = g_strndup(trimmed, length);
    const Unit *unit = unit_named(g_strchug(trimmed + length));
    if (length == 0 || !unit) {
        refuse(text, "a duration", error);
        return error_set_hint(error, "Give a whole number of ms, s, min or h, such as 90s or 30min.");
    }

    int64_t count = 0;
    if (!g_ascii_string_to_signed(digits, 10, 0, max_ms / unit->ms, &count, NULL) || count * unit->ms < min_ms) {
        g_autofree char *min = format_duration(min_ms);
        g_autofree char *max = format_duration(max_ms);
        refuse(text, "a duration in the allowed range", error);
        return error_set_hint(error, "Give %s to %s.", min, max);
    }
    *value_ms = count * unit->ms;
    return true;
}

/* Bytes a second, or NAN for text that is no rate. */
static double read_rate(const char *text)
{
    static const char PREFIXES[] = "kmg";
    g_autoptr(GRegex) form = g_regex_new("^([0-9]+(?:\\.[0-9]+)?) *([kmg])(i?)(bits?|bytes?|(?-i:B))(?:/s)?$",
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return NAN;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    double power = (double)(strchr(PREFIXES, g_ascii_tolower(*parts[2])) - PREFIXES + 1);
    double units = g_ascii_strtod(parts[1], NULL) * pow(*parts[3] ? 1024 : 1000, power);
    return g_ascii_strncasecmp(parts[4], "bit", 3) == 0 ? units / 8 : units;
}

bool scalar_parse_rate(const char *text, int64_t *bytes_per_s, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    double rate = g_str_equal(trimmed, "0") || g_ascii_strcasecmp(trimmed, "none") == 0 ? 0 : read_rate(trimmed);
    if (isnan(rate)) {
        refuse(text, "a rate with an unambiguous unit", error);
        return error_set_hint(error,
                              "Write bits as kbit, Mbit or Gbit and bytes as kB, MB or GB, such as 20Mbit or 2.5MB. "
                              "For no limit, write none.");
    }
    if (rate != 0 && (rate < 1e3 || rate > 1e12)) {
        refuse(text, "a rate in the allowed range", error);
        return error_set_hint(error, "Give 8kbit to 8000Gbit, or none.");
    }
    *bytes_per_s = llround(rate);
    return true;
}

bool scalar_parse_switch(const char *text, bool *value, GError **error)
{
    static const char *const ON[] = {"true", "yes", "on", NULL};
    static const char *const OFF[] = {"false", "no", "off", NULL};
    g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
    if (!g_strv_contains(ON, word) && !g_strv_contains(OFF, word)) {
        refuse(text, "true or false", error);
        return error_set_hint(error, "Give true or false.");
    }
    *value = g_strv_contains(ON, word);
    return true;
}
