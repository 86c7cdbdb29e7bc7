#include "tests/scratch.h"
#include "tests/unit/config/sample.h"

TestSuite(config_file, .init = scratch_enter, .fini = scratch_leave);

static const char FULL[] = "db: from file\njobs: 8\ntruncate: true\ntable: [a, b]\nproperty:\n  - A=1\n  - B=2\n";

static void refuse_file(const char *text, const char *part)
{
    scratch_write("f.yaml", text);
    sample_refuse("copy --db x --jobs 2 --config f.yaml", part);
}

Test(config_file, beats_the_defaults_and_supplies_required_settings)
{
    scratch_write("f.yaml", FULL);
    g_autoptr(Invocation) invocation = sample_accept("copy --config f.yaml");
    cr_assert_str_eq(options.db, "from file");
    cr_assert_eq(options.jobs, 8);
    cr_assert_eq(options.wait_ms, 60000);
    cr_assert(options.truncate);
    sample_assert_list(options.tables, "a|b");
}

Test(config_file, yields_to_flags_on_either_side_of_it)
{
    scratch_write("f.yaml", FULL);
    g_autoptr(Invocation) invocation =
        sample_accept("copy --jobs 2 --table c --config f.yaml --truncate=false --table d --property A=3");
    cr_assert_eq(options.jobs, 2);
    cr_assert_not(options.truncate);
    sample_assert_list(options.tables, "c|d");
    sample_assert_list(options.properties, "A=1|B=2|A=3");
}

Test(config_file, may_hold_the_keys_of_other_commands)
{
    scratch_write("f.yaml", FULL);
    g_autoptr(Invocation) invocation = sample_accept("show --config f.yaml");
    cr_assert_str_eq(options.db, "from file");
    cr_assert_not(options.truncate);
}

Test(config_file, reads_the_same_as_windows_saves_it)
{
    scratch_write("f.yaml",
                  "\xef\xbb\xbf---\r\n# note\r\ndb: dépôt\r\njobs: \"010\"\r\nwait: 2 MIN  # why\r\ntable: []");
    g_autoptr(Invocation) invocation = sample_accept("copy --config f.yaml");
    cr_assert_str_eq(options.db, "dépôt");
    cr_assert_eq(options.jobs, 10);
    cr_assert_eq(options.wait_ms, 120000);
    cr_assert_null(options.tables[0]);
}

Test(config_file, may_be_all_comments)
{
    const char *texts[] = {"", "# jobs: 8\n", "---\n# jobs: 8\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        scratch_write("f.yaml", texts[i]);
        g_autoptr(Invocation) invocation = sample_accept("copy --db x --config f.yaml");
        cr_assert_eq(options.jobs, 4);
    }
}

Test(config_file, with_a_wrong_key_is_refused_at_the_line_of_that_key)
{
    refuse_file("db: x\n\n# note\nlog_dir: y\n", "f.yaml:4: unknown key \"log_dir\"\nhint: Did you mean \"log-dir\"?");
    refuse_file("colour: red\n", "The keys are db, from,");
    refuse_file("jobs: 1\ndb: x\njobs: 2\n", "f.yaml:3: key \"jobs\" is given twice");
}

Test(config_file, with_a_bad_value_is_refused_at_its_line_even_if_a_flag_replaces_it)
{
    refuse_file("db: x\njobs: 1,000\n", "f.yaml:2: jobs: \"1,000\"");
    refuse_file("\n\ntruncate: flase\n", "f.yaml:3: truncate: \"flase\"");
    refuse_file("property:\n  - A=1\n  - B\n", "f.yaml:3: property: no equals sign");
    refuse_file("jobs: 1\ndb:\n", "f.yaml:2: db: the value is empty");
    refuse_file("db: \"a\\0b\"\n", "f.yaml:1: \"db\" holds a zero byte");
}

Test(config_file, of_the_wrong_shape_is_refused_with_the_right_one)
{
    refuse_file("db: x\ntable: a\n", "f.yaml:2: \"table\" takes a list\nhint: Write it as \"table: [");
    refuse_file("from: [a]\n", "f.yaml:1: \"from\" takes a single value");
    refuse_file("property:\n  - A: 1\n", "f.yaml:2: \"property entry\" takes a single value");
    refuse_file("table: &loop [*loop]\n", "takes a single value");
    refuse_file("jobs=8\n", "f.yaml:1: expected keys with values");
}

Test(config_file, that_is_not_one_yaml_document_is_refused_at_the_fault)
{
    refuse_file("db: x\n---\njobs: 2\n", "f.yaml:2: a second document");
    refuse_file("db: x\nfrom: a: b\n", "f.yaml:2: this is not valid YAML");
    refuse_file("jobs: 1\ndb: d\351p\364t\n", "f.yaml:2: invalid");
}

Test(config_file, that_is_missing_is_named)
{
    sample_refuse("copy --config absent.yaml", "absent.yaml");
}
