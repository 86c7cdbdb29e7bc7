/* The link, an agent or a database fails while rows are on their way. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/midway.h"

static void assert_copy_finishes(void)
{
    link_resume();
    assert_exit(target_run("copy"), 0);
    assert_same();
}

/* `copy` stands half-way. It must finish without loading the committed rows again. */
static void assert_goes_on(Program *copy, const char *writer)
{
    link_resume();
    assert_exit(copy, 0);
    assert_text(midway_writer("halfway"), writer);
    assert_same();
}

SystemTest(interruptions, a_reset_link_needs_no_operator)
{
    midway_create_tables();
    Program *copy = midway_copy("");
    const char *writer = midway_writer("halfway");

    link_reset();

    assert_goes_on(copy, writer);
    assert_contains(program_err(copy), "trying again");
}

SystemTest(interruptions, a_link_that_is_reset_again_and_again_loses_no_row_of_any_range)
{
    sql(SOURCE,
        "CREATE TABLE t (id int PRIMARY KEY, v text) WITH (fillfactor = 10);"
        "INSERT INTO t SELECT g, md5(g::text) FROM generate_series(1, 40000) g");
    link_pause_after(100000);
    Program *copy = target_start("copy");

    for (int resets = 0; resets < 5; resets++) {
        link_wait_paused();
        link_reset();
        link_pause_after(100000);
    }
    link_resume();

    assert_exit(copy, 0);
    cr_assert_gt(sql_number(TARGET, "SELECT count(*) FROM longhaul.RunRange WHERE RowsLoaded > 0"), 1);
    assert_same();
}

SystemTest(interruptions, a_black_hole_is_noticed_and_outlasted)
{
    midway_create_tables();
    Program *copy = midway_copy("");
    const char *writer = midway_writer("halfway");

    link_black_hole();
    program_wait_for(copy, "trying again");

    assert_goes_on(copy, writer);
}

SystemTest(interruptions, a_source_agent_that_is_killed_and_restarted_needs_no_operator)
{
    midway_create_tables();
    Program *copy = midway_copy("");
    const char *writer = midway_writer("halfway");

    serve_stop(SIGKILL);
    link_reset();
    program_wait_for(copy, "trying again");
    serve_start("");

    assert_goes_on(copy, writer);
}

SystemTest(interruptions, a_source_agent_that_stays_away_ends_the_copy_with_status_1)
{
    midway_create_tables();
    Program *copy = midway_copy("--retry-for 1s");

    cr_assert_eq(serve_stop(SIGTERM), 0);
    link_reset();

    assert_exit(copy, 1);
    assert_contains(program_err(copy), "gave up after 1 s");
    assert_contains(table_log("public.halfway"), "gave up after 1 s");
    serve_start("");
    assert_copy_finishes();
}

SystemTest(interruptions, a_crash_of_the_source_database_needs_no_operator)
{
    cluster_use_private(SOURCE, "");
    midway_create_tables();
    Program *copy = midway_copy("");
    const char *writer = midway_writer("halfway");

    cluster_crash(SOURCE);
    link_reset();
    link_resume();
    program_wait_for(copy, "warning");
    cluster_start(SOURCE);

    assert_goes_on(copy, writer);
}

SystemTest(interruptions, copy_finishes_after_a_crash_of_the_target_database)
{
    cluster_use_private(TARGET, "");
    midway_create_tables();
    Program *copy = midway_copy("");

    cluster_crash(TARGET);
    cluster_start(TARGET);
    link_resume();

    assert_exit(copy, 0);
    assert_same();
}

SystemTest(interruptions, copy_finishes_after_the_target_crashes_while_indexes_are_built)
{
    cluster_use_private(TARGET, "");
    midway_create_tables();
    sql(SOURCE, "ALTER TABLE waiting ADD FOREIGN KEY (id) REFERENCES halfway");
    tripwire_set((Trip){.nth = 1, .pattern = "ADD CONSTRAINT.*FOREIGN KEY", .action = TRIP_HOLD});
    Program *copy = target_start("copy");
    tripwire_wait();

    program_stop(copy, SIGKILL);
    cluster_crash(TARGET);
    tripwire_clear();
    cluster_start(TARGET);

    assert_copy_finishes();
}

SystemTest(interruptions, keys_are_built_without_the_source_once_all_rows_are_in)
{
    midway_create_tables();
    sql(SOURCE, "ALTER TABLE waiting ADD FOREIGN KEY (id) REFERENCES halfway");
    tripwire_set((Trip){.nth = 1, .pattern = "ADD CONSTRAINT.*FOREIGN KEY", .action = TRIP_KILL});
    assert_exit(target_run("copy"), KILLED_BY(SIGKILL));

    serve_stop(SIGKILL);

    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(interruptions, a_killed_copy_leaves_no_lock_and_resumes_from_its_snapshot)
{
    midway_create_tables();
    midway_copy_and_kill("");
    const char *writer = midway_writer("halfway");
    sql(SOURCE, "DELETE FROM halfway WHERE id IN (1, %d); DELETE FROM waiting", MIDWAY_ROWS);

    Program *copy = target_run("copy --truncate --refresh");

    assert_exit(copy, 0);
    assert_text(midway_writer("halfway"), writer);
    assert_value(TARGET, text("%d|10", MIDWAY_ROWS), "SELECT count(*), (SELECT count(*) FROM waiting) FROM halfway");
}

static void assert_stops_on_a_dead_link(int signal_number)
{
    midway_create_tables();
    Program *copy = midway_copy("");
    link_black_hole();

    cr_assert_eq(program_stop(copy, signal_number), 1);

    assert_contains(program_err(copy), "stopped by a signal");
    assert_copy_finishes();
}

SystemTest(interruptions, sigint_stops_a_copy_on_a_dead_link)
{
    assert_stops_on_a_dead_link(SIGINT);
}

SystemTest(interruptions, sigterm_stops_a_copy_on_a_dead_link)
{
    assert_stops_on_a_dead_link(SIGTERM);
}

SystemTest(interruptions, sigterm_stops_the_source_agent_on_a_dead_link_and_frees_its_tables)
{
    midway_create_tables();
    midway_copy("");
    link_black_hole();

    cr_assert_eq(serve_stop(SIGTERM), 0);

    sql(SOURCE, "SET lock_timeout = '60s'; DROP TABLE halfway");
}

SystemTest(interruptions, a_second_copy_is_refused_and_the_first_goes_on)
{
    midway_create_tables();
    Program *first = midway_copy("");
    const char *writer = midway_writer("halfway");

    Program *second = target_run("copy --truncate");

    assert_exit(second, 2);
    assert_contains(program_err(second), "another longhaul-target is at work");
    assert_goes_on(first, writer);
}

static void replace_source_database(void)
{
    serve_stop(SIGKILL);
    database_reset(SOURCE);
    midway_create_tables();
    serve_start("");
}

SystemTest(interruptions, a_different_database_behind_the_same_address_is_refused)
{
    midway_create_tables();
    Program *running = midway_copy("");

    replace_source_database();
    link_reset();
    link_resume();

    cr_assert_neq(program_wait(running), 0);
    assert_contains(program_err(running), "different database");
    Program *again = target_run("copy --truncate");
    assert_exit(again, 2);
    assert_contains(program_err(again), "different database");
    assert_value(TARGET, "2000|0", "SELECT count(*), (SELECT count(*) FROM waiting) FROM finished");
}

SystemTest(interruptions, a_different_database_is_refused_after_a_completed_run_too)
{
    sql(SOURCE, "CREATE TABLE waiting AS SELECT 1 AS id, 'first' AS v");
    assert_exit(target_run("copy"), 0);
    replace_source_database();

    Program *copy = target_run("copy --refresh");

    assert_exit(copy, 2);
    assert_contains(program_err(copy), "different database");
    assert_value(TARGET, "1|first", "TABLE waiting");
}

SystemTest(interruptions, an_unreachable_target_reaches_the_log_of_the_table)
{
    cluster_use_private(TARGET, "");
    midway_create_tables();
    Program *copy = midway_copy("--retry-for 1s");

    cluster_stop(TARGET);
    link_resume();

    assert_exit(copy, 1);
    assert_contains(table_log("public.halfway"), "Connection refused");
    assert_lacks(table_log("public.finished"), "Connection refused");
    assert_exit(target_run("copy --retry-for 0s"), 1);
    cluster_start(TARGET);
    assert_copy_finishes();
    assert_value(TARGET, "0", "SELECT count(*) FROM longhaul.ReplQueue");
}

SystemTest(interruptions, a_permission_fault_gives_up_one_table_and_queues_nothing)
{
    midway_create_tables();
    midway_create_target_tables("TABLE");
    role_create(TARGET, "granted_loader", "LOGIN");
    sql(TARGET,
        "CREATE SCHEMA longhaul AUTHORIZATION granted_loader;"
        "GRANT ALL ON finished, halfway, waiting TO granted_loader");
    target_use_role("granted_loader");
    Program *copy = midway_copy("");

    sql(TARGET, "REVOKE INSERT ON halfway FROM granted_loader");
    link_resume();

    assert_exit(copy, 1);
    assert_contains(table_log("public.halfway"), "permission denied");
    assert_value(TARGET, "0|10", "SELECT count(*), (SELECT count(*) FROM waiting) FROM longhaul.ReplQueue");
    sql(TARGET, "GRANT INSERT ON halfway TO granted_loader");
    assert_exit(target_run("copy"), 0);
    assert_same_rows();
}

/* Makes the target raise `condition` the first `times` that it is given the row 5. */
static void fail_on_a_row(const char *condition, int times)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT generate_series(1, 10) AS id");
    sql(TARGET,
        "CREATE SEQUENCE tries;"
        "CREATE FUNCTION passes(id int) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN"
        "  IF id = 5 AND nextval('public.tries') <= %d THEN RAISE %s; END IF; RETURN true; END $$;"
        "CREATE TABLE t (id int CHECK (passes(id)))",
        times, condition);
}

SystemTest(interruptions, a_full_disk_queues_nothing)
{
    fail_on_a_row("disk_full", 1000);

    assert_exit(target_run("copy"), 1);

    assert_contains(table_log("public.t"), "disk_full");
    sql(TARGET, "SELECT setval('tries', 1000)");
    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "0", "SELECT count(*) FROM longhaul.ReplQueue");
    assert_same_rows();
}

SystemTest(interruptions, a_deadlock_is_tried_again_and_queues_nothing)
{
    fail_on_a_row("deadlock_detected", 2);

    assert_exit(target_run("copy"), 0);

    assert_value(TARGET, "0|3", "SELECT count(*), (SELECT last_value FROM tries) FROM longhaul.ReplQueue");
    assert_same_rows();
}
