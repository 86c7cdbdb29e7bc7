/* One command meets what another has left behind: a run that is unfinished, reopened or partly taken over. */
#include "tests/system/harness/harness.h"

static void create_tables(Side side)
{
    sql(side, "CREATE TABLE a (id int PRIMARY KEY, v text); CREATE TABLE b (LIKE a INCLUDING ALL)");
}

static void fill_source(void)
{
    create_tables(SOURCE);
    sql(SOURCE, "INSERT INTO a SELECT g, 'old' FROM generate_series(1, 10) g; INSERT INTO b TABLE a");
}

static void assert_truncate_spares_production_after(const char *sync)
{
    fill_source();
    assert_exit(target_run("copy --truncate"), 0);
    sql(SOURCE, "UPDATE a SET v = 'new' WHERE id = 1");
    target_kill_at("DELETE FROM longhaul.Stage", sync);
    sql(TARGET, "INSERT INTO a VALUES (0, 'mine')");

    Program *copy = target_run("copy --truncate");

    assert_exit(copy, 2);
    assert_contains(program_err(copy), "--refresh --truncate");
    assert_value(TARGET, "11|mine", "SELECT count(*), min(v) FROM a");
    assert_exit(target_run("copy --refresh --truncate"), 0);
    assert_same_rows();
}

SystemTest(several_runs, truncate_spares_a_completed_copy_that_a_killed_sync_has_reopened)
{
    assert_truncate_spares_production_after("sync");
}

SystemTest(several_runs, truncate_spares_the_tables_that_a_killed_sync_has_taken_over)
{
    assert_truncate_spares_production_after("sync --table a");
}

SystemTest(several_runs, a_refresh_that_never_emptied_its_table_spares_what_was_written_since)
{
    fill_source();
    assert_exit(target_run("copy"), 0);
    target_kill_at("TRUNCATE ONLY", "copy --refresh");

    sql(TARGET, "INSERT INTO a VALUES (0, 'mine'); UPDATE b SET v = 'mine' WHERE id = 1");

    Program *copy = target_run("copy");
    assert_exit(copy, 2);
    assert_matches(program_err(copy), "(?s)someone has written to \\S*\"a\".*same goes for \\S*\"b\"");
    assert_exit(target_run("retry"), 2);
    assert_value(TARGET, "mine|mine", "SELECT min(a.v), min(b.v) FROM a, b");
    assert_exit(target_run("copy --truncate"), 0);
    assert_same_rows();
}

SystemTest(several_runs, retry_points_to_sync_for_the_queued_rows_of_a_run_that_was_partly_taken_over)
{
    fill_source();
    create_tables(TARGET);
    sql(TARGET, "ALTER TABLE b ADD CONSTRAINT small CHECK (id < 10)");
    assert_exit(target_run("copy"), 3);
    assert_exit(target_run("sync --table a"), 0);
    sql(TARGET, "ALTER TABLE b DROP CONSTRAINT small");

    Program *retry = target_run("retry");

    assert_exit(retry, 2);
    assert_contains(program_err(retry), "Run sync");
    assert_exit(target_run("sync"), 0);
    assert_same_rows();
    assert_value(TARGET, "0", "SELECT count(*) FROM longhaul.ReplQueue WHERE NOT Applied");
    assert_exit(target_run("retry"), 0);
}

SystemTest(several_runs, sync_brings_its_own_table_after_finishing_another_run)
{
    fill_source();
    target_kill_at("COPY .* FROM STDIN", "copy --table a");

    assert_exit(target_run("sync --table b"), 0);

    assert_same_rows();
}

/* `large` loads first, and the link lets only a part of `small` through. */
SystemTest(several_runs, the_indexes_that_a_killed_copy_left_to_build_fire_no_event_trigger)
{
    sql(SOURCE,
        "CREATE TABLE large AS SELECT g AS id, repeat('x', 1000) FROM generate_series(1, 2000) g;"
        "CREATE TABLE small AS SELECT md5(g::text) FROM generate_series(1, 20000) g; CREATE INDEX late ON large (id)");
    link_pause_after(200000);
    target_kill_at("CREATE INDEX late", "copy --jobs 1");
    link_reset();
    link_resume();
    sql_file(TARGET, "schemas/event-trigger.sql");

    assert_exit(target_run("copy"), 0);

    assert_value(TARGET, "late|f|O",
                 "SELECT to_regclass('late'), is_called, evtenabled FROM firings, pg_event_trigger");
}
