/* A copy goes on under a new snapshot, after the source or the target has changed behind its back. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/midway.h"

static void lose_lease(void)
{
    serve_stop(SIGKILL);
    serve_start("");
}

static void interrupt_and_lose_lease(void)
{
    midway_copy_and_kill("");
    lose_lease();
}

/* The source must have a sequence. Its value comes with the lease's end, which the ledger then never hears of. */
static void kill_when_all_rows_are_in(void)
{
    tripwire_set((Trip){.nth = 1, .pattern = "setval", .action = TRIP_KILL});
    assert_exit(target_run("copy"), KILLED_BY(SIGKILL));
}

/* After `change` at the source, the copy ends equal and `untouched` is not loaded again. */
static void assert_survives(const char *change, const char *untouched)
{
    midway_create_tables();
    interrupt_and_lose_lease();
    const char *writer = midway_writer(untouched);

    sql(SOURCE, "%s", change);

    assert_exit(target_run("copy"), 0);
    assert_same();
    assert_text(midway_writer(untouched), writer);
}

SystemTest(lost_lease, unchanged_tables_continue_without_their_rows_crossing_again)
{
    midway_create_tables();
    interrupt_and_lose_lease();
    const char *finished = midway_writer("finished"), *halfway = midway_writer("halfway");
    uint64_t before = link_bytes();

    Program *copy = target_run("copy --jobs 1");

    assert_exit(copy, 0);
    assert_contains(program_err(copy), "from a new snapshot");
    cr_assert_lt(link_bytes() - before, (uint64_t)MIDWAY_ROWS * 16, "all of halfway could have crossed again");
    assert_text(midway_writer("finished"), finished);
    assert_text(midway_writer("halfway"), halfway);
    assert_same();
}

SystemTest(lost_lease, a_change_beyond_what_was_copied_costs_no_reload)
{
    assert_survives("DELETE FROM halfway WHERE id = 19999; INSERT INTO halfway VALUES (0, 'new');"
                    "UPDATE waiting SET v = 'changed'",
                    "halfway");
}

SystemTest(lost_lease, a_table_whose_copied_rows_changed_is_repaired)
{
    assert_survives("DELETE FROM halfway WHERE id = 7", "finished");
}

SystemTest(lost_lease, a_finished_table_that_only_grew_is_repaired)
{
    assert_survives("INSERT INTO finished SELECT g, repeat('y', 1000) FROM generate_series(2001, 2020) g", "halfway");
}

SystemTest(lost_lease, a_finished_table_that_was_emptied_ends_empty)
{
    assert_survives("TRUNCATE finished", "halfway");
}

SystemTest(lost_lease, rows_that_an_update_only_moved_are_not_doubled)
{
    assert_survives("UPDATE halfway SET v = v WHERE id <= 500", "finished");
}

SystemTest(lost_lease, rows_that_vacuum_full_moved_are_not_lost)
{
    midway_create_tables();
    sql(SOURCE, "DELETE FROM halfway WHERE id <= 500");
    interrupt_and_lose_lease();

    sql(SOURCE, "VACUUM FULL halfway, finished");

    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(lost_lease, a_lease_that_blocks_ddl_gives_way_and_the_running_copy_ends_equal)
{
    midway_create_tables();
    serve_start("--max-blocking 0s");
    Program *copy = midway_copy("");

    sql(SOURCE, "TRUNCATE finished; INSERT INTO finished VALUES (1, 'after'); DELETE FROM waiting WHERE id = 1");
    link_resume();

    assert_exit(copy, 0);
    assert_same();
}

SystemTest(lost_lease, changed_large_objects_end_equal)
{
    sql(SOURCE, "SELECT lo_from_bytea(g, 'old') FROM generate_series(7001, 7003) g; CREATE SEQUENCE s");
    kill_when_all_rows_are_in();
    assert_value(TARGET, "3", "SELECT count(*) FROM pg_largeobject_metadata");

    sql(SOURCE, "SELECT lo_put(7001, 0, 'new'), lo_unlink(7002), lo_from_bytea(7004, 'added'), nextval('s')");

    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(lost_lease, unlogged_tables_that_a_crash_emptied_are_loaded_again)
{
    cluster_use_private(TARGET, "");
    midway_create_tables();
    midway_create_target_tables("UNLOGGED TABLE");
    Program *copy = midway_copy("");
    sql(TARGET, "CHECKPOINT");

    cluster_crash(TARGET);
    cluster_start(TARGET);
    link_resume();

    assert_exit(copy, 0);
    assert_same_rows();

    cluster_crash(TARGET);
    cluster_start(TARGET);

    Program *later = target_run("copy");
    assert_exit(later, 2);
    assert_contains(program_err(later), "is empty");
}

SystemTest(lost_lease, a_changed_schema_is_named_and_recreate_spares_the_users_own_objects)
{
    midway_create_tables();
    sql(SOURCE, "CREATE TYPE mood AS ENUM ('good'); CREATE VIEW few AS SELECT id FROM waiting");
    interrupt_and_lose_lease();
    sql(TARGET, "CREATE TABLE mine AS SELECT 'good'::mood AS v");
    sql(SOURCE, "ALTER TABLE halfway ADD COLUMN extra int DEFAULT 5");
    const char *schema = database_schema(TARGET);

    Program *refused = target_run("copy");
    assert_exit(refused, 2);
    assert_matches(program_err(refused), "schema has changed.*halfway");
    assert_contains(program_err(refused), "--recreate");
    assert_text(database_schema(TARGET), schema);

    assert_exit(target_run("copy --recreate"), 0);
    assert_value(TARGET, "good", "TABLE mine");
    sql(TARGET, "DROP TABLE mine");
    assert_same();
}

SystemTest(lost_lease, recreate_stops_at_a_view_of_the_users_and_goes_on_once_it_is_gone)
{
    midway_create_tables();
    interrupt_and_lose_lease();
    sql(TARGET, "CREATE VIEW mine AS SELECT count(*) FROM finished");
    sql(SOURCE, "DROP TABLE waiting");

    Program *copy = target_run("copy --recreate");

    cr_assert_neq(program_wait(copy), 0);
    assert_contains(program_err(copy), "view public.mine");
    assert_value(TARGET, "2000", "TABLE mine");
    sql(TARGET, "DROP VIEW mine");
    assert_exit(target_run("copy --recreate"), 0);
    assert_same();
}

SystemTest(lost_lease, recreate_never_drops_a_table_that_the_target_had_before)
{
    midway_create_tables();
    sql(TARGET, "CREATE TABLE finished (id int PRIMARY KEY, v text); COMMENT ON TABLE finished IS 'mine'");
    interrupt_and_lose_lease();
    sql(SOURCE, "CREATE TABLE added AS SELECT 1 AS id");

    assert_matches(program_err(target_run("copy")), "added is new");
    assert_exit(target_run("copy --recreate"), 0);

    assert_value(TARGET, "mine", "SELECT obj_description('finished'::regclass)");
    assert_same_rows();
}

SystemTest(lost_lease, three_lost_leases_without_progress_stop_the_run)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 0 AS id");
    /* Loading the row N waits for the advisory lock N. */
    sql(TARGET, "CREATE TABLE t (id int CHECK (pg_advisory_xact_lock_shared(id) IS NOT NULL))");
    Session *gate = session_open(TARGET);
    session_sql(gate, "SELECT pg_advisory_lock(g) FROM generate_series(0, 3) g");
    Program *copy = target_start("copy");

    /* The first lease that is lost did bring a row. */
    for (int id = 0; id <= 3; id++) {
        wait_until(sql_number(TARGET,
                              "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database"
                              " WHERE datname = current_database() AND objid = %d AND NOT granted",
                              id));
        sql(SOURCE, "UPDATE t SET id = id + 1");
        lose_lease();
        session_sql(gate, "SELECT pg_advisory_unlock(%d)", id);
    }

    assert_exit(copy, 1);
    assert_matches(program_err(copy), "3 lost leases without progress.*restarted");
    assert_exit(target_run("copy"), 0);
    assert_same_rows();
}

static void assert_written_table_is_kept(const char *write, const char *evidence)
{
    midway_create_tables();
    interrupt_and_lose_lease();
    sql(TARGET, "%s", write);
    sql(SOURCE, "DELETE FROM finished WHERE id = 2");

    Program *copy = target_run("copy");

    assert_exit(copy, 2);
    assert_matches(program_err(copy), "someone has written to .*finished");
    assert_exit(target_run("retry"), 2);
    assert_value(TARGET, "t", "%s", evidence);
    assert_exit(target_run("copy --truncate"), 0);
    assert_same();
}

SystemTest(lost_lease, a_table_that_someone_added_to_is_not_reloaded_unasked)
{
    assert_written_table_is_kept("INSERT INTO finished VALUES (0, 'mine')", "SELECT count(*) = 2001 FROM finished");
}

SystemTest(lost_lease, a_table_that_someone_updated_is_not_reloaded_unasked)
{
    assert_written_table_is_kept("UPDATE finished SET v = 'mine' WHERE id = 1",
                                 "SELECT v = 'mine' FROM finished WHERE id = 1");
}

SystemTest(lost_lease, a_running_copy_does_not_reload_a_table_that_someone_updated)
{
    midway_create_tables();
    Program *copy = midway_copy("");
    sql(TARGET, "UPDATE halfway SET v = 'mine' WHERE id = 1");
    sql(SOURCE, "DELETE FROM halfway WHERE id = 2");
    lose_lease();
    link_reset();
    link_resume();

    cr_assert_neq(program_wait(copy), 0);

    assert_value(TARGET, "mine", "SELECT v FROM halfway WHERE id = 1");
}

SystemTest(lost_lease, a_change_in_a_middle_range_is_noticed)
{
    sql(SOURCE,
        "CREATE TABLE t (id int, pad text) WITH (fillfactor = 10); CREATE SEQUENCE s;"
        "INSERT INTO t SELECT g, repeat('x', 500) FROM generate_series(1, 4800) g");
    kill_when_all_rows_are_in();
    cr_assert_gt(sql_number(TARGET, "SELECT count(*) FROM longhaul.RunRange WHERE RowsLoaded > 0"), 2);

    sql(SOURCE, "UPDATE t SET pad = 'changed' WHERE id = 2400");

    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(lost_lease, a_row_that_moved_between_partitions_is_neither_lost_nor_doubled)
{
    sql(SOURCE,
        "CREATE TYPE suit AS ENUM ('a', 'b', 'c', 'd'); CREATE SEQUENCE s;"
        "CREATE TABLE t (id int, suit suit) PARTITION BY HASH (suit);"
        "CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
        "CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);"
        "INSERT INTO t SELECT g, suit FROM generate_series(1, 5) g, unnest(enum_range(NULL::suit)) suit");
    kill_when_all_rows_are_in();

    sql(SOURCE, "UPDATE t SET suit = 'a' WHERE id = 1");

    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(lost_lease, a_large_object_that_was_cut_off_half_way_ends_equal)
{
    sql(SOURCE, "SELECT lo_from_bytea(7001, string_agg(sha512(g::text::bytea), '')) FROM generate_series(1, 60000) g");
    link_pause_after(3000000);
    Program *copy = target_start("copy --property APPSRV_FETCH_COUNT_BULK=1");
    link_wait_paused();
    wait_until(sql_number(TARGET, "SELECT count(*) FROM pg_largeobject"));
    program_stop(copy, SIGKILL);
    link_reset();
    link_resume();
    lose_lease();

    sql(SOURCE, "SELECT lo_put(7001, 3800000, 'changed')");

    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(lost_lease, rows_that_moved_into_a_range_that_had_ended_empty_are_not_lost)
{
    sql(SOURCE,
        "CREATE TABLE t (id int, pad text) WITH (fillfactor = 10);"
        "INSERT INTO t SELECT g, repeat('x', 500) FROM generate_series(1, 3200) g; DELETE FROM t WHERE id < 3190");
    tripwire_set((Trip){.nth = 1, .pattern = "COPY .* FROM STDIN", .action = TRIP_HOLD});
    Program *copy = target_start("copy --jobs 2");
    tripwire_wait();
    wait_until(sql_number(TARGET, "SELECT count(*) FROM longhaul.RunRange WHERE Done AND EndPage > 0"));
    program_stop(copy, SIGKILL);
    tripwire_clear();
    assert_value(TARGET, "0", "SELECT sum(RowsRead) FROM longhaul.RunRange");
    lose_lease();

    sql(SOURCE, "VACUUM FULL t");

    assert_exit(target_run("copy"), 0);
    assert_same_rows();
}

SystemTest(lost_lease, what_was_suspended_comes_back_when_the_next_lease_finds_another_schema)
{
    const char *guards = "SELECT tgenabled, evtenabled, relforcerowsecurity,"
                         " (SELECT count(*) FROM pg_constraint WHERE confrelid = c.oid)"
                         " FROM pg_class c, pg_trigger, pg_event_trigger WHERE relname = 't' AND tgname = 'quiet'";
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side, "CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES t); INSERT INTO t VALUES (1, 1)");
    sql(TARGET,
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
        "CREATE TRIGGER quiet BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()");
    sql_file(TARGET, "schemas/event-trigger.sql");
    tripwire_set((Trip){.nth = 1, .pattern = "COPY .* FROM STDIN", .action = TRIP_HOLD});
    serve_start("--max-blocking 0s");
    Program *copy = target_start("copy --truncate");
    tripwire_wait();
    assert_matches(sql_value(TARGET, "%s", guards), "^D.D...0$");

    sql(SOURCE, "ALTER TABLE t ADD COLUMN extra int");
    tripwire_clear();

    assert_exit(copy, 2);
    assert_contains(program_err(copy), "schema has changed");
    assert_value(TARGET, "O|O|t|1", "%s", guards);
}

SystemTest(lost_lease, a_table_that_an_unreadable_one_has_replaced_is_refused_with_the_grant)
{
    role_create(SOURCE, "resuming_reader", "LOGIN");
    sql(SOURCE, "CREATE TABLE former AS SELECT 1 AS id; GRANT SELECT ON former TO resuming_reader");
    const char *flags = text("--db %s", database_uri_as(SOURCE, "resuming_reader"));
    serve_start(flags);
    target_kill_at("COPY .* FROM STDIN", "copy --no-owner");
    serve_stop(SIGKILL);
    sql(SOURCE, "DROP TABLE former; CREATE TABLE latter (id int)");
    serve_start(flags);

    Program *copy = target_run("copy");

    assert_exit(copy, 2);
    assert_matches(program_err(copy), "(?s)latter.*GRANT");
}
