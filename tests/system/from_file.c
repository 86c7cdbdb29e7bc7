/* longhaul-target with --from-file. */
#include <stdio.h>

#include "tests/system/harness/harness.h"
#include "tests/system/harness/standby.h"
#include "tests/system/harness/traces.h"

/* Its pages are mostly empty, so that it is cut into two ranges. */
static void create_large_table(void)
{
    sql(SOURCE,
        "CREATE TABLE t (id serial PRIMARY KEY, v text) WITH (fillfactor = 10);"
        "INSERT INTO t (v) SELECT md5(g::text) FROM generate_series(1, 40000) g");
}

SystemTest(from_file, seeds_a_site_that_the_source_agent_then_verifies_and_syncs)
{
    sql_file(SOURCE, "shop.sql");
    extract("");
    assert_exit(from_file_run("check"), 0);
    assert_exit(from_file_run("copy"), 0);
    assert_same();
    assert_exit(target_run("verify"), 0);

    sql(SOURCE, "UPDATE customer SET name = 'Cy' WHERE id = 2; UPDATE sales.orders SET note = 'x' WHERE id = 1");
    Program *sync = target_run("sync");
    assert_exit(sync, 0);
    assert_contains(program_out(sync), "Repaired public.customer: 1 removed, 1 added.");
    assert_same();
}

SystemTest(from_file, verifies_and_syncs_with_a_later_file)
{
    sql_file(SOURCE, "shop.sql");
    create_large_table();
    assert_exit(target_run("copy"), 0);
    sql(SOURCE,
        "UPDATE t SET v = 'new' WHERE id %% 10000 = 0; DELETE FROM sales.orders WHERE id = 3;"
        "SELECT lo_put(1001, 0, 'one'), lo_from_bytea(1002, 'another')");
    extract("");

    Program *copy = from_file_run("copy");
    assert_exit(copy, 2);
    assert_contains(program_err(copy), "is not this set file's");
    Program *verify = from_file_run("verify");
    assert_exit(verify, 3);
    assert_contains(program_out(verify), "large objects: 1 missing, 0 extra, 1 changed");
    Program *sync = from_file_run("sync");
    assert_exit(sync, 0);
    assert_contains(program_out(sync), "Repaired public.t: 4 removed, 4 added.");
    assert_same();
    assert_exit(from_file_run("verify"), 0);
    assert_exit(from_file_run("copy"), 0);
}

SystemTest(from_file, made_on_a_standby_loads_in_other_ranges_than_it_was_written_in)
{
    cluster_use_private(SOURCE, "");
    create_large_table();
    extract(text("--jobs 1 --db %s", standby_start("-c hot_standby_feedback=on")));
    assert_exit(from_file_run("copy --jobs 2"), 0);
    assert_value(TARGET, "2", "SELECT count(*) FROM longhaul.RunRange WHERE RowsLoaded > 0");
    assert_same_rows();
    assert_exit(target_run("sync"), 0);
}

/* Kills a copy after the first of t's checkpoints. */
static void copy_in_part(void)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT generate_series(1, 250000) AS id");
    extract("");
    tripwire_set((Trip){.nth = 2, .pattern = "COPY .*\"t\".* FROM STDIN", .action = TRIP_KILL});
    assert_exit(from_file_run("copy --jobs 1"), KILLED_BY(SIGKILL));
    tripwire_clear();
    cr_assert(sql_number(TARGET, "SELECT count(*) BETWEEN 1 AND 249999 FROM t"));
}

SystemTest(from_file, resumes_in_the_middle_of_a_chunk_also_after_the_file_has_moved)
{
    copy_in_part();
    char *writer = sql_value(TARGET, "SELECT xmin FROM t WHERE id = 1");
    cr_assert(rename(set_file(), test_path("moved")) == 0);
    Program *copy = target_run("copy --from-file %s", test_path("moved"));
    assert_exit(copy, 0);
    assert_contains(program_err(copy), "from its snapshot");
    assert_value(TARGET, writer, "SELECT xmin FROM t WHERE id = 1");
    assert_same();
}

SystemTest(from_file, resumes_from_a_later_file_without_trusting_its_rowids)
{
    copy_in_part();
    sql(SOURCE, "UPDATE t SET id = -id WHERE id %% 50000 = 1");
    extract("");
    Program *copy = from_file_run("copy");
    assert_exit(copy, 0);
    assert_contains(program_err(copy), "from a new snapshot");
    assert_same();
}

static void assert_refused(const char *bytes, size_t size, const char *reason)
{
    cr_assert(g_file_set_contents(test_path("bad"), bytes, (gssize)size, NULL));
    Program *copy = target_run("copy --truncate --from-file %s", test_path("bad"));
    assert_exit(copy, 2);
    assert_contains(program_err(copy), reason);
}

SystemTest(from_file, that_is_cut_or_damaged_is_refused_before_anything_changes)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT md5(g::text) FROM generate_series(1, 5000) g");
    sql(TARGET, "CREATE TABLE t AS SELECT 'mine' AS md5");
    char *before = traces_in_database(TARGET), *bytes;
    size_t size;
    extract("");
    cr_assert(g_file_get_contents(set_file(), &bytes, &size, NULL));

    assert_refused(bytes, size - 1, "is cut short");
    assert_refused(bytes, 0, "is cut short");
    assert_refused("SELECT 1;", 9, "is no set file");
    bytes[size / 2] ^= 1;
    assert_refused(bytes, size, "do not match their checksum");
    assert_exit(program_run("longhaul-target inspect %s", test_path("bad")), 2);
    bytes[8] = 2;
    assert_refused(bytes, size, "has format 2, and this program reads format 1");
    assert_text(traces_in_database(TARGET), before);
}

/* The source agent's own choice of steps must be the same, or sync would say that the schema has changed. */
static void assert_chooses_as_the_agent(const char *flags)
{
    database_reset(TARGET);
    assert_exit(from_file_run(text("copy %s", flags)), 0);
    assert_exit(target_run("sync"), 0);
    assert_exit(target_run("verify"), 0);
}

SystemTest(from_file, chooses_tables_and_leaves_owners_out_as_the_source_agent_does)
{
    role_create(SOURCE, "set_owner", "");
    for (Side side = SOURCE; side <= TARGET; side++) {
        role_create(side, "lobj_owner", "");
        role_create(side, "regtypes_keeper", "");
    }
    sql_file(SOURCE, "shop.sql");
    sql_file(SOURCE, "cases/circular-views-and-rules.sql");
    sql(SOURCE, "ALTER TABLE customer OWNER TO set_owner");
    extract("");
    assert_exit(from_file_run("copy"), 2);
    assert_exit(from_file_run("copy --table absent"), 2);

    assert_chooses_as_the_agent("--table sales.orders --table visit --exclude visit_old --table keeps_view_rows");
    assert_value(TARGET, "|2020|0",
                 "SELECT to_regclass('customer'), year, (SELECT count(*) FROM pg_largeobject_metadata) FROM visit");
    assert_chooses_as_the_agent("--no-owner --exclude sales.orders --exclude pong");
    assert_value(TARGET, "|postgres",
                 "SELECT to_regclass('sales.buyers'), relowner::regrole FROM pg_class WHERE relname = 'customer'");
}

SystemTest(from_file, gives_the_text_that_the_source_would_where_the_targets_types_differ)
{
    static const char COLUMNS[] = "id bigint, n text, f text, d text, i text, b text, a text, j text, m text, t text";
    sql(SOURCE,
        "CREATE TYPE mood AS ENUM ('a\tb');"
        "CREATE TABLE t (id int, n numeric, f float8, d timestamptz, i interval, b bytea, a text[], j jsonb, m mood, t "
        "text);"
        "INSERT INTO t SELECT g, g / 7.0, 1.0 / g, '2027-01-02 03:04:05.6+07', g * interval '1 day 1 s', '\\x005c',"
        " ARRAY[E'x\\n', NULL], '{\"k\": \"\\\\\"}', 'a\tb', E'\\b\\f\\r\\013\\\\N é' FROM generate_series(1, 1500) g;"
        "INSERT INTO t (t) VALUES (''), (NULL)");
    sql(TARGET, "CREATE TABLE t (%s)", COLUMNS);
    extract("");
    assert_lacks(traces_in_manifest(), "as_text");
    assert_exit(from_file_run("copy"), 0);
    assert_value(TARGET, "2027-01-01 20:04:05.6+00|2 days 00:00:02|0.5", "SELECT d, i, f FROM t WHERE id = 2");
    Program *sync = target_run("sync");
    assert_exit(sync, 0);
    assert_lacks(program_out(sync), "Repaired");
}

SystemTest(from_file, gives_generated_columns_only_to_a_target_that_does_not_compute_them)
{
    sql(SOURCE,
        "CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN 2 * $1;"
        "CREATE TABLE computed (id int PRIMARY KEY, double int GENERATED ALWAYS AS (twice(id)) STORED, v text);"
        "CREATE TABLE plain (LIKE computed INCLUDING GENERATED);"
        "INSERT INTO computed (id) VALUES (4); INSERT INTO plain (id, v) VALUES (5, 'x')");
    sql(TARGET, "CREATE TABLE plain (id int, double int, v text)");
    extract("");
    assert_exit(from_file_run("copy"), 0);
    assert_value(TARGET, "4|8|\n5|10|x", "TABLE computed UNION ALL TABLE plain");
}

/* Dropping the column of citext leaves a table that the source agent would send as binary. */
SystemTest(from_file, serves_a_load_configuration_that_drops_and_transforms_columns)
{
    sql_file(SOURCE, "shop.sql");
    sql(TARGET, "CREATE TABLE people (id int); CREATE TABLE sold (id int, amount int); CREATE TABLE years (year int)");
    char *loads =
        test_file("loads.yaml",
                  "name: warehouse\nloads:\n  - {table: customer, into: public.people, drop: [name]}\n"
                  "  - table: sales.orders\n    into: public.sold\n    drop: [customer, note, ticket, state, touched]\n"
                  "    set: [{column: amount, to: amount * 2}]\n  - {table: visit, into: public.years}\n");
    extract("");
    assert_exit(from_file_run(text("copy --load-config %s", loads)), 0);
    assert_value(TARGET, "3|1110|4019",
                 "SELECT (SELECT sum(id) FROM people), (SELECT sum(amount) FROM sold), sum(year) FROM years");

    sql(SOURCE, "INSERT INTO customer VALUES (3, 'Cy')");
    extract("");
    assert_exit(from_file_run(text("sync --load-config %s", loads)), 0);
    assert_value(TARGET, "3", "SELECT count(*) FROM people");
}

SystemTest(from_file, queues_rejected_rows_for_retry)
{
    sql(SOURCE, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 3000)");
    sql(TARGET, "CREATE TABLE t (id int PRIMARY KEY CONSTRAINT odd CHECK (id %% 1000 <> 7))");
    extract("");
    assert_exit(from_file_run("copy"), 3);
    sql(TARGET, "ALTER TABLE t DROP CONSTRAINT odd");
    assert_exit(from_file_run("retry"), 0);
    assert_value(TARGET, "3", "SELECT count(*) FROM longhaul.ReplQueue WHERE Applied");
    assert_same_rows();
}

/* Never make that file anew. It stands for those that people have kept. */
SystemTest(from_file, of_format_1_still_loads)
{
    sql_file(SOURCE, "samples/format-1.sql");
    assert_exit(target_run("copy --from-file " PROJECT_DIR "/tests/system/samples/format-1.lhset"), 0);
    assert_same();
}
