#include "common/pg/pattern.h"

#include <criterion/criterion.h>

static bool matches(const char *text, const char *schema, const char *name)
{
    g_autoptr(Pattern) pattern = pattern_new(text, NULL);
    cr_assert_not_null(pattern, "%s", text);
    return pattern_matches(pattern, schema, name, g_str_equal(schema, "public"));
}

Test(pattern, without_a_schema_matches_only_what_is_visible)
{
    cr_assert(matches("orders", "public", "orders"));
    cr_assert_not(matches("orders", "sales", "orders"));
    cr_assert(matches("*.orders", "sales", "orders"));
}

Test(pattern, matches_whole_names)
{
    cr_assert_not(matches("order", "public", "orders"));
    cr_assert_not(matches("order", "public", "order\n"));
    cr_assert_not(matches("a|b", "public", "ab"));
    cr_assert_not(matches("sales.*", "presales", "orders"));
}

Test(pattern, has_wildcards_for_any_text_and_for_one_character)
{
    cr_assert(matches("log*", "public", "log"));
    cr_assert(matches("log*", "public", "log.of\ntoday"));
    cr_assert(matches("caf?", "public", "café"));
    cr_assert(matches("caf?", "public", "caf\xe9"));
    cr_assert_not(matches("caf?", "public", "caf"));
}

Test(pattern, folds_case_outside_quotes_alone)
{
    cr_assert(matches("Sales.ORDERS", "sales", "orders"));
    cr_assert_not(matches("Orders", "public", "Orders"));
    cr_assert(matches("\"Order\"S*", "public", "Orders_2020"));
}

Test(pattern, takes_what_is_quoted_literally)
{
    cr_assert(matches("\"a.b\".\"(c*\\\"", "a.b", "(c*\\"));
    cr_assert_not(matches("\"a*\"", "public", "ab"));
    cr_assert(matches("\"say \"\"hi\"\"\"", "public", "say \"hi\""));
}

Test(pattern, keeps_regular_expressions_but_for_the_dollar_sign)
{
    cr_assert(matches("log_[0-9]+", "public", "log_2020"));
    cr_assert(matches("(a|b).t", "b", "t"));
    cr_assert(matches("v$session", "public", "v$session"));
}

Test(pattern, is_refused_with_a_hint_if_malformed)
{
    g_autofree char *too_long = g_strnfill(1001, 'a');
    const char *const texts[] = {"\"open", "a.b.c", "(a", "a.[", "\xff", too_long};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(pattern_new(texts[i], &error), "%s", texts[i]);
        cr_assert(error_is(error, ERROR_REFUSED) && error_hint(error));
    }
}

Test(pattern, made_for_a_table_names_just_that_one)
{
    static const char *const NAMES[] = {"orders", "Order Lines", "a.b", "a\"b", "a*", "a|b", "é"};
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *text = pattern_for(NAMES[i], NAMES[i]);
        g_autoptr(Pattern) pattern = pattern_new(text, NULL);
        cr_assert_str_eq(pattern_schema(pattern), NAMES[i]);
        cr_assert_str_eq(pattern_table(pattern), NAMES[i]);
    }
    g_autoptr(Pattern) wild = pattern_new("*.orders", NULL);
    cr_assert_null(pattern_table(wild));
}
