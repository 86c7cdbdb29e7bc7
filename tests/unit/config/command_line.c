#include "tests/scratch.h"
#include "tests/unit/config/sample.h"

Test(command_line, leaves_defaults_and_empty_lists_where_nothing_is_given)
{
    g_autoptr(Invocation) invocation = sample_accept("copy --db x");
    cr_assert_null(invocation->answer);
    cr_assert_eq(invocation->command, SAMPLE_COPY);
    cr_assert_eq(options.jobs, 4);
    cr_assert_eq(options.wait_ms, 60000);
    cr_assert_str_eq(options.log_dir, "/found/logs");
    cr_assert_null(options.from);
    cr_assert_not(options.truncate);
    cr_assert_null(options.tables[0]);
}

Test(command_line, stores_every_kind_of_value)
{
    g_autoptr(Invocation) invocation =
        sample_accept("copy --db='host=a port=1' --from ::1 --jobs=32 --wait '2 s' --truncate --table a,b --table=--c");
    cr_assert_str_eq(options.db, "host=a port=1");
    cr_assert_str_eq(options.from, "[::1]:7543");
    cr_assert_eq(options.jobs, 32);
    cr_assert_eq(options.wait_ms, 2000);
    cr_assert(options.truncate);
    sample_assert_list(options.tables, "a,b|--c");
}

Test(command_line, passes_bytes_through_whatever_their_encoding)
{
    g_autoptr(Invocation) invocation = sample_accept("copy --db x --table année --table ann\351e");
    sample_assert_list(options.tables, "année|ann\351e");
}

Test(command_line, takes_several_values_after_a_flag_that_allows_it)
{
    g_autoptr(Invocation) invocation = sample_accept("copy --host a b --db x --host=c d");
    sample_assert_list(options.hosts, "a|b|c|d");
}

Test(command_line, takes_an_argument_before_or_after_the_flags)
{
    const char *lines[] = {"show A=1 --db x", "show --db x A=1", "show --db x -- A=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(Invocation) invocation = sample_accept(lines[i]);
        cr_assert_eq(invocation->command, SAMPLE_SHOW);
        sample_assert_list(invocation->arguments, "A=1");
    }
}

Test(command_line, answers_a_wrong_command_with_the_nearest_or_with_all)
{
    sample_refuse("cpoy", "unknown command \"cpoy\"\nhint: Did you mean \"copy\"?");
    sample_refuse("help shwo", "Did you mean \"show\"?");
    sample_refuse("migrate", "copy, show");
    sample_refuse("--db x copy", "expected a command");
    sample_refuse("", "no command");
}

Test(command_line, answers_a_wrong_or_shortened_flag_with_the_nearest)
{
    sample_refuse("copy --db x --jbos 2", "unknown flag \"--jbos\"\nhint: Did you mean --jobs?");
    sample_refuse("copy --db x --trunc", "Did you mean --truncate?");
    sample_refuse("copy -db x", "unknown flag \"-db\"\nhint: Did you mean --db?");
    sample_refuse("copy --db x --verbose", "sample copy --help");
    sample_refuse("show --db x --jobs 2", "show does not take --jobs");
}

Test(command_line, names_the_flag_of_a_bad_or_missing_value)
{
    sample_refuse("copy --db x --jobs 33", "--jobs: \"33\"");
    sample_refuse("copy --db x --property a", "--property: no equals sign");
    sample_refuse("copy --db x --table ''", "--table: the value is empty");
    sample_refuse("copy --db", "--db needs a value");
    sample_refuse("copy --db --truncate", "--db needs a value");
    sample_refuse("copy", "copy needs --db URI");
}

Test(command_line, refuses_a_second_value_for_a_single_setting)
{
    sample_refuse("copy --db x --db y", "--db is given twice");
    sample_refuse("copy --config a --config b", "--config is given twice");
}

Test(command_line, refuses_a_stray_argument)
{
    sample_refuse("copy --db x --table a b", "unexpected argument \"b\"\nhint: Repeat --table");
    sample_refuse("copy --db x --truncate false", "unexpected argument \"false\"");
    sample_refuse("show --db x a b", "unexpected argument \"b\"");
}

Test(command_line, never_repeats_a_misplaced_password)
{
    const char *lines[] = {
        "copy --db host=a password=s3cret",
        "copy --db password=my s3cret",
        "copy --dbb=postgres://u:s3cret@h",
        "copy --dbpostgres://u:s3cret@h",
        "copy postgres://u:s3cret@h",
        "postgres://u:s3cret@h",
        "copy --db x --from postgres://u:s3cret@h",
        "copy --db x --from u:s3cret@h",
        "copy --db x --db password=s3cret",
        "copy '--db password=s3cret'",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *refusal = sample_refusal(lines[i]);
        assert_lacks(refusal, "s3cret");
    }
}

Test(help, for_the_program_lists_commands_examples_and_exit_statuses)
{
    g_autoptr(Invocation) invocation = sample_accept("--help");
    assert_contains(invocation->answer, "  show      Show things.\n");
    assert_contains(invocation->answer, "  sample copy --db one\n");
    assert_contains(invocation->answer, "Exit status:\n  2  Refused.\n");
}

Test(help, for_a_command_gives_defaults_and_examples_within_the_page)
{
    g_autoptr(Invocation) invocation = sample_accept("copy --jobs wrong --help");
    assert_contains(invocation->answer, "Usage: sample copy --db URI [FLAG]...\n");
    assert_contains(invocation->answer, "Jobs. From 1 to 32. (default: 4)\n");
    assert_contains(invocation->answer, "(default: /found/logs)\n");
    assert_contains(invocation->answer, "  sample copy --db two\n");
    cr_assert_not(g_regex_match_simple(".{81}", invocation->answer, 0, 0));
}

Test(help, for_a_command_leaves_out_the_flags_of_others)
{
    g_autoptr(Invocation) invocation = sample_accept("help show");
    assert_contains(invocation->answer, "[FLAG]... [NAME]\n");
    assert_lacks(invocation->answer, "--jobs");
}

Test(version, follows_the_name_of_the_program)
{
    g_autoptr(Invocation) invocation = sample_accept("--version");
    cr_assert_str_eq(invocation->answer, "sample " LONGHAUL_VERSION "\n");
}
