/* BULK_MAX_ERRORS, and its form for one table. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/midway.h"

/* A table of the rows 1 to 100, of which the target rejects 10, 20 and so on, `bad_rows` in all. */
static void create_table(const char *name, int bad_rows)
{
    sql(SOURCE, "CREATE TABLE %s (id int PRIMARY KEY); INSERT INTO %s SELECT generate_series(1, 100)", name, name);
    sql(TARGET, "CREATE TABLE %s (id int PRIMARY KEY CONSTRAINT picky CHECK (id %% 10 <> 0 OR id > 10 * %d))", name,
        bad_rows);
}

/* The table's state in ReplControl, and its open entries in ReplQueue. */
static char *standing(const char *table)
{
    return sql_value(
        TARGET,
        "SELECT CodeVal1, (SELECT count(*) FROM longhaul.ReplQueue WHERE SrcTable = 'public.%s' AND NOT Applied)"
        " FROM longhaul.ReplControl WHERE CodeID = '%s.public.%s'",
        table, database_name(), table);
}

SystemTest(caps, a_table_fails_only_when_its_errors_exceed_the_cap)
{
    create_table("at_cap", 3);
    create_table("over_cap", 4);
    create_table("far_over", 9);
    create_table("clean", 0);
    assert_exit(target_run("property BULK_MAX_ERRORS=3"), 0);

    assert_exit(target_run("copy --jobs 1"), 3);

    assert_text(standing("at_cap"), "COMPLETED|3");
    assert_text(standing("over_cap"), "FAILED|4");
    assert_text(standing("far_over"), "FAILED|4");
    assert_text(standing("clean"), "COMPLETED|0");
    assert_value(TARGET, "97|100", "SELECT count(*), (SELECT count(*) FROM clean) FROM at_cap");
    assert_contains(table_log("public.over_cap"), "exceed BULK_MAX_ERRORS (3)");
    assert_lacks(table_log("public.at_cap"), "exceed");
}

SystemTest(caps, a_tables_own_cap_beats_the_general_one_at_its_boundary)
{
    create_table("at_cap", 5);
    create_table("over_cap", 1);
    create_table("general", 3);

    assert_exit(target_run("copy --property BULK_MAX_ERRORS=2 --property BULK_MAX_ERRORS.public.at_cap=5"
                           " --property BULK_MAX_ERRORS.public.over_cap=0"),
                3);

    assert_text(standing("at_cap"), "COMPLETED|5");
    assert_text(standing("over_cap"), "FAILED|1");
    assert_text(standing("general"), "FAILED|3");
}

SystemTest(caps, errors_count_across_ranges)
{
    sql(SOURCE,
        "CREATE TABLE t (id int, pad text) WITH (fillfactor = 10);"
        "INSERT INTO t SELECT g, repeat('x', 500) FROM generate_series(1, 3200) g");
    sql(TARGET, "CREATE TABLE t (id int CHECK (id NOT IN (1, 2, 3, 3001, 3002, 3003)), pad text)");

    assert_exit(target_run("copy --property BULK_MAX_ERRORS=4"), 3);
    assert_text(standing("t"), "FAILED|5");
    assert_value(TARGET, "2", "SELECT count(DISTINCT FirstPage) FROM longhaul.ReplQueue");

    assert_exit(target_run("copy --property BULK_MAX_ERRORS=6"), 3);
    assert_text(standing("t"), "COMPLETED|6");
    assert_value(TARGET, "3194|3194", "SELECT count(*), count(DISTINCT id) FROM t");
}

SystemTest(caps, errors_count_across_resumes)
{
    midway_create_tables();
    midway_create_target_tables("TABLE");
    sql(TARGET, "ALTER TABLE halfway ADD CHECK (id NOT IN (1, 2, 19001, 19002, 19003))");
    midway_copy_and_kill("--property BULK_MAX_ERRORS=3");
    assert_text(standing("halfway"), "IN PROCESS|2");

    assert_exit(target_run("copy --property BULK_MAX_ERRORS=3"), 3);

    assert_text(standing("halfway"), "FAILED|4");
    assert_text(standing("waiting"), "COMPLETED|0");
}

SystemTest(caps, a_cap_that_is_no_number_is_refused_at_the_start)
{
    create_table("t", 0);

    assert_exit(target_run("copy --property BULK_MAX_ERRORS=ten"), 2);
    assert_exit(target_run("property BULK_MAX_ERRORS=1,000"), 2);
    assert_exit(target_run("property BULK_MAX_ERRORS.public.t=1"), 0);
    sql(TARGET, "UPDATE longhaul.ReplProperties SET PropertyValue = 'many'");
    Program *copy = target_run("copy");

    assert_exit(copy, 2);
    assert_matches(program_err(copy), "BULK_MAX_ERRORS.public.t.*many");
    assert_value(TARGET, "0", "SELECT count(*) FROM t");
}

SystemTest(caps, a_failed_table_stays_so_until_the_cause_is_fixed_and_then_continues)
{
    create_table("t", 9);
    assert_exit(target_run("property BULK_MAX_ERRORS=2"), 0);
    assert_exit(target_run("copy"), 3);
    const char *writer = midway_writer("t");

    assert_exit(target_run("copy"), 3);
    assert_text(standing("t"), "FAILED|3");

    sql(TARGET, "ALTER TABLE t DROP CONSTRAINT picky");
    assert_exit(target_run("copy"), 0);
    assert_text(standing("t"), "COMPLETED|0");
    assert_text(midway_writer("t"), writer);
    assert_same_rows();
}

SystemTest(caps, a_failed_table_continues_as_far_as_a_raised_cap_allows)
{
    create_table("t", 9);
    assert_exit(target_run("property BULK_MAX_ERRORS=2"), 0);
    assert_exit(target_run("copy"), 3);

    assert_exit(target_run("copy --property BULK_MAX_ERRORS=5"), 3);
    assert_text(standing("t"), "FAILED|6");

    assert_exit(target_run("property BULK_MAX_ERRORS="), 0);
    assert_exit(target_run("copy"), 3);
    assert_text(standing("t"), "COMPLETED|9");
    assert_value(TARGET, "91", "SELECT count(*) FROM t");
}

SystemTest(caps, a_failed_table_ends_equal_once_its_rows_are_mended_at_the_source)
{
    create_table("t", 9);
    assert_exit(target_run("copy --property BULK_MAX_ERRORS=2"), 3);

    sql(SOURCE, "UPDATE t SET id = id + 1000 WHERE id %% 10 = 0");

    assert_exit(target_run("copy --property BULK_MAX_ERRORS=2"), 0);
    assert_text(standing("t"), "COMPLETED|0");
    assert_same_rows();
}

SystemTest(caps, discarding_its_entries_does_not_make_a_failed_table_complete)
{
    create_table("t", 1);
    assert_exit(target_run("copy --property BULK_MAX_ERRORS=0"), 3);
    assert_exit(target_run("queue --discard 1"), 0);

    int status = program_wait(target_run("retry"));

    cr_assert(status == 3 || sql_number(TARGET, "SELECT count(*) FROM t") == 99, "retry exited %d", status);
    assert_exit(target_run("copy --property BULK_MAX_ERRORS=0"), 0);
    assert_value(TARGET, "99", "SELECT count(*) FROM t");
}

SystemTest(caps, a_new_table_that_failed_gets_its_rows_and_keys_once_they_are_mended)
{
    database_create(TARGET, "ENCODING LATIN1 LOCALE 'C'");
    sql(SOURCE,
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, '€'), (3, 'c');"
        "CREATE TABLE child (t int REFERENCES t); INSERT INTO child VALUES (3);"
        "CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM t");
    assert_exit(target_run("copy --property BULK_MAX_ERRORS=0"), 3);
    assert_text(standing("t"), "FAILED|1");

    sql(SOURCE, "UPDATE t SET v = 'b' WHERE id = 2");

    assert_exit(target_run("copy --property BULK_MAX_ERRORS=0"), 0);
    assert_same();
}
