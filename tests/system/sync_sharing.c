/* sync and verify ask for many small tables in one call, and for one large table in several. */
#include "tests/system/harness/harness.h"

enum {
    TABLES = 60
};

static void for_each_table(Side side, const char *statement)
{
    sql(side, "DO $$ BEGIN FOR n IN 1..%d LOOP EXECUTE format($sql$%s$sql$, n); END LOOP; END $$", TABLES, statement);
}

static void copy_small_tables(void)
{
    for_each_table(SOURCE,
                   "CREATE TABLE t%1$s AS SELECT g AS id, md5(g || '/%1$s') AS v FROM generate_series(1, 200) g");
    assert_exit(target_run("copy"), 0);
}

/* Each call that reads is a transaction that is rolled back, and a session is counted once it has ended. */
static long count_source_calls(void)
{
    serve_stop(SIGTERM);
    wait_until(!sql_number(SOURCE,
                           "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                           " AND application_name = 'longhaul-source'"));
    serve_start("");
    return sql_number(SOURCE, "SELECT xact_rollback FROM pg_stat_database WHERE datname = current_database()");
}

SystemTest(sync_sharing, many_changed_tables_do_not_cost_a_call_each)
{
    copy_small_tables();
    for_each_table(SOURCE, "UPDATE t%1$s SET v = 'changed' WHERE id <= %1$s %% 3 + 1");
    /* The same row, which leaves one table and enters another. */
    sql(SOURCE, "WITH moved AS (DELETE FROM t1 WHERE id = 100 RETURNING *) INSERT INTO t2 TABLE moved");
    Program *verify = target_run("verify");
    assert_exit(verify, 3);
    cr_assert_eq(text_count(program_out(verify), "^public.t\\d+: \\d missing, \\d extra, 0 changed"), TABLES);
    assert_contains(program_out(verify), "public.t1: 2 missing, 3 extra");
    assert_contains(program_out(verify), "public.t2: 4 missing, 3 extra");
    long calls_before = count_source_calls();

    assert_exit(target_run("sync --jobs 2"), 0);

    long calls = count_source_calls() - calls_before;
    cr_assert(calls >= 3 && calls < TABLES / 2, "%ld calls", calls);
    assert_same();
}

SystemTest(sync_sharing, a_call_for_many_tables_goes_on_where_the_link_broke)
{
    link_bytes();
    copy_small_tables();
    for_each_table(SOURCE, "UPDATE t%1$s SET v = md5(v) WHERE id %% 2 = 0");
    link_pause_after(50000);
    Program *sync = target_start("sync --jobs 1 --property APPSRV_FETCH_COUNT_BULK=30");
    /* The sketches take about 400 KB, and the rows 130 KB. */
    for (int breaks = 0; breaks < 9; breaks++) {
        link_wait_paused();
        link_reset();
        link_pause_after(50000);
    }
    link_resume();

    assert_exit(sync, 0);
    assert_same();
}

SystemTest(sync_sharing, a_row_that_several_shares_of_a_table_have_is_added_only_as_often_as_it_is_missing)
{
    sql(SOURCE,
        "CREATE TABLE large (id int, filling text); ALTER TABLE large ALTER filling SET STORAGE PLAIN;"
        "INSERT INTO large SELECT CASE WHEN g %% 500 = 1 THEN 0 ELSE g END, repeat('x', 7000)"
        " FROM generate_series(1, 3500) g");
    assert_exit(target_run("copy"), 0);
    sql(TARGET,
        "DELETE FROM large WHERE ctid IN (SELECT ctid FROM large WHERE id = 0 LIMIT 2);"
        "UPDATE large SET id = -1 WHERE id IN (2, 3499)");

    Program *sync = target_run("sync");

    assert_exit(sync, 0);
    assert_contains(program_out(sync), "Repaired public.large: 2 removed, 4 added.");
    assert_same();
}
