/* A copy is one snapshot, whatever else goes on at the source, and it leaves the source as it was. */
#include "tests/system/harness/harness.h"

static void create_hashes(void)
{
    sql(SOURCE, "CREATE TABLE hashes AS SELECT g AS id, md5(g::text) FROM generate_series(1, 30000) g");
}

/* Returns once the copy has its lease and its schema, and waits for rows. */
static Program *start_paused_copy(void)
{
    link_pause_after(100000);
    Program *copy = target_start("copy --jobs 1");
    link_wait_paused();
    return copy;
}

SystemTest(consistency, holds_across_tables_while_pgbench_writes)
{
    assert_exit(program_run("pgbench --initialize --quiet --foreign-keys %s", database_uri(SOURCE)), 0);
    Program *pgbench = program_start("pgbench --no-vacuum --client 2 --rate 300 --time 300 %s", database_uri(SOURCE));
    wait_until(sql_number(SOURCE, "SELECT count(*) FROM pgbench_history") > 20);

    assert_exit(target_run("copy"), 0);
    cr_assert(program_is_running(pgbench));
    program_stop(pgbench, SIGKILL);
    char *sum = sql_value(TARGET, "SELECT sum(delta) FROM pgbench_history");
    assert_value(TARGET, text("%s|%s|%s", sum, sum, sum),
                 "SELECT (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),"
                 " (SELECT sum(bbalance) FROM pgbench_branches)");
    long copied = sql_number(TARGET, "SELECT count(*) FROM pgbench_history");
    cr_assert(copied > 20 && copied < sql_number(SOURCE, "SELECT count(*) FROM pgbench_history"));
}

SystemTest(consistency, gives_each_of_several_targets_its_own_snapshot)
{
    create_hashes();
    Program *first = start_paused_copy();
    sql(SOURCE, "DELETE FROM hashes WHERE id > 100");

    Program *others[2];
    char *uris[G_N_ELEMENTS(others)];
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        sql(TARGET, "CREATE DATABASE %s_%zu", database_name(), i);
        uris[i] = text("%s_%zu", database_uri(TARGET), i);
        others[i] = target_start("copy --from 127.0.0.1:%d --db %s", serve_port(), uris[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        assert_exit(others[i], 0);
        assert_text(program_out(program_run("psql -XAtc 'SELECT count(*) FROM hashes' %s", uris[i])), "100\n");
    }
    link_resume();
    assert_exit(first, 0);
    assert_value(TARGET, "30000", "SELECT count(*) FROM hashes");
}

SystemTest(consistency, writes_nothing_to_the_source)
{
    cluster_use_private(SOURCE, "");
    sql(SOURCE,
        "CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES; SELECT lo_from_bytea(0, 'x');"
        "CREATE MATERIALIZED VIEW m AS TABLE t");
    const char *state = "SELECT pg_snapshot_xmax(pg_current_snapshot()), last_value, log_cnt FROM t_id_seq";
    char *before = sql_value(SOURCE, "%s", state);

    assert_exit(target_run("copy"), 0);
    assert_value(SOURCE, before, "%s", state);
    wait_until(!sql_number(SOURCE,
                           "SELECT count(*) FROM pg_stat_activity"
                           " WHERE datname = current_database() AND pid <> pg_backend_pid()"));
}

SystemTest(consistency, does_not_mix_up_schemas_that_swap_names_during_the_copy)
{
    create_hashes();
    sql(SOURCE,
        "CREATE SCHEMA live; CREATE TABLE live.t AS SELECT 'old' AS age;"
        "CREATE SCHEMA staged; CREATE TABLE staged.t AS SELECT 'new' AS age");
    Program *copy = start_paused_copy();
    sql(SOURCE, "ALTER SCHEMA live RENAME TO x; ALTER SCHEMA staged RENAME TO live; ALTER SCHEMA x RENAME TO staged");
    link_resume();

    assert_exit(copy, 0);
    assert_contains(program_err(copy), "renamed");
    assert_same();
}

SystemTest(consistency, stops_when_an_enum_label_is_renamed_during_the_copy)
{
    create_hashes();
    sql(SOURCE, "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TABLE diary AS SELECT 'sad'::mood");
    Program *copy = start_paused_copy();
    sql(SOURCE,
        "ALTER TYPE mood RENAME VALUE 'sad' TO 'x'; ALTER TYPE mood RENAME VALUE 'glad' TO 'sad';"
        "ALTER TYPE mood RENAME VALUE 'x' TO 'glad'");
    link_resume();

    cr_assert_neq(program_wait(copy), 0);
    assert_contains(program_err(copy), "--recreate");
    assert_exit(target_run("copy --recreate"), 0);
    assert_same();
}

SystemTest(consistency, lets_waiting_ddl_through_after_max_blocking_and_still_ends_equal)
{
    create_hashes();
    serve_start("--max-blocking 1s");
    Program *copy = start_paused_copy();

    sql(SOURCE, "SET lock_timeout = '%ds'; TRUNCATE hashes; INSERT INTO hashes VALUES (1, 'new')", WAIT_DEADLINE_S);
    program_wait_for(serve_program(), "waited for its lock on .*hashes.* --max-blocking");
    link_resume();
    assert_exit(copy, 0);
    assert_same();
}
