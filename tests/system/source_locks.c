/* A lease's readers lock indexes, which its holder does not. */
#include "tests/system/harness/harness.h"

static const char INDEX_LOCKS[] = "pg_locks l JOIN pg_database d ON d.oid = l.database AND datname = current_database()"
                                  " JOIN pg_class c ON c.oid = l.relation AND relkind = 'i'"
                                  " AND relnamespace = 'public'::regnamespace";

SystemTest(source_locks, on_indexes_do_not_pile_up_over_the_tables_of_one_call)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side,
            "DO $$ BEGIN FOR i IN 11..29 LOOP"
            " EXECUTE format('CREATE TABLE t%%s (id int PRIMARY KEY); INSERT INTO t%%1$s VALUES (1)', i);"
            " END LOOP; END $$");
    Session *gate = session_open(SOURCE);
    session_sql(gate, "BEGIN; REINDEX INDEX t20_pkey");

    Program *verify = target_start("verify --jobs 1");

    wait_until(sql_number(SOURCE, "SELECT count(*) FROM %s WHERE NOT granted", INDEX_LOCKS));
    assert_value(SOURCE, "", "SELECT relname FROM %s WHERE relname <> 't20_pkey'", INDEX_LOCKS);
    session_close(gate);
    assert_exit(verify, 0);
}

/* At that rate, a batch keeps its reader for longer than any deadline. */
SystemTest(source_locks, that_a_slow_reader_has_on_an_index_give_way_to_reindex)
{
    sql(SOURCE,
        "CREATE TABLE t AS SELECT g AS id, md5(g::text) AS v FROM generate_series(1, 40000) g;"
        "ALTER TABLE t ADD PRIMARY KEY (id)");
    serve_start("--max-blocking 0s");
    Program *copy = target_start("copy --limit-rate 8kbit --property APPSRV_FETCH_COUNT_BULK=20000");
    wait_until(sql_number(SOURCE, "SELECT count(*) FROM %s JOIN pg_stat_activity USING (pid) WHERE query ~ 'COPY'",
                          INDEX_LOCKS));

    sql(SOURCE, "SET lock_timeout = '%ds'; REINDEX INDEX t_pkey", WAIT_DEADLINE_S);

    program_wait_for(serve_program(), "waited for its lock on public.t_pkey");
    program_stop(copy, SIGKILL);
    assert_exit(target_run("copy"), 0);
    assert_same_rows();
}
