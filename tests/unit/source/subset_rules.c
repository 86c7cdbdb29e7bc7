#include <criterion/criterion.h>
#include <glib/gstdio.h>

#include "agent-source/subset/rules.h"

static SubsetRules *load(const char *contents, GError **error)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    cr_assert(g_file_set_contents(path, contents, -1, NULL));
    SubsetRules *rules = subset_rules_load(path, error);
    g_remove(path);
    return rules;
}

Test(subset_rules, mean_the_same_however_they_are_typed)
{
    g_autoptr(SubsetRules) plain = load("rules:\n- {table: a, where: x > 1, sample: 0.5, limit: 10}\n"
                                        "- {from: a, to: b, from_columns: [x], to_columns: [y]}\n"
                                        "masks: [{table: a, keep: all}]",
                                        NULL);
    g_autoptr(SubsetRules) typed =
        load("\xef\xbb\xbfmasks:\r\n  - keep: ALL\r\n    table: a\r\nrules:\r\n  - from: a\r\n    to: 'b '\r\n"
             "    from_columns: x\r\n    to_columns: y\r\n  - {table: c, enabled: No}\r\n  - table: a\r\n"
             "    where: |\r\n      x > 1\r\n    sample: .50 %\r\n    limit: '10'\r\n",
             NULL);
    cr_assert(plain && typed && subset_rules_equal(plain, typed));
}

Test(subset_rules, with_a_mistake_are_refused_with_its_line)
{
    static const char *const CASES[][2] = {
        {"# nothing\n", " is empty"},
        {"rules:\n", "\"rules\" takes a list"},
        {"rules:\n- table: a\n- where: x", ":3: rule 2: a rule needs \"table\""},
        {"rules:\n- table: a\n  where:\n", ":2: rule 1: \"where\" is empty"},
        {"rules:\n- {table: a, to: b}", "cannot have \"from\""},
        {"rules:\n- {from: a, to: b, limit: 1}", "cannot have \"where\""},
        {"rules:\n- {from: a, to: b, to_columns: x}", "equally many"},
        {"rules:\n- {from: a, to: b, to_columns: [[x]]}", "takes a single value"},
        {"rules:\n- table: a\n  sample: 0,5", "not a percentage"},
        {"rules:\n- {table: a, sample: 101}", "not a percentage"},
        {"rules:\n- table: a\n  limit: 1,000", "rule 1: limit: "},
        {"rules:\n- {table: a, enabled: flase}", "rule 1: enabled: "},
        {"rules:\n- {table: a.b.c}", "could not read the pattern"},
        {"rules: []\nmask: []", ":2: unknown key \"mask\""},
        {"rules:\n- table: a\n  where: é AND doc #> '{a}' = '1'", ":3: \"where\" is cut short"},
        {"masks:\n- table: a\n  set:\n  - column: x\n    to: x - 'a' #- '{b}'", ":5: \"to\" is cut short"},
        {"masks:\n- table: a\n  set:\n  - column: x\n    to: x # 77", "is the column itself"},
        {"masks:\n- {table: a, keep: id}", ":2: \"keep\" takes a list"},
        {"masks:\n- {table: a, keep: {id: 1}}", "\"keep\" takes a single value"},
        {"masks:\n- table: a\n  keep: [x]\n  set:\n  - {column: x, to: 1}", ":5: column \"x\" is listed twice"},
        {"masks:\n- {table: a, set: [{column: x, to: ''}]}", "\"to\" is empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(load(CASES[i][0], &error), "%s", CASES[i][0]);
        cr_assert(error_is(error, ERROR_REFUSED) && strstr(error->message, CASES[i][1]), "%s", error->message);
    }
}

Test(subset_rules, say_which_were_withdrawn)
{
    static const char *const CASES[][3] = {
        {"[{table: a}, {table: b, enabled: false}]", "[{table: c}, {table: b}, {table: a}]", NULL},
        {"[{table: a}, {table: b, enabled: false}]", "[{table: a}]", NULL},
        {"[{table: a}, {table: b}]", "[{table: b}]", "rule 1 (a) was deleted"},
        {"[{table: a}, {table: b}]", "[{table: b, limit: 1}, {table: c}, {table: a, enabled: off}]",
         "rule 1 (a) was disabled; rule 2 (b) was edited"},
        {"[{from: a, to: b}]", "[{from: a, to: c}]", "rule 1 (a to b) was edited"},
        {"[]", "[{table: a}]", "there were no rules, so every row was chosen"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *first = g_strconcat("rules: ", CASES[i][0], NULL);
        g_autofree char *second = g_strconcat("rules: ", CASES[i][1], NULL);
        g_autoptr(SubsetRules) before = load(first, NULL), now = load(second, NULL);
        g_autofree char *withdrawn = subset_rules_withdrawn(before, now);
        cr_assert(g_strcmp0(withdrawn, CASES[i][2]) == 0, "%zu: %s", i, withdrawn);
    }
}

Test(subset_rules, differ_if_only_a_mask_does)
{
    static const char *const VERSIONS[] = {
        "rules: []",
        "rules: [{table: a, enabled: false}]",
        "masks: [{table: a, keep: all}]",
        "masks: [{table: a, keep: [all]}]",
        "masks: [{table: b, keep: all}]",
        "masks: [{table: a, keep: all, set: [{column: x, to: 1}]}]",
        "masks: [{table: a, keep: all, set: [{column: x, to: 2}]}]",
        "masks: [{table: a, keep: all, set: [{column: y, to: 2}]}]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(VERSIONS); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(VERSIONS); j++) {
            g_autoptr(SubsetRules) first = load(VERSIONS[i], NULL), second = load(VERSIONS[j], NULL);
            cr_assert(subset_rules_equal(first, second) == (i == j), "%zu and %zu", i, j);
        }
    }
}
