/* copy --direct: one schema into another, inside the target database. */
#include "tests/system/harness/loads.h"

#define COPY "copy --direct raw=mart"
#define BEFORE_AN_INSERT "^SAVEPOINT rows"
#define DIFFERENCE                                                                                                     \
    "SELECT count(*) FROM ((TABLE %s EXCEPT ALL TABLE mart.t) UNION ALL (TABLE mart.t EXCEPT ALL TABLE %s)) d"

static void create_table(int rows)
{
    sql(TARGET,
        "CREATE SCHEMA raw; CREATE SCHEMA mart; CREATE TABLE raw.t (id int PRIMARY KEY, v text, a int[]) WITH "
        "(fillfactor = 10);"
        "CREATE TABLE mart.t (LIKE raw.t); INSERT INTO raw.t SELECT g, repeat('(\"x', 100), ARRAY[g, NULL] FROM "
        "generate_series(1, %d) g;"
        "CREATE TABLE before AS TABLE raw.t",
        rows);
}

SystemTest(direct, loads_a_living_schema_through_the_same_stages)
{
    const char *tables =
        "CREATE TABLE parent (id serial PRIMARY KEY, flag bool); CREATE TABLE child (id int GENERATED ALWAYS AS "
        "IDENTITY,"
        " parent int REFERENCES parent, twice int GENERATED ALWAYS AS (2 * parent) STORED); CREATE TABLE nothing ();"
        "CREATE TABLE tree (id int) PARTITION BY HASH (id); CREATE TABLE t0 PARTITION OF tree FOR VALUES WITH (MODULUS "
        "1, REMAINDER 0);"
        "INSERT INTO parent (flag) VALUES (true); INSERT INTO child (parent) VALUES (1); INSERT INTO nothing DEFAULT "
        "VALUES;";
    sql(TARGET,
        "CREATE SCHEMA raw; CREATE SCHEMA mart; SET search_path = mart; %s ALTER TABLE parent ALTER flag TYPE text;"
        "ALTER TABLE child ADD FOREIGN KEY (parent) REFERENCES parent; SET search_path = raw; %s"
        "INSERT INTO parent (flag) VALUES (NULL); INSERT INTO child (parent) VALUES (2); INSERT INTO tree VALUES (4);"
        "ALTER TABLE mart.child ADD FOREIGN KEY (parent) REFERENCES raw.parent",
        tables, tables);
    const char *schema = database_schema(TARGET);
    loads_assert_refused(COPY, "already holds rows");

    assert_exit(target_run(COPY " --truncate"), 0);

    assert_value(TARGET, "1|t|1|2\n2||2|4",
                 "SELECT p.*, c.id, twice FROM mart.parent p JOIN mart.child c ON parent = p.id ORDER BY 1");
    assert_value(TARGET, "1|4|3|3",
                 "SELECT (SELECT count(*) FROM mart.nothing), id, nextval('mart.parent_id_seq'), "
                 "nextval('mart.child_id_seq') FROM mart.tree");
    assert_value(TARGET, "COMPLETED|Count=2;RowidCache=(0,1) (0,2)",
                 "SELECT CodeVal1, CodeVal3 FROM longhaul.ReplControl WHERE CodeID LIKE '%%.raw.child'");
    assert_text(database_schema(TARGET), schema);
    assert_contains(program_out(target_run(COPY)), "was already completed");
}

SystemTest(direct, takes_transforms_and_looks_values_up_in_tables_that_it_has_loaded)
{
    sql(TARGET,
        "CREATE SCHEMA raw; CREATE TABLE raw.kinds AS SELECT 1 AS id, 'one' AS name; CREATE SCHEMA mart; CREATE TABLE "
        "mart.kinds (LIKE raw.kinds);"
        "CREATE TABLE raw.facts AS SELECT 1 AS kind, 'x' AS junk; CREATE TABLE raw.unlisted ()");

    assert_exit(target_run(COPY " %s",
                           LOADS("table: facts, into: fact, drop: junk, after: kinds,"
                                 " set: [{column: name, to: SELECT name FROM mart.kinds WHERE id = kind}]",
                                 "table: kinds")),
                0);

    assert_value(TARGET, "1|one|", "SELECT *, to_regclass('mart.unlisted') FROM mart.fact");
}

SystemTest(direct, queues_bad_rows_and_retries_them)
{
    create_table(500);
    sql(TARGET, "ALTER TABLE mart.t ADD CONSTRAINT c CHECK (id %% 200 <> 0)");

    assert_exit(target_run(COPY), 3);
    assert_value(TARGET, "200|{200,NULL}\n400|{400,NULL}",
                 "SELECT RowKey ->> 'id', RowData ->> 'a' FROM longhaul.ReplQueue ORDER BY 1");

    const char *writer = sql_value(TARGET, "SELECT xmin FROM mart.t WHERE id = 1");
    sql(TARGET, "ALTER TABLE mart.t DROP CONSTRAINT c");
    assert_exit(target_run("retry --direct raw=mart"), 0);
    assert_value(TARGET, "0", DIFFERENCE, "raw.t", "raw.t");
    assert_value(TARGET, writer, "SELECT xmin FROM mart.t WHERE id = 1");
}

static Program *start_and_hold(void)
{
    tripwire_set((Trip){.nth = 1, .pattern = BEFORE_AN_INSERT, .action = TRIP_HOLD});
    Program *copy = target_start(COPY " --jobs 1");
    tripwire_wait();
    return copy;
}

SystemTest(direct, brings_its_snapshot_while_the_source_is_written_to)
{
    create_table(300);
    sql(TARGET, "ALTER TABLE mart.t ADD CHECK (id <> 7); DELETE FROM before WHERE id = 7");
    Program *copy = start_and_hold();

    sql(TARGET,
        "UPDATE raw.t SET v = 'changed' WHERE id < 50; DELETE FROM raw.t WHERE id > 250; INSERT INTO raw.t VALUES (0)");
    sql(TARGET, "VACUUM raw.t");
    tripwire_clear();

    assert_exit(copy, 3);
    assert_value(TARGET, "0", DIFFERENCE, "before", "before");
    assert_value(TARGET, "(\"x|0",
                 "SELECT left(RowData ->> 'v', 3), (SELECT count(*) FROM longhaul.Stage) FROM longhaul.ReplQueue");
}

SystemTest(direct, takes_no_new_row_for_an_old_one_in_a_long_span)
{
    sql(TARGET,
        "CREATE SCHEMA raw; CREATE SCHEMA mart; CREATE TABLE raw.t (id int) WITH (fillfactor = 50); CREATE TABLE "
        "mart.t (id int);"
        "INSERT INTO raw.t SELECT generate_series(1, 5000); CREATE TABLE before AS TABLE raw.t");
    Program *copy = start_and_hold();

    sql(TARGET, "UPDATE raw.t SET id = -id WHERE id = 2500");
    tripwire_clear();

    assert_exit(copy, 0);
    assert_value(TARGET, "0", DIFFERENCE, "before", "before");
}

SystemTest(direct, takes_a_new_snapshot_when_a_table_is_rewritten_under_it)
{
    create_table(300);
    Program *copy = start_and_hold();

    sql(TARGET, "TRUNCATE raw.t; INSERT INTO raw.t SELECT -id, v, a FROM before");
    tripwire_clear();

    assert_exit(copy, 0);
    assert_contains(program_err(copy), "was truncated");
    assert_value(TARGET, "0", DIFFERENCE, "raw.t", "raw.t");
}

SystemTest(direct, takes_no_long_span_from_a_file_whose_old_rows_have_moved)
{
    sql(TARGET,
        "CREATE SCHEMA raw; CREATE SCHEMA mart; CREATE TABLE raw.t (id int); CREATE TABLE mart.t (id int);"
        "INSERT INTO raw.t SELECT generate_series(1, 5000); CREATE INDEX backwards ON raw.t (id DESC)");
    Program *copy = start_and_hold();

    sql(TARGET, "CLUSTER raw.t USING backwards");
    tripwire_clear();

    assert_exit(copy, 0);
    assert_contains(program_err(copy), "rewritten");
    assert_value(TARGET, "0", DIFFERENCE, "raw.t", "raw.t");
}

static void kill_halfway(void)
{
    create_table(3000);
    tripwire_set((Trip){.nth = 2, .pattern = BEFORE_AN_INSERT, .action = TRIP_KILL});
    cr_assert_eq(program_wait(target_run(COPY " --jobs 1")), KILLED_BY(SIGKILL));
    cr_assert_gt(sql_number(TARGET, "SELECT count(*) FROM mart.t"), 0);
}

SystemTest(direct, resumes_where_it_was_killed)
{
    kill_halfway();
    const char *writer = sql_value(TARGET, "SELECT xmin FROM mart.t WHERE id = 1");
    sql(TARGET, "UPDATE raw.t SET v = 'changed' WHERE id = 3000");

    assert_exit(target_run(COPY), 0);

    assert_value(TARGET, "0", DIFFERENCE, "raw.t", "raw.t");
    assert_value(TARGET, writer, "SELECT xmin FROM mart.t WHERE id = 1");
}

SystemTest(direct, starts_a_table_over_if_what_it_had_read_has_changed)
{
    kill_halfway();
    sql(TARGET, "UPDATE raw.t SET v = 'changed' WHERE id = 1");

    assert_exit(target_run(COPY), 0);

    assert_value(TARGET, "0", DIFFERENCE, "raw.t", "raw.t");
}

SystemTest(direct, may_read_what_a_remote_copy_loads)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id");
    assert_exit(target_run("copy"), 0);
    assert_exit(target_run("copy --direct public=mart"), 0);
    sql(SOURCE, "UPDATE t SET id = 2");

    assert_exit(target_run("sync"), 0);
    assert_exit(target_run("copy --direct public=mart --refresh"), 0);

    assert_value(TARGET, "2", "TABLE mart.t");
}

SystemTest(direct, refuses_what_it_cannot_do)
{
    create_table(1);
    loads_assert_refused("copy --direct raw", "is not FROM=TO");
    loads_assert_refused("copy --direct nowhere=mart", "no schema \"nowhere\"");
    loads_assert_refused("copy --direct raw=raw --truncate", "raw.t would be both read and loaded");
    loads_assert_refused(COPY " --table u", "no table of schema \"raw\" matches");
    sql(TARGET, "CREATE TABLE mart.e (id int) PARTITION BY LIST (id); CREATE TABLE raw.e PARTITION OF mart.e DEFAULT");
    loads_assert_refused(COPY " --truncate", "raw.e would be both read and loaded");
    sql(TARGET, "DROP TABLE mart.e; ALTER TABLE mart.t DROP v");
    loads_assert_refused(COPY, "has no column \"v\"");
}
