#include "agent-target/plan/types.h"

#include <criterion/criterion.h>

#define VARCHAR "character varying"
#define TIMESTAMP "timestamp without time zone"
#define TIMESTAMPTZ "timestamp with time zone"

/* Columns as pg_attribute has their types and modifiers. */
static WireColumn with_modifier(const char *type, int modifier)
{
    return (WireColumn){.type = (char *)type, .type_modifier = modifier, .shape = (char *)""};
}

static WireColumn plain(const char *type)
{
    return with_modifier(type, -1);
}

static WireColumn with_length(const char *type, int length)
{
    return with_modifier(type, length + 4);
}

static WireColumn numeric(int precision, int scale)
{
    return with_modifier("numeric", (precision << 16 | (scale & 0x7ff)) + 4);
}

static WireColumn enumeration(const char *type)
{
    WireColumn column = plain(type);
    column.is_enum = true;
    return column;
}

static WireColumn composite(const char *fields)
{
    WireColumn column = plain("public.pair");
    column.shape = (char *)fields;
    return column;
}

static void assert_match(WireColumn from, WireColumn to, TypeMatch expected)
{
    g_autofree char *from_name = types_describe(&from), *to_name = types_describe(&to);
    cr_expect_eq(types_match(&from, &to), expected, "%s into %s", from_name, to_name);
}

Test(types, an_integer_goes_into_another_type_only_as_text)
{
    assert_match(plain("integer"), plain("integer"), TYPES_SAME);
    assert_match(plain("integer"), plain("bigint"), TYPES_CONVERTIBLE);
    assert_match(plain("bigint"), plain("smallint"), TYPES_CONVERTIBLE);
    assert_match(plain("bigint"), numeric(5, 0), TYPES_CONVERTIBLE);
    assert_match(plain("integer"), plain("double precision"), TYPES_CONVERTIBLE);
}

Test(types, a_number_that_could_be_rounded_is_lossy)
{
    assert_match(plain("integer"), plain("real"), TYPES_LOSSY);
    assert_match(plain("bigint"), plain("double precision"), TYPES_LOSSY);
    assert_match(plain("integer"), numeric(9, -2), TYPES_LOSSY);
    assert_match(plain("double precision"), plain("real"), TYPES_LOSSY);
    assert_match(plain("double precision"), numeric(30, 10), TYPES_LOSSY);
    assert_match(plain("numeric"), plain("double precision"), TYPES_LOSSY);
    assert_match(plain("numeric"), plain("money"), TYPES_LOSSY);
}

Test(types, a_numeric_may_lose_precision_which_is_checked_but_not_scale)
{
    assert_match(numeric(9, 2), numeric(5, 2), TYPES_SAME);
    assert_match(numeric(9, 2), numeric(9, 3), TYPES_SAME);
    assert_match(numeric(9, 2), plain("numeric"), TYPES_SAME);
    assert_match(numeric(9, -2), numeric(9, 0), TYPES_SAME);
    assert_match(numeric(9, 2), numeric(20, 1), TYPES_LOSSY);
    assert_match(numeric(9, 0), numeric(9, -1), TYPES_LOSSY);
    assert_match(plain("numeric"), numeric(1000, 500), TYPES_LOSSY);
}

Test(types, a_time_keeps_its_zone_its_parts_and_its_decimals)
{
    assert_match(plain(TIMESTAMP), with_modifier(TIMESTAMP, 6), TYPES_SAME);
    assert_match(with_modifier(TIMESTAMP, 3), with_modifier(TIMESTAMP, 4), TYPES_SAME);
    assert_match(plain("date"), plain(TIMESTAMP), TYPES_CONVERTIBLE);
    assert_match(plain(TIMESTAMP), with_modifier(TIMESTAMP, 5), TYPES_LOSSY);
    assert_match(plain(TIMESTAMPTZ), plain(TIMESTAMP), TYPES_LOSSY);
    assert_match(plain(TIMESTAMP), plain(TIMESTAMPTZ), TYPES_LOSSY);
    assert_match(plain(TIMESTAMP), plain("date"), TYPES_LOSSY);
    assert_match(plain("time with time zone"), plain("time without time zone"), TYPES_LOSSY);
    assert_match(plain("interval"), with_modifier("interval", 0x7fff0000), TYPES_LOSSY);
}

Test(types, anything_goes_into_text_but_text_not_into_what_would_cut_or_round_it)
{
    assert_match(plain("integer[]"), plain("text"), TYPES_CONVERTIBLE);
    assert_match(composite("a integer"), plain(VARCHAR), TYPES_CONVERTIBLE);
    assert_match(plain("text"), plain("uuid"), TYPES_CONVERTIBLE);
    assert_match(plain("text"), plain("name"), TYPES_LOSSY);
    assert_match(plain("text"), plain("\"char\""), TYPES_LOSSY);
    assert_match(plain("text"), with_length("bpchar", 10), TYPES_LOSSY);
    assert_match(plain("text"), plain("date"), TYPES_LOSSY);
    assert_match(plain("text"), numeric(9, 2), TYPES_LOSSY);
}

Test(types, json_may_not_become_jsonb_which_drops_repeated_keys)
{
    assert_match(plain("jsonb"), plain("json"), TYPES_CONVERTIBLE);
    assert_match(plain("json"), plain("jsonb"), TYPES_LOSSY);
}

Test(types, arrays_follow_their_elements)
{
    assert_match(plain("integer[]"), plain("bigint[]"), TYPES_CONVERTIBLE);
    assert_match(plain(TIMESTAMP "[]"), with_modifier(TIMESTAMP "[]", 0), TYPES_LOSSY);
    assert_match(plain("integer"), plain("integer[]"), TYPES_LOSSY);
    assert_match(with_length(VARCHAR "[]", 3), with_length(VARCHAR "[]", 9), TYPES_SAME);
    assert_match(with_length(VARCHAR "[]", 9), with_length(VARCHAR "[]", 3), TYPES_LOSSY);
}

Test(types, enums_go_by_label_and_composites_need_the_same_fields)
{
    assert_match(enumeration("public.mood"), enumeration("other.mood"), TYPES_CONVERTIBLE);
    assert_match(plain("text"), enumeration("public.mood"), TYPES_CONVERTIBLE);
    assert_match(composite("a integer, b integer"), composite("a integer, b integer"), TYPES_SAME);
    assert_match(composite("a integer, b integer"), composite("b integer, a integer"), TYPES_LOSSY);
}

static size_t length_limit(WireColumn from, WireColumn to)
{
    return types_length_limit(&from, &to);
}

Test(types, only_a_varchar_that_may_be_too_short_has_a_length_limit)
{
    cr_assert_eq(length_limit(with_length(VARCHAR, 4), with_length(VARCHAR, 3)), 3);
    cr_assert_eq(length_limit(plain(VARCHAR), with_length(VARCHAR, 3)), 3);
    cr_assert_eq(length_limit(plain("text"), with_length(VARCHAR, 1)), 1);
    cr_assert_eq(length_limit(with_length(VARCHAR, 3), with_length(VARCHAR, 3)), 0);
    cr_assert_eq(length_limit(plain("text"), plain(VARCHAR)), 0);
}

static void assert_described(WireColumn column, const char *expected)
{
    g_autofree char *description = types_describe(&column);
    cr_expect_str_eq(description, expected);
}

Test(types, are_described_with_their_modifiers)
{
    assert_described(plain("integer[]"), "integer[]");
    assert_described(numeric(9, -2), "numeric(9,-2)");
    assert_described(with_length(VARCHAR "[]", 3), "character varying(3)[]");
    assert_described(with_modifier(TIMESTAMP, 0), TIMESTAMP " with 0 decimals");
}
