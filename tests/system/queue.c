/* Rows that the target rejects: ReplQueue, and the commands queue and retry. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/midway.h"

static const char OUTCOMES[] = "SELECT RowData ->> 'id', Applied, Outcome FROM longhaul.ReplQueue ORDER BY 1";

/* Copies the rows 1 to 9 of t, of which the target rejects 3 and 7. `key` is "PRIMARY KEY" or "". */
static void copy_with_two_rejects(const char *key)
{
    sql(SOURCE,
        "CREATE TABLE t (id int %s, amount int);"
        "INSERT INTO t SELECT g, CASE WHEN g IN (3, 7) THEN -g ELSE g END FROM generate_series(1, 9) g",
        key);
    sql(TARGET, "CREATE TABLE t (id int %s, amount int CONSTRAINT positive CHECK (amount > 0))", key);
    assert_exit(target_run("copy"), 3);
    assert_value(TARGET, "3|f|\n7|f|", "%s", OUTCOMES);
}

SystemTest(queue, an_entry_tells_all_about_its_row_and_the_other_rows_load)
{
    sql(SOURCE,
        "CREATE TABLE t (id int PRIMARY KEY, day date, note text, tags int[], nothing text);"
        "INSERT INTO t SELECT g, '2027-01-02', 'a \"b\"', '{1,2}' FROM generate_series(1, 5) g");
    sql(TARGET,
        "CREATE TABLE t (id int CONSTRAINT not_4 CHECK (id <> 4), day date, note text, tags int[], nothing text)");

    assert_exit(target_run("copy"), 3);

    assert_value(TARGET, "1\n2\n3\n5", "SELECT id FROM t ORDER BY id");
    assert_value(TARGET, text("1|%s|public.t|(0,4)|0|W|f|23514|{\"id\": \"4\"}", database_name()),
                 "SELECT Sequence, SrcDB, SrcTable, SrcRecord, SrcTransID, EventType, Applied, SQLState, RowKey"
                 " FROM longhaul.ReplQueue");
    assert_value(TARGET, "day|2027-01-02\nid|4\nnote|a \"b\"\nnothing|\ntags|{1,2}",
                 "SELECT key, value FROM longhaul.ReplQueue, jsonb_each_text(RowData) ORDER BY key");
    assert_value(TARGET, "t|t",
                 "SELECT Message ~ 'not_4', (EventDate + EventTime) AT TIME ZONE 'UTC'"
                 " BETWEEN now() - interval '10 min' AND now() FROM longhaul.ReplQueue");
    assert_matches(sql_value(TARGET, "SELECT CodeVal1, CodeVal3 FROM longhaul.ReplControl"), "^COMPLETED\\|Count=4;");
    assert_contains(table_log("public.t"), "not_4");
}

SystemTest(queue, takes_rows_of_every_cause)
{
    database_create(TARGET, "ENCODING LATIN1 LOCALE 'C'");
    sql(SOURCE,
        "CREATE TABLE t (id int PRIMARY KEY, n bigint, v text, mood text);"
        "INSERT INTO t VALUES (1, 1, 'é', 'good'), (2, NULL, 'null', 'good'), (3, 1e10, 'large', 'good'),"
        " (4, 4, '€', 'good'), (5, 5, 'label', 'odd'), (6, 6, 'fine', 'good'), (1000, 7, 'nowhere', 'good')");
    sql(TARGET,
        "CREATE TYPE mood AS ENUM ('good');"
        "CREATE TABLE t (id int, n int NOT NULL, v text, mood mood) PARTITION BY RANGE (id);"
        "CREATE TABLE t_low PARTITION OF t FOR VALUES FROM (1) TO (100)");

    assert_exit(target_run("copy"), 3);

    assert_value(TARGET, "1|é\n6|fine", "SELECT id, v FROM t ORDER BY id");
    assert_value(TARGET, "2|23502|null\n3|22003|large\n4|22P05|\\xe2\\x82\\xac\n5|22P02|label\n1000|23514|nowhere",
                 "SELECT RowKey ->> 'id', SQLState, RowData ->> 'v' FROM longhaul.ReplQueue ORDER BY Sequence");
}

SystemTest(queue, takes_bytes_that_are_no_text_in_the_targets_encoding)
{
    database_create(SOURCE, "ENCODING SQL_ASCII LOCALE 'C'");
    sql(SOURCE, "CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'a'), (2, E'b\\xff'), (3, 'c')");

    assert_exit(target_run("copy"), 3);

    assert_value(TARGET, "1|a\n3|c", "TABLE t");
    assert_value(TARGET, "22021|b\\xff", "SELECT SQLState, RowData ->> 'v' FROM longhaul.ReplQueue");
}

SystemTest(queue, takes_one_of_each_pair_of_duplicates_within_and_across_ranges)
{
    sql(SOURCE,
        "CREATE TABLE t (id int, code int, pad text) WITH (fillfactor = 10);"
        "INSERT INTO t SELECT g, CASE WHEN g > 3180 THEN 3201 - g WHEN g = 101 THEN 100 ELSE g END, repeat('x', 500)"
        " FROM generate_series(1, 3200) g");
    sql(TARGET, "CREATE TABLE t (id int, code int UNIQUE DEFERRABLE INITIALLY DEFERRED, pad text)");

    assert_exit(target_run("copy"), 3);

    cr_assert_gt(sql_number(TARGET, "SELECT count(*) FROM longhaul.RunRange WHERE RowsRead > 0"), 1);
    assert_value(TARGET, "21|23505", "SELECT count(*), SQLState FROM longhaul.ReplQueue GROUP BY 2");
    assert_value(TARGET, "3200|3200",
                 "SELECT count(*), count(DISTINCT id)"
                 " FROM (SELECT id FROM t UNION ALL SELECT (RowData ->> 'id')::int FROM longhaul.ReplQueue) AS seen");
}

SystemTest(queue, takes_a_table_of_nothing_but_bad_rows_and_retry_brings_them_all)
{
    sql(SOURCE, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 2100)");
    sql(TARGET, "CREATE TABLE t (id int CONSTRAINT never CHECK (id < 0))");

    assert_exit(target_run("copy"), 3);

    assert_value(TARGET, "2100|2100", "SELECT count(*), count(DISTINCT SrcRecord) FROM longhaul.ReplQueue");
    assert_contains(program_out(target_run("queue")), "2090 more");
    sql(TARGET, "ALTER TABLE t DROP CONSTRAINT never");
    assert_exit(target_run("retry"), 0);
    assert_same_rows();
}

SystemTest(queue, holds_each_row_once_across_a_resume_and_reloads)
{
    const char *count =
        "SELECT count(*), count(DISTINCT RowKey), count(*) FILTER (WHERE Applied) FROM longhaul.ReplQueue";
    midway_create_tables();
    midway_create_target_tables("TABLE");
    sql(TARGET, "ALTER TABLE halfway ADD CHECK (id %% 1000 <> 0)");
    midway_copy_and_kill("");
    serve_stop(SIGKILL);
    sql(SOURCE, "UPDATE halfway SET v = 'changed' WHERE id = 1");
    serve_start("");

    assert_exit(target_run("copy"), 3);
    assert_value(TARGET, "20|20|0", "%s", count);

    assert_exit(target_run("copy --refresh"), 3);
    assert_value(TARGET, "20|20|0", "%s", count);
    cr_assert_eq(sql_number(TARGET, "SELECT count(*) FROM halfway"), MIDWAY_ROWS - 20);
}

SystemTest(queue, lists_entries_by_cause_as_text_and_as_json)
{
    sql(SOURCE, "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'one'), (2, 'two'), (3, NULL)");
    sql(TARGET, "CREATE TABLE t (id int, v int NOT NULL)");
    assert_contains(program_out(target_run("queue")), "0 waiting");
    assert_exit(target_run("copy"), 3);

    Program *list = target_run("queue"), *json = target_run("queue --json");

    assert_exit(list, 0);
    assert_matches(program_out(list),
                   "^public.t: 2 rows, SQLSTATE 22P02: .*\n.*\n.*\\(0,1\\).*one.*\n.*\\(0,2\\).*two");
    assert_matches(program_out(list), "^public.t: 1 row, SQLSTATE 23502: ");
    assert_exit(json, 0);
    assert_value(TARGET, "3|public.t|22P02|2|(0,1)|1|one\n3|public.t|23502|1|(0,3)|3|",
                 "SELECT j -> 'waiting', c ->> 'table', c ->> 'sqlstate', c -> 'rows', c #>> '{entries,0,rowid}',"
                 " c #>> '{entries,0,key,id}', c #>> '{entries,0,data,v}'"
                 " FROM CAST($json$%s$json$ AS jsonb) j, jsonb_array_elements(j -> 'causes') c",
                 program_out(json));
}

SystemTest(queue, makes_later_runs_exit_3_until_its_entries_are_discarded)
{
    copy_with_two_rejects("PRIMARY KEY");

    assert_exit(target_run("queue --discard 1 --discard 99"), 2);
    assert_value(TARGET, "3|f|\n7|f|", "%s", OUTCOMES);
    assert_exit(target_run("queue --discard 1"), 0);
    assert_exit(target_run("copy"), 3);
    assert_contains(program_out(target_run("queue --discard 2")), "0 waiting, 2 discarded");

    Program *copy = target_run("copy");
    assert_exit(copy, 0);
    assert_matches(program_out(copy), "discarded.*: 2\\.");
    assert_value(TARGET, "3|t|discarded\n7|t|discarded", "%s", OUTCOMES);
}

SystemTest(queue, keeps_forget_from_losing_its_entries_unless_forced)
{
    copy_with_two_rejects("");

    assert_exit(target_run("forget"), 2);
    assert_value(TARGET, "3|f|\n7|f|", "%s", OUTCOMES);

    assert_exit(target_run("forget --force"), 0);
    assert_value(TARGET, "0|7", "SELECT count(*), (SELECT count(*) FROM t) FROM longhaul.ReplQueue");
}

static void assert_retry_loads_once_the_check_is_dropped(const char *key)
{
    copy_with_two_rejects(key);
    const char *writer = midway_writer("t");
    assert_exit(target_run("retry"), 3);
    assert_value(TARGET, "3|f|\n7|f|", "%s", OUTCOMES);

    sql(TARGET, "ALTER TABLE t DROP CONSTRAINT positive");

    assert_exit(target_run("retry"), 0);
    assert_value(TARGET, "3|t|loaded\n7|t|loaded", "%s", OUTCOMES);
    assert_text(midway_writer("t"), writer);
    assert_matches(sql_value(TARGET, "SELECT CodeVal3 FROM longhaul.ReplControl"), "^Count=9;");
    assert_exit(target_run("retry"), 0);
    assert_exit(target_run("copy"), 0);
    assert_same_rows();
}

SystemTest(retry, loads_rows_with_a_key_once_the_check_is_dropped)
{
    assert_retry_loads_once_the_check_is_dropped("PRIMARY KEY");
}

SystemTest(retry, loads_rows_without_a_key_once_the_check_is_dropped)
{
    assert_retry_loads_once_the_check_is_dropped("");
}

SystemTest(retry, loads_as_many_identical_rows_as_were_rejected)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 5 AS id FROM generate_series(1, 4)");
    sql(TARGET, "CREATE TABLE t (id int CONSTRAINT once UNIQUE)");
    assert_exit(target_run("copy"), 3);

    sql(TARGET, "ALTER TABLE t DROP CONSTRAINT once");

    assert_exit(target_run("retry"), 0);
    assert_same_rows();
}

SystemTest(retry, loads_more_rows_than_one_call_asks_for_and_keeps_those_that_fail_again)
{
    sql(SOURCE,
        "CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 10500) g; ALTER TABLE t ADD PRIMARY KEY (id)");
    sql(TARGET, "CREATE TABLE t (id int CONSTRAINT never CHECK (id < 0), CONSTRAINT late CHECK (id > 2100))");
    assert_exit(target_run("copy"), 3);

    sql(TARGET, "ALTER TABLE t DROP CONSTRAINT never");

    assert_exit(target_run("retry"), 3);
    assert_value(TARGET, "8400|2101|10500", "SELECT count(*), min(id), max(id) FROM t");
    assert_value(TARGET, "2100|2100",
                 "SELECT count(*), max((RowKey ->> 'id')::int) FROM longhaul.ReplQueue WHERE NOT Applied");
}

SystemTest(retry, finds_rows_without_a_key_that_have_moved)
{
    copy_with_two_rejects("");
    sql(SOURCE, "UPDATE t SET id = id WHERE id <= 3");
    sql(SOURCE, "VACUUM FULL t");
    sql(TARGET, "ALTER TABLE t DROP CONSTRAINT positive");

    assert_exit(target_run("retry"), 0);

    assert_same_rows();
}

static void assert_retry_loads_once_widened(const char *source_type, const char *narrow, const char *wide)
{
    sql(SOURCE, "CREATE TABLE t (id int PRIMARY KEY, v %s); INSERT INTO t VALUES (1, 1), (2, 100000)", source_type);
    sql(TARGET, "CREATE TABLE t (id int PRIMARY KEY, v %s)", narrow);
    assert_exit(target_run("copy"), 3);

    sql(TARGET, "ALTER TABLE t ALTER v TYPE %s", wide);

    assert_exit(target_run("retry"), 0);
    assert_value(TARGET, "2|t|loaded", "%s", OUTCOMES);
    assert_value(TARGET, "1|t\n2|t",
                 "SELECT id, v::numeric = CASE id WHEN 1 THEN 1 ELSE 100000 END FROM t ORDER BY id");
}

SystemTest(retry, loads_rows_once_a_varchar_is_longer)
{
    assert_retry_loads_once_widened("varchar(9)", "varchar(3)", "varchar(9)");
}

SystemTest(retry, loads_rows_once_a_column_has_the_sources_type)
{
    assert_retry_loads_once_widened("int", "smallint", "int");
}

SystemTest(retry, loads_rows_once_a_column_is_wider_than_the_sources)
{
    assert_retry_loads_once_widened("numeric(9, 2)", "numeric(5, 2)", "numeric(12, 4)");
}

static void assert_retry_follows_the_source(const char *key, const char *outcomes)
{
    copy_with_two_rejects(key);

    sql(SOURCE,
        "UPDATE t SET amount = 30 WHERE id = 3; DELETE FROM t WHERE id = 7; UPDATE t SET amount = 10 WHERE id = 1");

    assert_exit(target_run("retry"), 0);
    assert_same_rows();
    assert_matches(sql_value(TARGET, "%s", OUTCOMES), outcomes);
}

SystemTest(retry, brings_a_row_mended_at_the_source_and_closes_a_deleted_one_as_gone)
{
    assert_retry_follows_the_source("PRIMARY KEY", "\\A3\\|t\\|loaded\n7\\|t\\|gone\\z");
}

SystemTest(retry, brings_a_mended_row_without_a_key)
{
    assert_retry_follows_the_source("", "\\A3\\|t\\|\\w+\n7\\|t\\|gone\\z");
}

SystemTest(retry, leaves_a_discarded_row_out)
{
    copy_with_two_rejects("PRIMARY KEY");
    assert_exit(target_run("queue --discard 1"), 0);
    sql(TARGET, "ALTER TABLE t DROP CONSTRAINT positive");

    Program *retry = target_run("retry");

    assert_exit(retry, 0);
    assert_matches(program_out(retry), "discarded.*: 1\\.");
    assert_value(TARGET, "7", "SELECT id FROM t WHERE amount < 0");
}

SystemTest(retry, does_not_reload_a_table_that_someone_has_written_to)
{
    copy_with_two_rejects("PRIMARY KEY");
    sql(SOURCE, "UPDATE t SET amount = abs(amount)");
    sql(TARGET, "UPDATE t SET amount = 1000 WHERE id = 1");

    assert_exit(target_run("retry"), 2);

    assert_value(TARGET, "7|1000", "SELECT count(*), max(amount) FROM t");
}

SystemTest(retry, does_not_take_someones_write_for_its_own_after_a_retry_that_loaded_nothing)
{
    copy_with_two_rejects("PRIMARY KEY");
    tripwire_set((Trip){.nth = 1, .pattern = "COPY .* FROM STDIN", .action = TRIP_HOLD});
    Program *first = target_start("retry");
    tripwire_wait();
    sql(TARGET, "UPDATE t SET amount = 1000 WHERE id = 1");
    tripwire_clear();
    program_wait(first);
    sql(SOURCE, "UPDATE t SET amount = abs(amount)");

    target_run("retry");

    assert_value(TARGET, "1000", "SELECT max(amount) FROM t");
}

SystemTest(retry, validates_the_new_keys_that_rejected_rows_had_broken)
{
    database_create(TARGET, "ENCODING LATIN1 LOCALE 'C'");
    sql(SOURCE,
        "CREATE TABLE parent (id int PRIMARY KEY, v text); INSERT INTO parent VALUES (1, 'a'), (2, '€');"
        "CREATE TABLE child (parent int REFERENCES parent); INSERT INTO child VALUES (1), (2);"
        "CREATE TABLE parted (parent int REFERENCES parent) PARTITION BY LIST (parent);"
        "CREATE TABLE part PARTITION OF parted DEFAULT; INSERT INTO parted VALUES (1), (2)");

    Program *copy = target_run("copy");

    assert_exit(copy, 3);
    assert_matches(program_err(copy), "child_parent_fkey.* stays NOT VALID");
    assert_contains(program_err(copy), "(parent)=(2)");
    assert_contains(program_err(copy), "parted_parent_fkey");
    assert_value(TARGET, "f", "SELECT convalidated FROM pg_constraint WHERE conname = 'child_parent_fkey'");

    sql(SOURCE, "UPDATE parent SET v = 'euro' WHERE id = 2");
    assert_exit(target_run("retry"), 0);
    assert_same();
}

SystemTest(retry, validates_a_key_once_the_rows_that_broke_it_are_removed_at_the_target)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side, "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (parent int REFERENCES parent)");
    sql(SOURCE, "INSERT INTO parent VALUES (1), (2); INSERT INTO child VALUES (1), (2)");
    sql(TARGET, "ALTER TABLE parent ADD CHECK (id <> 2)");
    assert_exit(target_run("copy"), 3);
    assert_exit(target_run("queue --discard 1"), 0);
    assert_exit(target_run("retry"), 3);

    sql(TARGET, "DELETE FROM child WHERE parent = 2");

    assert_exit(target_run("retry"), 0);
    assert_value(TARGET, "t", "SELECT convalidated FROM pg_constraint WHERE conname = 'child_parent_fkey'");
}

SystemTest(retry, asks_only_for_the_queued_rows)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side,
            "CREATE TABLE keyed (id int, at timestamptz, v bytea, PRIMARY KEY (at, v, id));"
            "CREATE TABLE keyless (LIKE keyed)");
    sql(SOURCE,
        "INSERT INTO keyed SELECT g, now(), sha512(g::text::bytea) FROM generate_series(1, 3000) g;"
        "INSERT INTO keyless TABLE keyed");
    sql(TARGET,
        "ALTER TABLE keyed ADD CONSTRAINT picky CHECK (id < 2999);"
        "ALTER TABLE keyless ADD CONSTRAINT picky CHECK (id < 2999)");
    assert_exit(target_run("copy"), 3);
    sql(TARGET, "ALTER TABLE keyed DROP CONSTRAINT picky; ALTER TABLE keyless DROP CONSTRAINT picky");
    uint64_t before = link_bytes();

    assert_exit(target_run("retry"), 0);

    cr_assert_lt(link_bytes() - before, 3000 * 64 / 2, "a whole table could have crossed again");
    assert_same_rows();
}

SystemTest(retry, brings_other_tables_and_materialized_views_to_the_same_snapshot)
{
    database_create(TARGET, "ENCODING LATIN1 LOCALE 'C'");
    sql(SOURCE,
        "CREATE TABLE parent (id serial PRIMARY KEY); INSERT INTO parent DEFAULT VALUES;"
        "CREATE TABLE child (parent int REFERENCES parent, v text); INSERT INTO child VALUES (1, '€');"
        "CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM child");
    assert_exit(target_run("copy"), 3);

    sql(SOURCE,
        "INSERT INTO parent DEFAULT VALUES; UPDATE child SET parent = 2, v = 'euro'; DELETE FROM parent WHERE id = 1");

    assert_exit(target_run("retry"), 0);
    assert_same();
}
