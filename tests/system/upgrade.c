/* What earlier formats of the schema longhaul stored still opens. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/traces.h"

#define FORMAT "TABLE longhaul.Format"

/* The stored run came from a source with these rows, which is given this test's identity. */
static void restore_format_1(void)
{
    sql(SOURCE,
        "CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(1, 5);"
        "CREATE TABLE child (id int); INSERT INTO child VALUES (1), (5); CREATE TABLE tree (id int) PARTITION BY LIST "
        "(id);"
        "CREATE TABLE leaf PARTITION OF tree DEFAULT; INSERT INTO tree VALUES (7)");
    assert_exit(target_run("copy"), 0);
    const char *identity = sql_value(TARGET, "SELECT DatabaseID FROM longhaul.Run");
    database_reset(TARGET);
    sql_file(TARGET, "schemas/ledger-format-1.sql");
    sql(TARGET, "UPDATE longhaul.Run SET DatabaseID = '%s'", identity);
}

SystemTest(upgrade, commands_that_only_read_take_format_1_as_it_is)
{
    restore_format_1();
    const char *before = traces_in_database(TARGET);

    assert_contains(program_out(target_run("status")), "public.parent");
    assert_contains(program_out(target_run("queue")), "1 waiting");
    assert_contains(program_out(target_run("plan list")), "no plans");
    assert_contains(program_out(target_run("verify")), "public.parent: 1 missing");
    assert_exit(target_run("check"), 0);

    assert_text(traces_in_database(TARGET), before);
}

SystemTest(upgrade, a_run_of_format_1_goes_on_in_format_2)
{
    restore_format_1();
    const char *writer = sql_value(TARGET, "SELECT xmin FROM tree");
    sql(TARGET, "ALTER TABLE parent DROP CONSTRAINT small");

    assert_exit(target_run("retry"), 0);

    assert_value(TARGET, "2", FORMAT);
    assert_value(
        TARGET, "15|t",
        "SELECT sum(id), (SELECT convalidated FROM pg_constraint WHERE conname = 'child_id_fkey') FROM parent");
    assert_value(TARGET, writer, "SELECT xmin FROM tree");
    assert_value(TARGET, "loaded|3", "SELECT Outcome, PropertyValue FROM longhaul.ReplQueue, longhaul.ReplProperties");
    assert_exit(target_run("copy --refresh"), 0);
    assert_value(TARGET, "7", "TABLE tree");
}

SystemTest(upgrade, making_a_plan_upgrades_and_a_later_format_is_refused)
{
    restore_format_1();

    assert_exit(target_run("plan create p"), 0);

    assert_value(TARGET, "2", FORMAT);
    assert_contains(program_out(target_run("queue")), "1 waiting");
    sql(TARGET, "UPDATE longhaul.Format SET Version = 3");
    Program *status = target_run("status");
    assert_exit(status, 2);
    assert_contains(program_err(status), "has format 3");
}
