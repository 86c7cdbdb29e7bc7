/* The target has the tables already, and they are not quite the source's. */
#include "tests/system/harness/harness.h"

SystemTest(existing_tables, are_loaded_by_column_name)
{
    sql(SOURCE, "CREATE TABLE t (a int, b int, \"C c\" text); INSERT INTO t VALUES (1, 2, 'three')");
    sql(TARGET, "CREATE TABLE t (\"C c\" text, dropped int, b int, a int); ALTER TABLE t DROP dropped");

    assert_exit(target_run("copy"), 0);

    assert_value(TARGET, "three|2|1", "TABLE t");
}

SystemTest(existing_tables, fill_their_extra_columns_themselves)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 21 AS id");
    sql(TARGET,
        "CREATE TABLE t (n int GENERATED ALWAYS AS IDENTITY, id int, note text, state text NOT NULL DEFAULT 'new',"
        " twice int GENERATED ALWAYS AS (2 * id) STORED)");

    assert_exit(target_run("copy"), 0);

    assert_value(TARGET, "1|21||new|42", "TABLE t");
}

SystemTest(existing_tables, take_values_into_wider_types)
{
    sql(SOURCE,
        "CREATE TABLE t (a smallint, b int, c numeric(5, 2), d varchar(3), e date, f timestamp(0), g int[], h real);"
        "INSERT INTO t VALUES (-32768, 1078530011, 123.45, 'ab ', '2027-01-02', '2027-01-02 03:04:05', '{1,NULL}', "
        "0.5)");
    sql(TARGET,
        "CREATE TABLE t (a bigint, b float8, c numeric(9, 3), d text, e timestamp, f timestamp, g bigint[], h float8)");

    assert_exit(target_run("copy"), 0);

    assert_value(TARGET, "-32768|1078530011|123.450|ab |2027-01-02 00:00:00|2027-01-02 03:04:05|{1,NULL}|0.5",
                 "TABLE t");
}

/* A copy into t with these columns is refused for the column v, and changes nothing. */
static void assert_refused(const char *source_columns, const char *target_columns)
{
    sql(SOURCE, "DROP TABLE IF EXISTS t; CREATE TABLE t (%s)", source_columns);
    sql(TARGET, "DROP TABLE IF EXISTS t; CREATE TABLE t (%s)", target_columns);

    Program *copy = target_run("copy --truncate");

    cr_assert_eq(program_wait(copy), 2, "(%s) into (%s) was not refused", source_columns, target_columns);
    assert_matches(program_err(copy), "column \"?v\\b");
    assert_value(TARGET, "|", "SELECT to_regnamespace('longhaul'), to_regclass('other')");
}

SystemTest(existing_tables, whose_types_could_change_a_value_are_refused_up_front)
{
    sql(SOURCE,
        "CREATE TABLE other (id int); CREATE TYPE pair AS (a int, b int); CREATE DOMAIN price AS numeric(9, 4)");
    sql(TARGET, "CREATE TYPE pair AS (b int, a int); CREATE DOMAIN price AS numeric(9, 2)");

    assert_refused("v numeric(9, 4)", "v numeric(9, 2)");
    assert_refused("v timestamptz", "v timestamp");
    assert_refused("v timestamp[]", "v timestamp(0)[]");
    assert_refused("v price", "v price");
    assert_refused("v pair", "v pair");
}

SystemTest(existing_tables, whose_columns_cannot_take_the_rows_are_refused_up_front)
{
    assert_refused("id int, v int", "id int");
    assert_refused("id int", "id int, v int NOT NULL");
    assert_refused("id int, v int", "id int, v int GENERATED ALWAYS AS (id) STORED");
}

SystemTest(existing_tables, do_not_cut_trailing_spaces_silently)
{
    const char *rows = "VALUES (1, 'abc'), (2, 'abc  '), (3, 'é  '), (4, E'a\\tb '), (5, 'abcd')";
    sql(SOURCE,
        "CREATE TABLE from_varchar (id int, v varchar(9)); INSERT INTO from_varchar %s;"
        "CREATE TABLE from_text (id int, v text); INSERT INTO from_text %s",
        rows, rows);
    sql(TARGET, "CREATE TABLE from_varchar (id int, v varchar(3)); CREATE TABLE from_text (id int, v varchar(3))");

    assert_exit(target_run("copy"), 3);

    assert_value(TARGET, "1|abc\n3|é  \n1|abc\n3|é  ", "TABLE from_varchar UNION ALL TABLE from_text");
    assert_value(TARGET, "2|22001|2\n4|22001|2\n5|22001|2",
                 "SELECT RowData ->> 'id', SQLState, count(*) FROM longhaul.ReplQueue GROUP BY 1, 2 ORDER BY 1");
}

static void create_partitioned_source(void)
{
    sql(SOURCE,
        "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);"
        "CREATE TABLE t_low PARTITION OF t FOR VALUES FROM (1) TO (51); CREATE TABLE t_high PARTITION OF t DEFAULT;"
        "INSERT INTO t SELECT generate_series(1, 100)");
}

SystemTest(existing_tables, may_be_partitioned_in_another_way)
{
    create_partitioned_source();
    sql(TARGET,
        "CREATE TABLE t (id int) PARTITION BY LIST ((id %% 2)); CREATE TABLE t_even PARTITION OF t FOR VALUES IN (0);"
        "CREATE TABLE t_odd PARTITION OF t FOR VALUES IN (1); INSERT INTO t VALUES (1000)");
    const char *schema = database_schema(TARGET);

    assert_exit(target_run("copy --truncate"), 0);

    assert_value(TARGET, "100|5050|50", "SELECT count(*), sum(id), (SELECT count(*) FROM t_odd) FROM t");
    assert_text(database_schema(TARGET), schema);
}

SystemTest(existing_tables, may_have_partitions_of_the_same_names_with_other_bounds)
{
    create_partitioned_source();
    sql(TARGET,
        "CREATE TABLE t (id int) PARTITION BY RANGE (id);"
        "CREATE TABLE t_low PARTITION OF t FOR VALUES FROM (1) TO (11); CREATE TABLE t_high PARTITION OF t DEFAULT");

    assert_exit(target_run("copy"), 0);

    assert_value(TARGET, "100|5050|10", "SELECT count(*), sum(id), (SELECT count(*) FROM t_low) FROM t");
}

SystemTest(existing_tables, may_be_partitioned_on_one_side_only)
{
    create_partitioned_source();
    sql(SOURCE, "CREATE TABLE u AS TABLE t");
    sql(TARGET,
        "CREATE TABLE t (id int); CREATE TABLE u (id int) PARTITION BY RANGE (id);"
        "CREATE TABLE u_all PARTITION OF u DEFAULT; INSERT INTO u VALUES (1000)");

    assert_exit(target_run("copy --truncate"), 0);

    assert_value(TARGET, "100|5050\n100|5050",
                 "SELECT count(*), sum(id) FROM t UNION ALL SELECT count(*), sum(id) FROM u");
}

SystemTest(existing_tables, have_their_sequences_go_on_after_the_loaded_rows)
{
    const char *tables =
        "CREATE TABLE s (id serial, v int); CREATE TABLE i (id int GENERATED ALWAYS AS IDENTITY, v int)";
    sql(SOURCE, "%s; CREATE TABLE renamed (id serial, v int)", tables);
    sql(TARGET, "%s; CREATE TABLE renamed (id int GENERATED BY DEFAULT AS IDENTITY (SEQUENCE NAME other_name), v int)",
        tables);
    sql(SOURCE,
        "INSERT INTO s (v) SELECT generate_series(1, 5); INSERT INTO i (v) SELECT generate_series(1, 6);"
        "INSERT INTO renamed (v) SELECT generate_series(1, 7)");

    assert_exit(target_run("copy"), 0);

    assert_same_rows();
    assert_value(TARGET, "6", "INSERT INTO s DEFAULT VALUES RETURNING id");
    assert_value(TARGET, "7", "INSERT INTO i DEFAULT VALUES RETURNING id");
    assert_value(TARGET, "8", "INSERT INTO renamed DEFAULT VALUES RETURNING id");
}

SystemTest(existing_tables, keep_the_rows_of_children_that_the_source_does_not_have)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id");
    sql(TARGET, "CREATE TABLE t AS SELECT 2 AS id; CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (3)");

    assert_exit(target_run("copy --truncate"), 0);

    assert_value(TARGET, "1\n3", "SELECT id FROM t ORDER BY id");
}

SystemTest(existing_tables, are_incomplete_while_another_roles_sequence_is_behind)
{
    const char *table = "CREATE SEQUENCE s; CREATE TABLE t (id int DEFAULT nextval('s'));";
    sql(SOURCE, "%s INSERT INTO t SELECT FROM generate_series(1, 5)", table);
    role_create(TARGET, "filler", "LOGIN");
    sql(TARGET,
        "%s ALTER TABLE t OWNER TO filler; GRANT USAGE ON s TO filler; CREATE SCHEMA longhaul AUTHORIZATION filler",
        table);
    target_use_role("filler");

    Program *copy = target_run("copy");
    assert_exit(copy, 3);
    assert_exit(target_run("copy"), 3);

    sql(TARGET, "%s", text_capture(program_err(copy), "have its owner run: (.*)"));
    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "6", "SELECT nextval('s')");
}
