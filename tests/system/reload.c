/* Whatever becomes of a reload, the target's keys, triggers and row security come back as they were. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/staff.h"

static const char WAITING_FOR_A_LOCK[] =
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

static void kill_before_the_first_rows(void)
{
    tripwire_set((Trip){.nth = 1, .pattern = "COPY .* FROM STDIN", .action = TRIP_KILL});
    assert_exit(target_run("copy --truncate"), KILLED_BY(SIGKILL));
    assert_value(TARGET, "0",
                 "SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND conrelid = 'person'::regclass");
}

SystemTest(reload, is_refused_without_truncate)
{
    staff_create();

    Program *copy = target_run("copy");

    assert_exit(copy, 2);
    assert_contains(program_err(copy), "--truncate");
    assert_value(TARGET, "old\nold", "SELECT name FROM person");
    staff_assert_guards_intact();
}

SystemTest(reload, happens_once_with_truncate_and_again_only_with_refresh)
{
    staff_create();
    assert_exit(target_run("copy --truncate"), 0);
    staff_assert_reloaded();
    sql(SOURCE, "UPDATE person SET name = 'Di' WHERE id = 1");

    assert_exit(target_run("copy --truncate"), 0);
    assert_value(TARGET, "Ann", "SELECT name FROM person WHERE id = 1");

    assert_exit(target_run("copy --refresh"), 0);
    staff_assert_reloaded();
}

SystemTest(reload, resumes_without_being_told_truncate_again)
{
    staff_create();
    tripwire_set((Trip){.nth = 2, .pattern = "TRUNCATE ONLY", .action = TRIP_KILL});
    assert_exit(target_run("copy --truncate"), KILLED_BY(SIGKILL));

    assert_exit(target_run("copy"), 0);

    staff_assert_reloaded();
}

SystemTest(reload, that_is_forgotten_brings_back_what_it_suspended)
{
    staff_create();
    tripwire_set((Trip){.nth = 1, .pattern = "TRUNCATE ONLY", .action = TRIP_KILL});
    assert_exit(target_run("copy --truncate"), KILLED_BY(SIGKILL));
    assert_value(TARGET, "D", "SELECT tgenabled FROM pg_trigger WHERE tgname = 'always'");

    assert_exit(target_run("forget"), 0);

    staff_assert_guards_intact();
    assert_value(TARGET, "old\nold", "SELECT name FROM person");
    assert_value(TARGET, "0", "SELECT count(*) FROM longhaul.ReplControl");
}

SystemTest(reload, that_is_forgotten_with_tables_emptied_reports_the_broken_key_until_it_holds)
{
    staff_create();
    kill_before_the_first_rows();

    Program *forget = target_run("forget");

    assert_exit(forget, 3);
    assert_matches(program_err(forget), "badge.* stays NOT VALID");
    assert_exit(target_run("copy"), 0);
    staff_assert_reloaded();
}

SystemTest(reload, that_fails_brings_back_what_it_suspended)
{
    staff_create();
    tripwire_set((Trip){.nth = 1, .pattern = "COPY .*shift_all.* FROM STDIN", .action = TRIP_HOLD});
    Program *copy = target_start("copy --truncate");
    tripwire_wait();

    sql(TARGET, "REVOKE INSERT ON shift_all FROM staff_owner");
    tripwire_clear();

    assert_exit(copy, 1);
    sql(TARGET, "GRANT INSERT ON shift_all TO staff_owner");
    staff_assert_guards_intact();
    assert_exit(target_run("copy"), 0);
    staff_assert_reloaded();
}

SystemTest(reload, that_hits_a_cap_brings_back_what_it_suspended_and_so_does_the_next)
{
    staff_create();
    sql(TARGET, "ALTER TABLE shift ADD CONSTRAINT early CHECK (id < 3)");

    assert_exit(target_run("copy --truncate --property BULK_MAX_ERRORS=0"), 3);

    sql(TARGET, "ALTER TABLE shift DROP CONSTRAINT early");
    staff_assert_guards_intact();
    assert_exit(target_run("copy --property BULK_MAX_ERRORS=0"), 0);
    staff_assert_reloaded();
}

SystemTest(reload, with_a_rejected_parent_ends_whole_after_retry)
{
    staff_create();
    sql(TARGET, "ALTER TABLE person ADD CONSTRAINT no_ann CHECK (name <> 'Ann')");

    Program *copy = target_run("copy --truncate");

    assert_exit(copy, 3);
    assert_matches(program_err(copy), "Led by.* stays NOT VALID");
    assert_contains(program_err(copy), "(lead)=(1)");
    assert_matches(program_err(copy), "worked_by on public.shift could not be restored");
    assert_value(TARGET, "f", "SELECT convalidated FROM pg_constraint WHERE conname = 'Led by'");
    assert_value(TARGET, "1", "SELECT count(*) FROM longhaul.Suspended WHERE Object ~ 'worked_by on public.shift$'");
    assert_exit(target_run("copy"), 3);

    sql(TARGET, "ALTER TABLE person DROP CONSTRAINT no_ann");
    assert_exit(target_run("retry"), 0);
    staff_assert_reloaded();
}

SystemTest(reload, is_refused_if_another_roles_key_would_have_to_go)
{
    staff_create();
    sql(TARGET, "ALTER TABLE badge OWNER TO postgres");

    Program *copy = target_run("copy --truncate");

    assert_exit(copy, 2);
    assert_contains(program_err(copy), "badge_person_fkey");
    assert_value(TARGET, "old\nold", "SELECT name FROM person");
    sql(TARGET, "ALTER TABLE badge OWNER TO staff_owner");
    staff_assert_guards_intact();
}

SystemTest(reload, of_one_table_leaves_those_that_refer_to_it_alone)
{
    staff_create();
    sql(SOURCE, "INSERT INTO person VALUES (9, NULL, NULL, 'Ed')");

    assert_exit(target_run("copy --truncate --table person"), 0);

    assert_value(TARGET, "4|2|2",
                 "SELECT count(*), (SELECT count(*) FROM team WHERE name = 'old'), (SELECT count(*) FROM shift)"
                 " FROM person");
    staff_assert_guards_intact();
}

SystemTest(reload, restores_keys_between_partitioned_tables_and_the_triggers_of_each_partition)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side,
            "CREATE TABLE p (id int PRIMARY KEY, parent int REFERENCES p DEFERRABLE) PARTITION BY RANGE (id);"
            "CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (5); CREATE TABLE p2 PARTITION OF p DEFAULT;"
            "CREATE TABLE c (id int, p int) PARTITION BY RANGE (id);"
            "CREATE TABLE c1 (id int, p int CONSTRAINT own_name REFERENCES p ON DELETE CASCADE);"
            "ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p ON DELETE CASCADE;"
            "ALTER TABLE c ATTACH PARTITION c1 DEFAULT;"
            "INSERT INTO p SELECT g, g FROM generate_series(1, 9 - %d) g; INSERT INTO c TABLE p;"
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'fired'; END $$;"
            "CREATE TRIGGER refuse AFTER INSERT ON p FOR EACH ROW EXECUTE FUNCTION refuse();"
            "CREATE CONSTRAINT TRIGGER late AFTER INSERT ON c INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION "
            "refuse();"
            "ALTER TABLE p1 ENABLE ALWAYS TRIGGER refuse; ALTER TABLE p2 DISABLE TRIGGER refuse",
            side);
    const char *schema = database_schema(TARGET);

    assert_exit(target_run("copy --truncate"), 0);

    assert_same_rows();
    assert_text(database_schema(TARGET), schema);
    assert_value(TARGET, "1", "SELECT count(*) FROM pg_constraint WHERE conname = 'own_name'");
}

SystemTest(reload, that_waits_for_a_users_lock_stops_at_a_signal_and_resumes)
{
    staff_create();
    Session *user = session_open(TARGET);
    session_sql(user, "BEGIN; TABLE shift");
    Program *copy = target_start("copy --truncate");
    wait_until(sql_number(TARGET, "%s", WAITING_FOR_A_LOCK));

    cr_assert_eq(program_stop(copy, SIGTERM), 1);

    wait_until(!sql_number(TARGET, "%s", WAITING_FOR_A_LOCK));
    session_close(user);
    assert_exit(target_run("copy"), 0);
    staff_assert_reloaded();
}

SystemTest(reload, takes_the_rows_that_a_check_which_is_not_valid_on_either_side_would_reject)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side,
            "CREATE TABLE t AS SELECT %d AS id; ALTER TABLE t ADD CONSTRAINT large CHECK (id > 5) NOT VALID;"
            "COMMENT ON CONSTRAINT large ON t IS 'For new rows.'",
            side);

    assert_exit(target_run("copy --truncate"), 0);

    assert_same();
}
