/* Adding targets to a pair, and renewing it. */
#include "tests/system/harness/harness.h"

SystemTest(pair, adds_a_target_that_copies_after_a_renewal_that_the_source_has_not_seen)
{
    sql(SOURCE, "CREATE TABLE orders AS SELECT 7 AS id");
    char *folder = certificates_make("renewed");
    serve_start(text("--tls %s/source", folder));
    assert_exit(program_run("longhaul-source pair --out %s --client staging", folder), 0);
    Program *renew = program_run("longhaul-source pair --out %s --renew", folder);
    assert_exit(renew, 0);
    assert_contains(program_out(renew), "source, staging, target");
    assert_exit(target_run("copy --tls %s/staging", folder), 0);
    assert_same_rows();
}

SystemTest(pair, does_one_thing_at_a_time)
{
    const char *flags[] = {"", "--host localhost --renew", "--host localhost --client staging"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        Program *pair = program_run("longhaul-source pair --out %s %s", test_path("pair"), flags[i]);
        assert_exit(pair, 2);
        assert_contains(program_err(pair), "one of --host, --client and --renew");
        cr_assert_not(g_file_test(test_path("pair"), G_FILE_TEST_EXISTS));
    }
}
