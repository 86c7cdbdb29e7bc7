#include "common/config/address.h"
#include "common/config/scalar.h"
#include "common/config/typo.h"
#include "tests/scratch.h"

Test(number, is_decimal_whatever_its_zeros_and_spaces)
{
    int64_t value = 0;
    cr_assert(scalar_parse_number(" 010\t", 1, 10, &value, NULL));
    cr_assert_eq(value, 10);
    cr_assert(scalar_parse_number("-9223372036854775808", INT64_MIN, 0, &value, NULL));
    cr_assert_eq(value, INT64_MIN);
}

Test(number, that_is_doubtful_or_out_of_range_is_refused_and_quoted)
{
    const char *texts[] = {"", "1,000", "1 000", "1e3", "0x10", "4.0", "four", "0", "2001", "99999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        int64_t value = 0;
        cr_assert_not(scalar_parse_number(texts[i], 1, 2000, &value, &error), "%s", texts[i]);
        cr_assert(error_is(error, ERROR_REFUSED));
        assert_contains(error->message, texts[i]);
        assert_contains(error_hint(error), "1 to 2000");
    }
}

Test(duration, takes_units_in_any_case_and_seconds_without_one)
{
    const struct {
        const char *text;
        int64_t ms;
    } cases[] = {{"250ms", 250}, {"90", 90000}, {"10 S", 10000}, {" 30Min ", 1800000}, {"2H", 7200000}, {"0", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t ms = -1;
        cr_assert(scalar_parse_duration(cases[i].text, 0, 7200000, &ms, NULL), "%s", cases[i].text);
        cr_assert_eq(ms, cases[i].ms, "%s", cases[i].text);
    }
}

Test(duration, that_is_doubtful_or_out_of_range_is_refused)
{
    const char *texts[] = {"", "s", "5m", "1.5h", "1h30min", "-1s", "999ms", "61min", "9223372036854775807h"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        int64_t ms = 0;
        cr_assert_not(scalar_parse_duration(texts[i], 1000, 3600000, &ms, &error), "%s", texts[i]);
        cr_assert_not_null(error_hint(error));
    }
}

Test(switch_value, is_never_guessed)
{
    bool value = false;
    cr_assert(scalar_parse_switch("Yes", &value, NULL) && value);
    cr_assert(scalar_parse_switch("FALSE", &value, NULL) && !value);
    cr_assert_not(scalar_parse_switch("flase", &value, NULL));
}

Test(address, gains_the_default_port_and_brackets)
{
    const char *cases[][2] = {
        {"db", "db:7543"},        {"db.example.org:1", "db.example.org:1"}, {" 192.0.2.7 ", "192.0.2.7:7543"},
        {"::1", "[::1]:7543"},    {"[2001:db8::7]", "[2001:db8::7]:7543"},  {"[::]:65535", "[::]:65535"},
        {"pg_1-a:0", "pg_1-a:0"}, {"3com.example.", "3com.example.:7543"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *address = address_normalize(cases[i][0], NULL);
        cr_assert_str_eq(address, cases[i][1]);
    }
}

Test(address, that_makes_no_sense_is_refused)
{
    const char *texts[] = {"",   ":7543", "7543", "db:", "db:65536", "db:-1",      "db:http",   "a b", "a,b",  "a..b",
                           "-a", "[db]",  "[::1", "[]",  "[::1]80",  "10.0.0.256", "https://a", "*.a", "a\nb", "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(address_normalize(texts[i], &error), "%s", texts[i]);
        cr_assert(error_is(error, ERROR_REFUSED));
    }
}

Test(typo, finds_the_nearest_name_only_if_it_is_near)
{
    const char *cases[][2] = {{"tabel", "table"}, {"LOG_DIR", "log-dir"}, {"tls-dir", "tls"}, {"verbose", NULL}};
    const char *names[] = {"tls", "table", "log-dir"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Typo typo = {cases[i][0]};
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            typo_offer(&typo, names[j]);
        cr_assert_eq(g_strcmp0(typo.nearest, cases[i][1]), 0, "%s", cases[i][0]);
    }
}

Test(address, without_a_port_is_told_from_one_with_the_default_port)
{
    cr_assert(address_check_port("db:7543", NULL) && address_check_port("[::1]:7543", NULL));
    const char *texts[] = {"db", "192.0.2.7", "::7543", "[::1]"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cr_assert_not(address_check_port(texts[i], NULL), "%s", texts[i]);
}

Test(rate, is_bytes_a_second_from_bits_or_bytes)
{
    const struct {
        const char *text;
        int64_t bytes;
    } cases[] = {
        {"20Mbit", 2500000},  {" 20 MBIT/S ", 2500000}, {"2.5MB", 2500000},    {"2.5mB/s", 2500000}, {"512kbit", 64000},
        {"1gbit", 125000000}, {"1KiB", 1024},           {"3 mbytes", 3000000}, {"None", 0},          {"0", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t bytes = -1;
        cr_assert(scalar_parse_rate(cases[i].text, &bytes, NULL), "%s", cases[i].text);
        cr_assert_eq(bytes, cases[i].bytes, "%s", cases[i].text);
    }
}

Test(rate, that_is_ambiguous_or_out_of_range_is_refused)
{
    const char *texts[] = {"",      "20",   "20M",   "20Mb",  "20mb",     "20mbps",
                           "2,5MB", "-1MB", "1e3kB", "7kbit", "9000Gbit", "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        int64_t bytes = 0;
        cr_assert_not(scalar_parse_rate(texts[i], &bytes, &error), "%s", texts[i]);
        cr_assert(error_is(error, ERROR_REFUSED));
        assert_contains(error_hint(error), "none");
    }
}
