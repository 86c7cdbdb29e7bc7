/* sync makes the target equal to a fresh snapshot, for the price of the difference. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/midway.h"
#include "tests/system/harness/traces.h"

static void assert_syncs(const char *flags)
{
    assert_exit(target_run("sync %s", flags), 0);
    assert_same();
}

/* Returns its complaint. */
static char *refusal_of(const char *command)
{
    const char *before = traces_in_database(TARGET);
    Program *refused = target_run("%s", command);
    assert_exit(refused, 2);
    assert_text(traces_in_database(TARGET), before);
    return program_err(refused);
}

SystemTest(sync, copies_into_an_empty_target_and_then_moves_only_the_rows_that_differ)
{
    sql(SOURCE,
        "CREATE TABLE keyed (id int PRIMARY KEY, code int UNIQUE, v bytea);"
        "INSERT INTO keyed SELECT g, g, sha512(g::text::bytea) FROM generate_series(1, 5000) g;"
        "CREATE TABLE keyless AS SELECT sha384(g::text::bytea) AS v, g AS n FROM generate_series(1, 5000) g;"
        "CREATE TABLE twins AS SELECT g %% 3 AS n, NULL::json AS j FROM generate_series(1, 30) g;"
        "CREATE TABLE intact AS SELECT 1 AS id");
    link_throttle(0);
    assert_syncs("");
    uint64_t copy_bytes = link_bytes();
    const char *writer = sql_value(TARGET, "SELECT xmin FROM keyed WHERE id = 3");
    sql(SOURCE,
        "UPDATE keyed SET code = -code WHERE id <= 2; UPDATE keyed SET code = 3 + code WHERE id <= 2;"
        "DELETE FROM keyed WHERE id %% 1000 = 0; INSERT INTO keyed VALUES (0, 5000, NULL);"
        "UPDATE keyless SET v = NULL WHERE n %% 1000 = 7; UPDATE keyless SET n = n WHERE n < 1000;"
        "DELETE FROM twins WHERE ctid IN (SELECT ctid FROM twins WHERE n = 0 LIMIT 4);"
        "INSERT INTO twins VALUES (1, NULL), (1, NULL)");
    sql(TARGET,
        "UPDATE keyed SET v = 'damaged' WHERE id = 77;"
        "INSERT INTO keyless SELECT keyless.* FROM keyless, generate_series(1, 100) WHERE n = 9");
    const char *before = traces_in_database(TARGET);

    Program *dry_run = target_run("sync --dry-run");

    assert_exit(dry_run, 0);
    assert_contains(program_out(dry_run), "keyed: 8 rows removed, 4 added");
    assert_contains(program_out(dry_run), "keyless: 105 rows removed, 5 added");
    assert_contains(program_out(dry_run), "twins: 4 rows removed, 2 added");
    assert_lacks(program_out(dry_run), "intact:");
    assert_text(traces_in_database(TARGET), before);
    uint64_t bytes_before = link_bytes();

    assert_syncs("");

    cr_assert_lt(link_bytes() - bytes_before, copy_bytes / 10);
    assert_value(TARGET, writer, "SELECT xmin FROM keyed WHERE id = 3");
    assert_value(TARGET, "COMPLETED|Count=4996",
                 "SELECT CodeVal1, split_part(CodeVal3, ';', 1) FROM longhaul.ReplControl WHERE CodeID ~ 'keyed$'");
    assert_no_lease();
    /* This reads every table, and refuses one whose rows are not those that the ledger describes. */
    assert_exit(target_run("copy --refresh"), 0);
}

SystemTest(sync, replaces_tables_that_differ_vastly_and_moves_rows_between_partitions)
{
    sql(SOURCE,
        "CREATE TABLE vast (id int PRIMARY KEY, v int); INSERT INTO vast SELECT generate_series(1, 3000), 0;"
        "CREATE TABLE emptied AS TABLE vast; CREATE TABLE filled (LIKE vast); CREATE TABLE wiped AS TABLE vast;"
        "CREATE TABLE heir () INHERITS (emptied); INSERT INTO heir VALUES (1, 1);"
        "CREATE TABLE ranged (id int PRIMARY KEY) PARTITION BY RANGE (id);"
        "CREATE TABLE low PARTITION OF ranged FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF ranged "
        "DEFAULT;"
        "INSERT INTO ranged VALUES (1), (2), (11), (12);"
        "CREATE TABLE fan (id int REFERENCES ranged ON UPDATE CASCADE ON DELETE CASCADE); INSERT INTO fan TABLE ranged;"
        "CREATE TYPE suit AS ENUM ('a', 'b', 'c', 'd'); CREATE TABLE hashed (id int, suit suit) PARTITION BY HASH "
        "(suit);"
        "CREATE TABLE h0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
        "CREATE TABLE h1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);"
        "INSERT INTO hashed SELECT g, suit FROM generate_series(1, 5) g, unnest(enum_range(NULL::suit)) suit");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE,
        "UPDATE vast SET v = 1; TRUNCATE ONLY emptied; INSERT INTO filled TABLE vast;"
        "UPDATE ranged SET id = 15 - id WHERE id IN (1, 12); UPDATE hashed SET suit = 'a' WHERE id = 1");
    sql(TARGET, "TRUNCATE wiped");
    Session *reader = session_open(TARGET);
    session_sql(reader, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");

    assert_syncs("");

    assert_text(session_sql(reader, "SELECT count(*), sum(v) FROM vast"), "3000|0");
}

SystemTest(sync, brings_sequences_large_objects_and_materialized_views_up_to_date)
{
    sql(SOURCE,
        "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, twice int GENERATED ALWAYS AS (id * 2) STORED);"
        "INSERT INTO t DEFAULT VALUES; CREATE SEQUENCE back START 1; SELECT setval('back', 50);"
        "CREATE MATERIALIZED VIEW total AS SELECT sum(twice) FROM t;"
        "CREATE MATERIALIZED VIEW again AS TABLE total; CREATE MATERIALIZED VIEW unfilled AS TABLE t WITH NO DATA;"
        "SELECT lo_from_bytea(g, 'a long old value') FROM generate_series(7001, 7004) g");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE,
        "INSERT INTO t DEFAULT VALUES; REFRESH MATERIALIZED VIEW total; REFRESH MATERIALIZED VIEW again;"
        "SELECT setval('back', 5, false), lo_unlink(7001), lo_truncate(lo_open(7002, 131072), 3),"
        " lo_from_bytea(7005, 'added'), lo_from_bytea(7006, '')");
    sql(TARGET, "SELECT lo_put(7003, 0, 'damaged')");

    assert_syncs("");

    assert_value(TARGET, "6", "TABLE again");
    sql(TARGET, "SELECT lo_from_bytea(8001, 'mine'), lo_from_bytea(8002, 'mine')");
    assert_exit(target_run("sync"), 0);
    assert_value(TARGET, "mine", "SELECT encode(lo_get(8001), 'escape')");
    sql(SOURCE, "SELECT lo_from_bytea(8002, 'theirs')");
    assert_matches(refusal_of("sync"), "(?s)large object 8002.*--adopt");
    assert_syncs("--adopt");
}

SystemTest(sync, refuses_rows_from_elsewhere_unless_told_to_adopt_them)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side, "CREATE TABLE t AS SELECT generate_series(1 + %d, 5 + %d) AS id", side, side);
    sql(SOURCE, "CREATE TABLE new AS SELECT 1 AS id");

    assert_matches(refusal_of("sync"), "(?s)already holds rows.*--adopt");
    assert_syncs("--adopt");

    serve_stop(SIGTERM);
    database_reset(SOURCE);
    sql(SOURCE, "CREATE TABLE t AS SELECT 9 AS id; CREATE TABLE new (id int)");
    serve_start("");
    assert_contains(refusal_of("sync"), "different database");
    assert_syncs("--adopt");
    sql(SOURCE, "INSERT INTO t VALUES (10)");
    assert_syncs("");
}

SystemTest(sync, names_a_schema_that_has_drifted_at_either_end)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id, 2 AS amount");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "INSERT INTO t VALUES (3, 4)");

    sql(TARGET, "ALTER TABLE t RENAME amount TO sum");
    assert_contains(refusal_of("sync"), "amount");
    sql(TARGET, "ALTER TABLE t RENAME sum TO amount");

    sql(SOURCE, "ALTER TABLE t ADD extra int DEFAULT 5");
    assert_matches(refusal_of("sync"), "(?s)schema has changed.*TABLE t .*--recreate");
    assert_syncs("--recreate");
}

SystemTest(sync, of_one_table_leaves_the_others_to_the_next_plain_sync)
{
    sql(SOURCE,
        "CREATE TABLE a (id int PRIMARY KEY, v int); CREATE TABLE b (a int REFERENCES a ON DELETE CASCADE, v int);"
        "INSERT INTO a VALUES (1, 0); INSERT INTO b VALUES (1, 0)");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "UPDATE a SET v = 1; UPDATE b SET v = 1");

    assert_exit(target_run("sync --table a"), 0);

    assert_value(TARGET, "1|0", "SELECT a.v, b.v FROM a, b");
    assert_exit(target_run("verify"), 3);
    sql(SOURCE, "UPDATE a SET v = 2");
    assert_syncs("");
    assert_value(TARGET, "2|2",
                 "SELECT count(*), count(*) FILTER (WHERE CodeVal1 = 'COMPLETED') FROM longhaul.ReplControl"
                 " WHERE CodeID ~ 'public'");
}

SystemTest(sync, queues_rejected_rows_once_and_keeps_the_old_rows_of_linked_tables_at_a_cap)
{
    static const char OPEN[] = "SELECT count(*) FROM longhaul.ReplQueue WHERE NOT Applied";
    sql(SOURCE,
        "CREATE TABLE parent (id int PRIMARY KEY, v int); CREATE TABLE child (id int REFERENCES parent, v int);"
        "INSERT INTO parent SELECT generate_series(1, 9), 0; INSERT INTO child TABLE parent;"
        "CREATE TABLE apart AS SELECT 0 AS v");
    assert_exit(target_run("copy"), 0);
    sql(TARGET, "ALTER TABLE child ADD CONSTRAINT picky CHECK (v = 0 OR id > 2)");
    sql(SOURCE, "UPDATE parent SET v = 1; UPDATE child SET v = 1; UPDATE apart SET v = 1");

    assert_exit(target_run("sync --property BULK_MAX_ERRORS=1"), 3);
    assert_value(TARGET, "9|0|0|1",
                 "SELECT count(*), sum(parent.v), sum(child.v), (TABLE apart) FROM parent JOIN child USING (id)");

    for (int round = 0; round < 2; round++) {
        assert_exit(target_run("sync"), 3);
        assert_value(TARGET, "7|7", "SELECT count(*), sum(v) FROM child");
        assert_value(TARGET, "2", "%s", OPEN);
    }

    assert_exit(target_run("queue --discard %s",
                           sql_value(TARGET, "SELECT min(Sequence) FROM longhaul.ReplQueue WHERE NOT Applied")),
                0);
    sql(TARGET, "ALTER TABLE child DROP CONSTRAINT picky");
    assert_exit(target_run("retry"), 0);
    assert_value(TARGET, "8", "SELECT count(*) FROM child");
    assert_syncs("");
    assert_value(TARGET, "0", "%s", OPEN);
}

SystemTest(sync, a_copy_under_a_new_lease_repairs_what_changed_without_reloading_it)
{
    midway_create_tables();
    midway_copy_and_kill("");
    serve_stop(SIGKILL);
    serve_start("");
    const char *finished = midway_writer("finished"), *halfway = midway_writer("halfway");
    sql(SOURCE,
        "DELETE FROM halfway WHERE id %% 1000 = 7; UPDATE halfway SET v = 'changed' WHERE id %% 1000 = 8;"
        "UPDATE finished SET v = 'changed' WHERE id = 1000");
    uint64_t before = link_bytes();

    Program *copy = target_run("copy --jobs 1");

    assert_exit(copy, 0);
    assert_contains(program_err(copy), "halfway has changed at the source, and is repaired");
    cr_assert_lt(link_bytes() - before, (uint64_t)MIDWAY_ROWS * 16 * 3 / 4);
    assert_text(midway_writer("finished"), finished);
    assert_text(midway_writer("halfway"), halfway);
    assert_same();
}

SystemTest(sync, a_copy_goes_on_after_an_alter_table_has_waited_for_max_blocking)
{
    midway_create_tables();
    serve_start("--max-blocking 300ms");
    Program *copy = midway_copy("");
    const char *halfway = midway_writer("halfway");

    sql(SOURCE,
        "ALTER TABLE halfway ADD scratch int; ALTER TABLE halfway DROP scratch; DELETE FROM halfway WHERE id = 9");
    link_resume();

    assert_exit(copy, 0);
    assert_contains(program_err(copy), "--max-blocking allows (0.3 s)");
    assert_text(midway_writer("halfway"), halfway);
    assert_same();
}

SystemTest(sync, a_copy_that_ddl_keeps_from_progress_names_the_process_and_the_setting)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 0 AS id");
    /* Loading the row N waits for the advisory lock N. */
    sql(TARGET, "CREATE TABLE t (id int CHECK (pg_advisory_xact_lock_shared(id) IS NOT NULL))");
    Session *gate = session_open(TARGET), *migration = session_open(SOURCE);
    session_sql(gate, "SELECT pg_advisory_lock(g) FROM generate_series(0, 3) g");
    serve_start("--max-blocking 0s");
    Program *copy = target_start("copy");

    /* The first lease that is lost did bring a row. */
    for (int id = 0; id <= 3; id++) {
        wait_until(sql_number(TARGET,
                              "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database"
                              " WHERE datname = current_database() AND objid = %d AND NOT granted",
                              id));
        session_sql(migration, "ALTER TABLE t ALTER id TYPE int USING id + 1");
        session_sql(gate, "SELECT pg_advisory_unlock(%d)", id);
    }

    assert_exit(copy, 1);
    assert_matches(
        program_err(copy),
        text("without progress.*process %s .*--max-blocking", session_sql(migration, "SELECT pg_backend_pid()")));
}
