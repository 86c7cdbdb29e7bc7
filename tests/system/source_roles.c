/* The source agent needs only to read. */
#include "tests/system/harness/harness.h"

static void create_shop(void)
{
    sql(SOURCE,
        "CREATE SCHEMA shop; CREATE TABLE shop.item (id serial PRIMARY KEY, name text);"
        "INSERT INTO shop.item (name) VALUES ('a'), ('b'); CREATE VIEW shop.names AS SELECT name FROM shop.item;"
        "CREATE MATERIALIZED VIEW shop.total AS SELECT count(*) FROM shop.item;"
        "SELECT lo_from_bytea(1001, decode(repeat('00ff', 5000), 'hex')), lo_create(1002),"
        " lo_put(1002, 2000000, 'after a hole')");
}

static void serve_as(const char *role, const char *options)
{
    role_create(SOURCE, role, text("LOGIN %s", options));
    role_create(TARGET, role, "");
    serve_start(text("--db %s", database_uri_as(SOURCE, role)));
}

SystemTest(source_roles, select_grants_are_enough_and_the_refusal_lists_them)
{
    create_shop();
    sql(SOURCE, "GRANT SELECT ON LARGE OBJECT 1002 TO PUBLIC");
    serve_as("granted_reader", "");

    Program *refused = target_run("copy");
    assert_exit(refused, 2);
    assert_value(TARGET, "", "SELECT nspname FROM pg_namespace WHERE nspname IN ('shop', 'longhaul')");
    for (char **line = g_strsplit(program_err(refused), "\n", -1); *line; line++) {
        if (text_count(*line, "^ *GRANT ") > 0)
            sql(SOURCE, "%s", *line);
    }
    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(source_roles, pg_read_all_data_is_enough)
{
    create_shop();
    serve_as("reader_of_all", "IN ROLE pg_read_all_data");

    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(source_roles, row_security_that_would_hide_rows_is_an_error)
{
    sql(SOURCE,
        "CREATE TABLE note AS SELECT generate_series(1, 10) AS id;"
        "CREATE POLICY few ON note USING (id < 3); ALTER TABLE note ENABLE ROW LEVEL SECURITY");
    serve_as("reader_under_policy", "IN ROLE pg_read_all_data");

    Program *copy = target_run("copy");
    assert_exit(copy, 2);
    assert_matches(program_err(copy), "row-level security hides rows of .*note");
    sql(SOURCE, "%s", text_capture(program_err(copy), "(ALTER ROLE .*;)"));
    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(source_roles, an_excluded_table_need_not_be_readable)
{
    serve_as("reader_of_one", "");
    sql(SOURCE,
        "CREATE TABLE secret (id serial PRIMARY KEY); CREATE TABLE open (id int REFERENCES secret);"
        "CREATE SCHEMA vault; CREATE TABLE vault.keys (id int GENERATED ALWAYS AS IDENTITY);"
        "INSERT INTO open VALUES (NULL); GRANT SELECT ON open TO reader_of_one");

    assert_exit(target_run("copy --exclude secret --exclude 'vault.*'"), 0);
    assert_value(TARGET, "1||", "SELECT count(*), to_regclass('secret'), to_regclass('vault.keys') FROM open");
}
