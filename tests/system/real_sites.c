/* Sites as they are in production: roles without special powers, a standby as the source, and old encodings. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/standby.h"
#include "tests/system/harness/traces.h"

/* The source's objects that the test creates as site_owner have the same owner at the target. */
static void use_plain_roles(const char *reader, const char *reader_options)
{
    for (Side side = SOURCE; side <= TARGET; side++) {
        role_create(side, "site_owner", "LOGIN");
        database_create(side, "OWNER site_owner");
    }
    role_create(SOURCE, reader, text("LOGIN %s", reader_options));
    serve_start(text("--db %s", database_uri_as(SOURCE, reader)));
    target_use_role("site_owner");
    sql(SOURCE,
        "SET ROLE site_owner; CREATE SCHEMA shop; CREATE EXTENSION citext;"
        "CREATE TABLE shop.customer (id serial PRIMARY KEY, email citext UNIQUE);"
        "CREATE TABLE shop.sale (id int GENERATED ALWAYS AS IDENTITY, customer int REFERENCES shop.customer)"
        " PARTITION BY RANGE (id); CREATE TABLE shop.any_sale PARTITION OF shop.sale DEFAULT;"
        "INSERT INTO shop.customer (email) VALUES ('A@example.org'); INSERT INTO shop.sale (customer) VALUES (1);"
        "CREATE MATERIALIZED VIEW shop.total AS SELECT count(*) FROM shop.sale;"
        "CREATE TRIGGER quiet BEFORE UPDATE ON shop.customer"
        " FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()");
}

SystemTest(plain_roles, pg_read_all_data_and_a_databases_owner_make_a_whole_copy_and_refresh_it)
{
    use_plain_roles("site_reader", "IN ROLE pg_read_all_data");
    sql(SOURCE, "SET ROLE site_owner; SELECT lo_from_bytea(0, 'a large object')");

    assert_exit(target_run("copy"), 0);
    assert_same();

    sql(SOURCE, "INSERT INTO shop.sale (customer) VALUES (1); REFRESH MATERIALIZED VIEW shop.total");
    assert_exit(target_run("copy --refresh"), 0);
    assert_same();
}

SystemTest(plain_roles, select_grants_are_enough_and_no_owner_leaves_them_behind)
{
    use_plain_roles("site_grantee", "");
    sql(SOURCE,
        "GRANT USAGE ON SCHEMA shop TO site_grantee; GRANT SELECT ON ALL TABLES IN SCHEMA shop TO site_grantee;"
        "GRANT SELECT ON ALL SEQUENCES IN SCHEMA shop TO site_grantee");

    Program *copy = target_run("copy");
    assert_exit(copy, 2);
    assert_matches(program_err(copy), "(?s)role site_grantee does not exist.*--no-owner");

    assert_exit(target_run("copy --no-owner"), 0);
    assert_same_rows();
    assert_value(TARGET, "2", "SELECT nextval('shop.customer_id_seq')");
}

SystemTest(plain_roles, what_only_a_superuser_can_create_is_refused_or_else_skipped_and_listed)
{
    static const char *const PRIVILEGED[] = {"pageinspect",  "on_ddl",        "everything",   "elsewhere",
                                             "internal_abs", "leaks_nothing", "int_ops_again"};
    use_plain_roles("site_reader", "IN ROLE pg_read_all_data");
    sql(SOURCE,
        "CREATE EXTENSION pageinspect; CREATE PUBLICATION everything FOR ALL TABLES;"
        "CREATE FOREIGN DATA WRAPPER elsewhere; CREATE SERVER bank FOREIGN DATA WRAPPER elsewhere;"
        "CREATE FUNCTION internal_abs(int) RETURNS int LANGUAGE internal AS 'int4abs';"
        "CREATE FUNCTION leaks_nothing() RETURNS int LEAKPROOF LANGUAGE sql AS 'SELECT 1';"
        "CREATE OPERATOR FAMILY int_ops_again USING btree;"
        "SET ROLE site_owner; CREATE VIEW raw_page AS SELECT get_raw_page('shop.customer', 0);"
        "CREATE FUNCTION note_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';"
        "RESET ROLE; CREATE EVENT TRIGGER on_ddl ON ddl_command_end EXECUTE FUNCTION note_ddl()");
    const char *before = traces_in_database(TARGET);

    Program *refused = target_run("copy");
    assert_exit(refused, 2);
    assert_contains(program_err(refused), "--skip-privileged");
    assert_text(traces_in_database(TARGET), before);

    Program *copy = target_run("copy --skip-privileged");
    assert_exit(copy, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(PRIVILEGED); i++) {
        assert_contains(program_err(refused), PRIVILEGED[i]);
        assert_matches(program_err(copy), text("%s.* is skipped, since only a superuser", PRIVILEGED[i]));
    }
    assert_matches(program_err(copy), "raw_page.* is skipped, since it needs .*pageinspect");
    assert_matches(program_err(copy), "bank is skipped, since it needs .*elsewhere");
    assert_same_rows();
}

SystemTest(plain_roles, a_table_is_not_skipped_for_the_extension_that_it_needs)
{
    use_plain_roles("site_reader", "IN ROLE pg_read_all_data");
    sql(SOURCE,
        "CREATE EXTENSION earthdistance CASCADE; SET ROLE site_owner;"
        "CREATE TABLE place AS SELECT ll_to_earth(0, 0) AS spot");

    Program *copy = target_run("copy --skip-privileged");
    assert_exit(copy, 2);
    assert_matches(program_err(copy), "table public.place needs .*earthdistance");

    sql(TARGET, "CREATE EXTENSION earthdistance CASCADE");
    assert_exit(target_run("copy"), 0);
    assert_same_rows();
}

SystemTest(standby, serves_the_ranges_of_a_table_side_by_side)
{
    cluster_use_private(SOURCE, "");
    sql(SOURCE,
        "CREATE TABLE t (id serial PRIMARY KEY, v text) WITH (fillfactor = 10);"
        "INSERT INTO t (v) SELECT md5(g::text) FROM generate_series(1, 40000) g");
    serve_start(text("--db %s", standby_start("-c hot_standby_feedback=on -c log_statement=all")));

    Program *copy = target_run("copy --jobs 2");
    assert_exit(copy, 0);
    assert_lacks(program_err(copy), "warning");
    assert_value(TARGET, "2", "SELECT count(*) FROM longhaul.RunRange WHERE RowsLoaded > 0");
    cr_assert(text_count(standby_log(), "COPY \\(SELECT ctid.*\"t\"") == 2, "%s", standby_log());
    assert_same_rows();
    cr_assert(sql_number(TARGET, "SELECT nextval('t_id_seq') > max(id) FROM t GROUP BY ()"));
}

SystemTest(standby, without_feedback_is_warned_of_and_its_unlogged_tables_are_refused)
{
    cluster_use_private(SOURCE, "");
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id; CREATE UNLOGGED TABLE scratch (id serial)");
    serve_start(text("--db %s", standby_start("")));

    Program *check = target_run("check");
    assert_exit(check, 2);
    assert_matches(program_err(check), "warning: .*hot_standby_feedback off.*SET hot_standby_feedback = on");
    assert_matches(program_err(check), "scratch\\W* is unlogged.*\nhint: .*--exclude");

    assert_exit(target_run("copy --exclude scratch"), 0);
    assert_value(TARGET, "1", "TABLE t");
}

SystemTest(standby, loses_its_lease_to_a_recovery_conflict_and_the_copy_goes_on)
{
    cluster_use_private(SOURCE, "");
    sql(SOURCE,
        "CREATE TABLE t AS SELECT md5(g::text) AS v FROM generate_series(1, 20000) g;"
        "CREATE TABLE busy AS SELECT generate_series(1, 100) AS id");
    serve_start(text("--db %s", standby_start("-c max_standby_streaming_delay=0")));
    link_pause_after(100000);
    Program *copy = target_start("copy");
    link_wait_paused();

    sql(SOURCE, "UPDATE busy SET id = -id");
    sql(SOURCE, "VACUUM busy");
    standby_catch_up();
    assert_contains(standby_log(), "conflict with recovery");
    link_resume();

    assert_exit(copy, 0);
    cr_assert(text_count(program_err(serve_program()), "lease .* taken") == 2);
    assert_same();
}

SystemTest(encodings, latin1_names_and_values_arrive_as_utf8)
{
    database_create(SOURCE, "ENCODING 'LATIN1' LOCALE 'C'");
    sql(SOURCE,
        "CREATE TYPE goût AS ENUM ('salé'); CREATE TABLE café (clé text PRIMARY KEY DEFAULT 'é', g goût, a text[], j "
        "jsonb);"
        "INSERT INTO café SELECT chr(g), 'salé', ARRAY[chr(g)], to_jsonb(chr(g)) FROM generate_series(1, 255) g;"
        "CREATE TABLE thé AS SELECT clé FROM café; CREATE TABLE écarté (); COMMENT ON TABLE café IS 'très bon'");

    assert_exit(target_run("copy --exclude écarté"), 0);
    sql(SOURCE, "DROP TABLE écarté");
    sql(TARGET, "DROP SCHEMA longhaul CASCADE");
    assert_text(traces_in_database(TARGET), traces_in_database(SOURCE));
    assert_value(TARGET, "\\xc3bf", "SELECT convert_to(max(clé), 'UTF8') FROM thé");
}

SystemTest(encodings, sql_ascii_rows_that_are_no_utf8_are_queued_and_arrive_once_mended)
{
    database_create(SOURCE, "ENCODING 'SQL_ASCII' LOCALE 'C'");
    sql(SOURCE,
        "CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE keyed (k text PRIMARY KEY, r regclass);"
        "INSERT INTO t VALUES (1, 'plain'), (2, 'café'), (3, convert_from('\\x636166e9', 'SQL_ASCII'));"
        "INSERT INTO keyed SELECT v, 't' FROM t");

    Program *copy = target_run("copy");
    assert_exit(copy, 3);
    assert_contains(program_err(copy), "encoding is SQL_ASCII");
    assert_value(TARGET, "plain\ncafé", "SELECT v FROM t ORDER BY id");
    assert_value(TARGET, "café\nplain", "SELECT k FROM keyed ORDER BY k");
    assert_value(TARGET, "22021|t\n22021|t", "SELECT SQLState, RowData::text ~* 'caf.*e9' FROM longhaul.ReplQueue");
    cr_assert(g_utf8_validate(traces_of_program(target_run("queue --json")), -1, NULL));

    sql(SOURCE, "UPDATE t SET v = 'thé' WHERE id = 3; UPDATE keyed SET k = 'thé' WHERE k NOT IN ('plain', 'café')");
    assert_exit(target_run("retry"), 0);
    assert_value(TARGET, "café\nplain\nthé", "SELECT v FROM t JOIN keyed ON k = v ORDER BY v");
}

SystemTest(encodings, an_sql_ascii_definition_that_is_no_utf8_is_refused_before_any_change)
{
    database_create(SOURCE, "ENCODING 'SQL_ASCII' LOCALE 'C'");
    sql(SOURCE,
        "DO $$ BEGIN EXECUTE format('CREATE TABLE t (v text DEFAULT %%L)', convert_from('\\xe9', 'SQL_ASCII')); END "
        "$$");

    Program *copy = target_run("copy");
    assert_exit(copy, 2);
    assert_matches(program_err(copy), "(?s)TABLE t .*cannot be stored in UTF8.*ENCODING 'SQL_ASCII'");
    assert_value(TARGET, "|", "SELECT to_regclass('t'), to_regnamespace('longhaul')");
}

SystemTest(encodings, a_character_that_utf8_lacks_gives_up_its_table_alone_and_is_named)
{
    database_create(SOURCE, "ENCODING 'WIN1252' LOCALE 'C'");
    sql(SOURCE,
        "CREATE TABLE broken AS SELECT convert_from('\\x81', 'WIN1252') AS v;"
        "CREATE TABLE sound AS SELECT convert_from('\\x80', 'WIN1252') AS v");

    Program *copy = target_run("copy");
    assert_exit(copy, 1);
    assert_contains(program_err(copy), "public.broken: given up");
    assert_contains(table_log("public.broken"), "0x81 in encoding \"WIN1252\" has no equivalent");
    assert_value(TARGET, "€", "TABLE sound");
}
