/* What sync owes a target that is in use: nothing fires, and nobody sees or keeps half of its work. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/staff.h"

/* Every row of the two linked tables carries the version of the source that it belongs to. */
static const char VERSIONS[] =
    "SELECT count(*), min(version), max(version) FROM (TABLE parent UNION ALL TABLE child) t";

static void copy_linked_tables(void)
{
    sql(SOURCE,
        "CREATE TABLE parent (id int PRIMARY KEY, version int);"
        "CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE, version int);"
        "INSERT INTO parent SELECT generate_series(1, 5), 0; INSERT INTO child TABLE parent");
    assert_exit(target_run("copy"), 0);
}

static void advance_source(void)
{
    sql(SOURCE, "UPDATE parent SET version = version + 1; UPDATE child SET version = version + 1");
}

SystemTest(sync_safety, an_owner_fires_no_trigger_rule_or_cascade)
{
    staff_create();
    assert_exit(target_run("sync --adopt"), 0);
    staff_assert_reloaded();
    sql(TARGET,
        "CREATE RULE keep AS ON DELETE TO team DO INSTEAD NOTHING;"
        "CREATE RULE tell AS ON DELETE TO person DO ALSO SELECT nextval('public.firings');"
        "CREATE TABLE desk (person int REFERENCES person ON DELETE SET NULL); INSERT INTO desk VALUES (1);"
        "ALTER TABLE desk OWNER TO staff_owner");
    const char *schema = database_schema(TARGET);
    /* Person 1 has a badge and a desk, and is the boss of person 2, who does not change. */
    sql(SOURCE, "UPDATE person SET name = 'Di' WHERE id = 1; UPDATE team SET name = 'green' WHERE id = 2");

    assert_exit(target_run("sync"), 0);

    assert_text(database_schema(TARGET), schema);
    assert_value(TARGET, "1", "TABLE desk");
    sql(TARGET, "DROP RULE keep ON team; DROP RULE tell ON person; DROP TABLE desk");
    staff_assert_reloaded();
}

SystemTest(sync_safety, a_row_outside_the_run_outlives_its_parent_and_another_roles_key_is_refused_up_front)
{
    staff_create();
    sql(TARGET, "ALTER TABLE badge OWNER TO postgres");

    Program *refused = target_run("sync --adopt");

    assert_exit(refused, 2);
    assert_contains(program_err(refused), "badge_person_fkey");
    assert_value(TARGET, "old\nold", "SELECT name FROM person");
    sql(TARGET, "ALTER TABLE badge OWNER TO staff_owner");
    staff_assert_guards_intact();
    sql(SOURCE, "TRUNCATE team, person, shift");

    Program *orphaning = target_run("sync --adopt");

    assert_exit(orphaning, 3);
    assert_matches(program_err(orphaning), "badge.* stays NOT VALID");
    assert_value(TARGET, "1", "TABLE badge");
}

SystemTest(sync_safety, readers_see_linked_tables_all_old_or_all_new_and_a_failure_keeps_the_old)
{
    copy_linked_tables();
    advance_source();
    /* The second table cannot be written while the test holds a lock, and then not at all. */
    sql(TARGET,
        "CREATE SEQUENCE rows; CREATE FUNCTION gate() RETURNS bool LANGUAGE plpgsql AS $$ BEGIN"
        " IF nextval('public.rows') > 7 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN true; END $$;"
        "ALTER TABLE parent ADD CHECK (version = 0 OR gate()); ALTER TABLE child ADD CHECK (version = 0 OR gate())");
    static const char AT_GATE[] =
        "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
    Session *gate = session_open(TARGET), *reader = session_open(TARGET);
    session_sql(gate, "SELECT pg_advisory_lock(1)");

    for (int version = 0; version <= 1; version++) {
        sql(TARGET, "SELECT setval('rows', 1, false)");
        Program *sync = target_start("sync");
        wait_until(sql_number(TARGET, "SELECT count(*) %s", AT_GATE));
        session_send(reader, "%s", VERSIONS);
        if (version == 0)
            program_stop(sync, SIGTERM);
        else
            session_sql(gate, "SELECT pg_advisory_unlock(1)");

        assert_matches(session_result(reader), version ? "^10\\|(0\\|0|1\\|1)$" : "^10\\|0\\|0$");
        assert_exit(sync, version ? 0 : 1);
        assert_value(TARGET, text("10|%d|%d", version, version), "%s", VERSIONS);
        wait_until(!sql_number(TARGET, "SELECT count(*) %s", AT_GATE));
    }
}

SystemTest(sync_safety, killed_after_any_commit_it_leaves_whole_tables_and_sync_or_copy_finishes_it)
{
    copy_linked_tables();
    const char *schema = database_schema(TARGET);
    int kills = 0;

    for (;; kills++) {
        test_extend_deadline();
        advance_source();
        tripwire_set((Trip){.nth = kills + 1, .pattern = TRIP_COMMITS, .after = true, .action = TRIP_KILL});
        Program *sync = target_run("sync");
        if (!tripwire_clear()) {
            assert_exit(sync, 0);
            break;
        }
        assert_matches(sql_value(TARGET, "%s", VERSIONS), "^10\\|(\\d+)\\|\\1$");

        /* An older snapshot is all that copy owes if the sync had recorded nothing. */
        bool begun = sql_number(TARGET, "SELECT count(*) FROM longhaul.Run WHERE State IN ('LOADING', 'FINISHING')");
        assert_exit(target_run(begun && kills % 2 ? "copy" : "sync"), 0);
        assert_value(TARGET, sql_value(SOURCE, "%s", VERSIONS), "%s", VERSIONS);
    }

    cr_assert_geq(kills, 3);
    assert_text(database_schema(TARGET), schema);
    assert_same();
}

SystemTest(sync_safety, a_row_that_moves_between_comparing_and_repairing_is_not_mistaken_for_another)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT generate_series(1, 5) AS id");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "DELETE FROM t WHERE id = 5");
    tripwire_set((Trip){.nth = 1, .pattern = "DELETE FROM ONLY", .action = TRIP_HOLD});
    Program *sync = target_start("sync");
    tripwire_wait();

    /* Another row takes the rowid of the one that was found to be extra. */
    sql(TARGET, "UPDATE t SET id = id WHERE id = 1");
    sql(TARGET, "VACUUM FULL t");
    tripwire_clear();

    assert_exit(sync, 1);
    assert_matches(program_err(sync), "public.t.*written to while it was compared");
    assert_value(TARGET, "15", "SELECT sum(id) FROM t");
    assert_exit(target_run("sync"), 0);
    assert_same();
}

SystemTest(sync_safety, a_copy_that_finishes_a_sync_spares_what_someone_has_written_since)
{
    copy_linked_tables();
    advance_source();
    tripwire_set((Trip){.nth = 1, .pattern = "DELETE FROM ONLY", .action = TRIP_KILL});
    assert_exit(target_run("sync"), KILLED_BY(SIGKILL));
    sql(TARGET, "UPDATE child SET version = 99 WHERE id = 1");

    assert_exit(target_run("copy"), 2);

    assert_value(TARGET, "10|0|99", "%s", VERSIONS);
    assert_exit(target_run("sync"), 0);
    assert_same();
}
