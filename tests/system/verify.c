/* verify names every difference between the two databases, whoever made the copy, and changes nothing. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/traces.h"

static void copy_with_pg_dump(void)
{
    const char *script = test_path("dump.sql");
    assert_exit(program_run("pg_dump -f %s %s", script, database_uri(SOURCE)), 0);
    assert_exit(program_run("psql -qX -v ON_ERROR_STOP=1 -f %s %s", script, database_uri(TARGET)), 0);
}

static char *differences_found(const char *flags)
{
    Program *verify = target_run("verify %s", flags);
    assert_exit(verify, 3);
    assert_contains(program_out(verify), "The target differs from");
    return program_out(verify);
}

SystemTest(verify, finds_a_changed_byte_a_doubled_row_and_swapped_values_that_the_ledger_knows_nothing_of)
{
    sql(SOURCE,
        "CREATE TABLE byte (id int PRIMARY KEY, v bytea); CREATE TABLE swapped (id int PRIMARY KEY, v int);"
        "CREATE TABLE mixed (a int, b text, v text, PRIMARY KEY (a, b)); CREATE TABLE intact AS SELECT 1 AS id;"
        "INSERT INTO byte SELECT g, sha512(g::text::bytea) FROM generate_series(1, 8000) g;"
        "INSERT INTO swapped SELECT g, g FROM generate_series(1, 100) g;"
        "INSERT INTO mixed SELECT g, 'b', '' FROM generate_series(1, 100) g;"
        "CREATE TABLE doubled AS SELECT g %% 10 AS id, 'twin' AS v FROM generate_series(1, 100) g");
    assert_exit(target_run("copy"), 0);
    sql(TARGET,
        "UPDATE byte SET v = set_byte(v, 40, get_byte(v, 40) # 1) WHERE id = 4321;"
        "INSERT INTO doubled VALUES (7, 'twin'); UPDATE swapped SET v = 30 - v WHERE id IN (10, 20);"
        "DELETE FROM mixed WHERE a <= 5; INSERT INTO mixed VALUES (777, 'new', ''); UPDATE mixed SET v = NULL"
        " WHERE a IN (55, 66)");
    const char *before = traces_in_database(TARGET);
    uint64_t bytes_before = link_bytes();

    const char *found = differences_found("");

    assert_matches(found, "byte: 0 missing, 0 extra, 1 changed\n  changed .*4321");
    assert_matches(found, "doubled: 0 missing, 1 extra, 0 changed\n  extra .*7.*twin");
    assert_matches(found, "swapped: 0 missing, 0 extra, 2 changed\n  changed .*10.*\n  changed .*20");
    assert_matches(found,
                   "mixed: 5 missing, 1 extra, 2 changed\n(  missing .*[1-5].*\n){3}  extra .*777.*new.*\n"
                   "  changed .*55.*\n  changed .*66");
    assert_lacks(found, "intact");
    cr_assert_lt(link_bytes() - bytes_before, UINT64_C(8000) * 8, "a hash of every row could have crossed");
    assert_text(traces_in_database(TARGET), before);
    assert_no_lease();
    assert_exit(target_run("verify --table intact"), 0);
}

SystemTest(verify, checks_a_copy_by_pg_dump_as_a_role_that_may_only_read)
{
    sql(SOURCE,
        "CREATE TYPE mood AS ENUM ('good', 'bad'); CREATE TYPE pair AS (m mood, at timestamptz);"
        "CREATE TABLE t (id serial, gone int, moods mood[], p pair, r regclass, f float8, n numeric, j jsonb,"
        " twice int GENERATED ALWAYS AS (id * 2) STORED); ALTER TABLE t DROP gone;"
        "INSERT INTO t (moods, p, r, f, n, j) SELECT '{good,bad}', ('bad', now())::pair, 't', g / 7.0, g * 1.10, '[1]'"
        " FROM generate_series(1, 50) g; CREATE TABLE no_columns (); INSERT INTO no_columns DEFAULT VALUES;"
        "CREATE TABLE h (m mood) PARTITION BY HASH (m);"
        "CREATE TABLE h0 PARTITION OF h FOR VALUES WITH (MODULUS 1, REMAINDER 0); INSERT INTO h VALUES ('good')");
    copy_with_pg_dump();
    role_create(TARGET, "verify_reader", "LOGIN IN ROLE pg_read_all_data");
    sql(TARGET,
        "ALTER DATABASE %s SET default_transaction_read_only = on; ALTER DATABASE %s SET TimeZone = 'Asia/Tokyo';"
        "REVOKE TEMPORARY ON DATABASE %s FROM public",
        database_name(), database_name(), database_name());
    target_use_role("verify_reader");

    Program *verify = target_run("verify");

    assert_exit(verify, 0);
    assert_matches(program_out(verify), "The target is equal to .* with 52 rows");
    sql(TARGET, "UPDATE t SET moods = '{bad,good}' WHERE id = 9; INSERT INTO no_columns DEFAULT VALUES");
    const char *found = differences_found("");
    assert_contains(found, "public.t: 1 missing, 1 extra, 0 changed");
    assert_contains(found, "public.no_columns: 0 missing, 1 extra, 0 changed");
    assert_value(TARGET, "", "SELECT to_regnamespace('longhaul')");
}

SystemTest(verify, names_the_tables_columns_sequences_and_large_objects_that_differ)
{
    sql(SOURCE,
        "CREATE TABLE absent (id int); CREATE TABLE narrow (id int, lost int); CREATE TABLE wide (id int);"
        "CREATE TABLE retyped (id int, amount int); INSERT INTO retyped VALUES (1, 1);"
        "CREATE SEQUENCE ahead; CREATE SEQUENCE uncalled; CREATE SEQUENCE dropped; CREATE SEQUENCE level;"
        "SELECT nextval('ahead'), nextval('uncalled'), lo_from_bytea(g, 'same') FROM generate_series(7001, 7003) g");
    copy_with_pg_dump();
    sql(TARGET,
        "DROP TABLE absent; CREATE TABLE stranger (id int); ALTER TABLE narrow DROP lost;"
        "ALTER TABLE wide ADD gained int; ALTER TABLE retyped ALTER amount TYPE bigint; DROP SEQUENCE dropped;"
        "SELECT nextval('ahead'), setval('uncalled', 3, false);"
        "SELECT lo_unlink(7001), lo_put(7002, 3, 'E'), lo_from_bytea(7004, '')");

    const char *found = differences_found("");

    assert_contains(found, "public.absent: the target has no such table");
    assert_contains(found, "public.stranger: the source has no such table");
    assert_matches(found, "narrow: .*lost");
    assert_matches(found, "wide: .*gained");
    assert_matches(found, "retyped: .*amount.*bigint");
    assert_contains(found, "ahead: the sequence is at 3 at the source, and at 4 at the target");
    assert_contains(found, "uncalled: the sequence is at 3 at the source, and before 3 at the target");
    assert_contains(found, "dropped: the target has no such sequence");
    assert_lacks(found, "level");
    assert_matches(found,
                   "large objects: 1 missing, 1 extra, 1 changed\n +missing +7001\n +extra +7004\n +changed +7002");
}

SystemTest(verify, does_not_call_a_table_equal_whose_rows_a_policy_hides)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side, "CREATE TABLE t AS SELECT generate_series(1, 5) AS id");
    role_create(TARGET, "verify_reader", "LOGIN IN ROLE pg_read_all_data");
    target_use_role("verify_reader");
    sql(TARGET,
        "INSERT INTO t VALUES (6); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id < 6)");

    Program *verify = target_run("verify");

    cr_assert_neq(program_wait(verify), 0);
    assert_matches(program_err(verify), "row.(level )?security");
    assert_lacks(program_out(verify), "is equal");
}
