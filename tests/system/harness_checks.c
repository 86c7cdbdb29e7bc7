/* The other tests prove nothing unless the comparison sees differences and the faults strike where they should. */
#include <sys/socket.h>

#include "tests/system/harness/harness.h"

static void create_on_both_sides(const char *statements)
{
    sql(SOURCE, "%s", statements);
    sql(TARGET, "%s", statements);
    assert_same();
}

SystemTest(harness, same_notices_changed_lost_and_doubled_rows)
{
    create_on_both_sides("CREATE TABLE changed AS SELECT 'a' AS v; CREATE TABLE lost AS SELECT 1 AS v;"
                         "CREATE TABLE doubled AS SELECT 1 AS v; CREATE TABLE kept AS SELECT 1 AS v");
    sql(TARGET, "UPDATE changed SET v = 'b'; DELETE FROM lost; INSERT INTO doubled TABLE doubled");

    const char *differences = database_differences(true);
    assert_contains(differences, "> table public.changed: 1 rows");
    assert_contains(differences, "> table public.lost: 0 rows");
    assert_contains(differences, "> table public.doubled: 2 rows");
    assert_lacks(differences, "kept");
}

SystemTest(harness, same_notices_schema_sequences_and_large_objects)
{
    create_on_both_sides("CREATE TABLE t (id int); CREATE SEQUENCE s; SELECT lo_from_bytea(4242, 'a')");
    sql(TARGET, "CREATE INDEX extra ON t (id); SELECT nextval('s'), lo_put(4242, 0, 'b')");

    const char *differences = database_differences(false);
    assert_contains(differences, "> CREATE INDEX extra");
    assert_contains(differences, "> sequence public.s|1|t");
    assert_contains(differences, "> large object|4242");
    assert_same_rows();
}

SystemTest(harness, a_private_cluster_recovers_from_a_crash)
{
    cluster_use_private(TARGET, "work_mem = 7MB");
    sql(TARGET, "CREATE TABLE kept AS SELECT 1; CREATE UNLOGGED TABLE emptied AS SELECT 1");

    cluster_crash(TARGET);
    cluster_start(TARGET);

    assert_value(TARGET, "1|0|7MB", "SELECT (TABLE kept), count(*), current_setting('work_mem') FROM emptied");
}

/* Commits the rows 1, 2 and 3 through the tripwire, one by one. */
static Program *start_three_commits(Trip trip)
{
    sql(TARGET, "DROP TABLE IF EXISTS t; CREATE TABLE t (id int)");
    tripwire_set(trip);
    Program *psql = program_start("psql -X -v ON_ERROR_STOP=1 -f '%s' '%s?port=%d&sslmode=disable&gssencmode=disable'",
                                  test_file("commits.sql",
                                            "BEGIN; INSERT INTO t VALUES (1); COMMIT;\n"
                                            "BEGIN; INSERT INTO t VALUES (2); COMMIT;\n"
                                            "BEGIN; INSERT INTO t VALUES (3); COMMIT;\n"),
                                  database_uri(TARGET), tripwire_port());
    tripwire_watch(program_pid(psql));
    return psql;
}

SystemTest(harness, the_tripwire_kills_before_a_commit)
{
    assert_exit(start_three_commits((Trip){.nth = 2, .pattern = TRIP_COMMITS, .action = TRIP_KILL}),
                KILLED_BY(SIGKILL));
    assert_value(TARGET, "1", "TABLE t");
}

SystemTest(harness, the_tripwire_loses_the_answer_to_a_commit)
{
    Program *psql = start_three_commits((Trip){.nth = 2, .pattern = TRIP_COMMITS, .after = true, .action = TRIP_CUT});
    assert_exit(psql, 2);
    cr_assert_eq(text_count(program_out(psql), "^COMMIT$"), 1);
    assert_value(TARGET, "1\n2", "TABLE t");
}

SystemTest(harness, the_tripwire_holds_a_request)
{
    Program *psql = start_three_commits((Trip){.nth = 9, .action = TRIP_HOLD});
    tripwire_wait();
    assert_value(TARGET, "1\n2", "TABLE t");

    cr_assert(tripwire_clear());
    assert_exit(psql, 0);
    assert_value(TARGET, "1\n2\n3", "TABLE t");
}

SystemTest(harness, the_link_pauses_resumes_and_resets)
{
    int listener = port_listen(serve_port()), server = -1;
    link_pause_after(3);
    int client = port_connect(link_port());
    wait_until((server = accept(listener, NULL, NULL)) >= 0);
    char received[8] = "";

    cr_assert_eq(send(server, "abcde", 5, 0), 5);
    link_wait_paused();
    cr_assert_eq(recv(client, received, 5, 0), 3);
    cr_assert_eq(link_bytes(), 3);

    link_resume();
    cr_assert_eq(recv(client, received + 3, 2, MSG_WAITALL), 2);
    assert_text(received, "abcde");

    link_black_hole();
    cr_assert_eq(send(server, "f", 1, 0), 1);
    link_reset();
    cr_assert_eq(recv(client, received, 1, 0), -1);
}
