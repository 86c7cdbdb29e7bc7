/* sync reads a table once at each end, where it has room to note the rows that it has seen. */
#include "tests/system/harness/harness.h"

enum {
    ROWS = 100000,
    /* More than one statement fetches, and each is there twice. */
    CHANGED_ROWS = 12000,
};

/* A session is counted once it has ended. */
static long count_pages_read(Side side)
{
    wait_until(!sql_number(side,
                           "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                           " AND application_name LIKE 'longhaul-%%'"));
    return sql_number(side, "SELECT heap_blks_hit + heap_blks_read FROM pg_statio_user_tables WHERE relname = 't'");
}

/* Sets how often each side has read the table's pages. */
static void sync_changes(const char *change, double passes[2])
{
    sql(SOURCE,
        "CREATE TABLE t WITH (autovacuum_enabled = false) AS SELECT g / 2 AS id, md5((g / 2)::text) AS v"
        " FROM generate_series(1, %d) g",
        ROWS);
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "%s", change);
    long before[] = {count_pages_read(SOURCE), count_pages_read(TARGET)};

    assert_exit(target_run("sync"), 0);

    double pages = (double)sql_number(SOURCE, "SELECT pg_relation_size('t') / current_setting('block_size')::int");
    passes[0] = (double)(count_pages_read(SOURCE) - before[0]) / pages;
    passes[1] = (double)(count_pages_read(TARGET) - before[1]) / pages;
    assert_same_rows();
}

/* The target then only counts its rows. */
SystemTest(sync_reading, a_changed_table_is_read_once_at_the_source)
{
    double passes[2];
    sync_changes("UPDATE t SET v = 'changed' WHERE id % 10000 = 7", passes);

    cr_assert(passes[0] > 0.9 && passes[0] < 1.5 && passes[1] > 0.9 && passes[1] < 2.5, "%g and %g", passes[0],
              passes[1]);
}

SystemTest(sync_reading, without_a_temporary_folder_it_is_read_again)
{
    certificates();
    g_setenv("TMPDIR", test_path("missing"), true);
    double passes[2];
    sync_changes("UPDATE t SET v = 'changed' WHERE id % 10000 = 7", passes);

    cr_assert(passes[0] > 2 && passes[1] > 2.5, "%g and %g", passes[0], passes[1]);
}

SystemTest(sync_reading, many_rows_and_their_twins_are_found_again)
{
    double passes[2];
    g_autofree char *change = g_strdup_printf("UPDATE t SET v = upper(v) WHERE id < %d / 2;"
                                              "INSERT INTO t SELECT * FROM t WHERE id = 30000 LIMIT 1",
                                              CHANGED_ROWS);
    sync_changes(change, passes);
}

static void assert_write_is_noticed(const char *write)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT g AS id, 0 AS v FROM generate_series(1, 1000) g");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "UPDATE t SET v = 1 WHERE id = 1");
    tripwire_set((Trip){.nth = 1, .pattern = "DELETE FROM longhaul.Stage", .action = TRIP_HOLD});
    Program *sync = target_start("sync");
    tripwire_wait();
    sql(TARGET, "%s", write);
    tripwire_clear();

    assert_exit(sync, 1);
    assert_contains(program_err(sync), "public.t was written to while it was compared");
    assert_exit(target_run("sync"), 0);
    assert_same();
}

SystemTest(sync_reading, an_update_at_the_target_after_its_one_reading_is_noticed)
{
    assert_write_is_noticed("UPDATE t SET v = 2 WHERE id = 500");
}

SystemTest(sync_reading, a_delete_at_the_target_after_its_one_reading_is_noticed)
{
    assert_write_is_noticed("DELETE FROM t WHERE id = 500");
}

SystemTest(sync_reading, an_old_transaction_at_the_target_is_not_taken_for_a_write)
{
    Session *old = session_open(TARGET);
    session_sql(old, "BEGIN; SELECT pg_current_xact_id()");
    double passes[2];
    sync_changes("DELETE FROM t WHERE id = 7", passes);
    session_close(old);
}
