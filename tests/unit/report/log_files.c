#include "common/display/log_files.h"
#include "tests/scratch.h"

TestSuite(log_files, .init = scratch_enter, .fini = scratch_leave);

Test(log_files, of_ordinary_tables_bear_their_names)
{
    const char *cases[][2] = {{"public.orders", "public.orders.log"}, {"Été.a_1-b", "Été.a_1-b.log"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = log_files_name(cases[i][0]);
        cr_assert_str_eq(name, cases[i][1]);
    }
}

Test(log_files, of_any_other_tables_are_distinct_visible_files_in_the_folder)
{
    g_autoptr(GString) wide = g_string_new("s.");
    for (int i = 0; i < 200; i++)
        g_string_append(wide, "表");
    g_autofree char *wide_a = g_strconcat(wide->str, "a", NULL);
    g_autofree char *wide_b = g_strconcat(wide->str, "b", NULL);
    const char *tables[] = {NULL,      "longhaul", "",     "s.a/b", "s.a_b",  "s.a b",  "s.a\nb", "s.a~b",
                            "../../x", "..",       ".s.t", "-s.t",  "s.\xfe", "s.\xff", wide_a,   wide_b};

    cr_assert(log_files_prepare("logs", NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        cr_assert(log_files_append("logs", tables[i], "line", NULL));
        g_autofree char *name = log_files_name(tables[i]);
        cr_assert(g_utf8_validate(name, -1, NULL) && !strchr(".-", name[0]) && !strpbrk(name, "/\n "), "%s", name);
        g_autofree char *path = g_build_filename("logs", name, NULL);
        g_autofree char *text = scratch_read(path);
        cr_assert_eq(count_of(text, "\n"), 1, "%s is shared", name);
    }
}

Test(log_files, are_private_whatever_the_umask)
{
    umask(0);
    cr_assert(log_files_prepare("a/logs", NULL) && log_files_append("a/logs", "s.t", "line", NULL));
    cr_assert_eq(scratch_mode("a/logs"), 0700);
    cr_assert_eq(scratch_mode("a/logs/longhaul.log"), 0600);
    cr_assert_eq(scratch_mode("a/logs/s.t.log"), 0600);
}

Test(log_files, grow_by_lines_stamped_in_utc)
{
    g_setenv("TZ", "FAR-14", true);
    tzset();
    scratch_write("longhaul.log", "earlier\n");
    cr_assert(log_files_prepare(".", NULL) && log_files_append(".", NULL, "one\ntwo\n", NULL));
    g_autofree char *text = scratch_read("longhaul.log");
    cr_assert(g_regex_match_simple("^earlier\n([0-9-]{10} [0-9:]{8}) one\n\\1 two\n$", text, 0, 0), "%s", text);

    struct tm stamp = {0};
    cr_assert_not_null(strptime(text, "earlier\n%Y-%m-%d %H:%M:%S", &stamp));
    cr_assert_lt(labs(time(NULL) - timegm(&stamp)), 600);
}

Test(log_files, are_not_written_through_a_link)
{
    scratch_write("precious", "");
    cr_assert_eq(symlink("precious", "s.t.log"), 0);
    cr_assert_not(log_files_append(".", "s.t", "line", NULL));
}
