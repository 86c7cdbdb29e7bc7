/* What a copy brings besides rows, and what it leaves behind. Databases that need no more than SQL are in cases/. */
#include "tests/system/harness/harness.h"

static void create_owned_objects(const char *role)
{
    role_create(SOURCE, role, "");
    sql(SOURCE,
        "CREATE SCHEMA app AUTHORIZATION %s; SET ROLE %s; CREATE TABLE app.t (id serial PRIMARY KEY);"
        "INSERT INTO app.t DEFAULT VALUES; CREATE MATERIALIZED VIEW app.m AS TABLE app.t;"
        "GRANT SELECT ON app.t TO PUBLIC; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;"
        "SELECT lo_from_bytea(1001, 'x'); GRANT SELECT ON LARGE OBJECT 1001 TO PUBLIC",
        role, role);
}

SystemTest(schema, leaves_owners_and_grants_behind_with_no_owner)
{
    create_owned_objects("source_only_owner");
    role_create(TARGET, "plain_loader", "LOGIN");
    sql(TARGET, "GRANT CREATE ON DATABASE %s TO plain_loader", database_name());
    target_use_role("plain_loader");

    assert_exit(target_run("copy --no-owner"), 0);
    assert_same_rows();
    assert_value(TARGET, "plain_loader|",
                 "SELECT relowner::regrole, relacl::text FROM pg_class WHERE relnamespace = 'app'::regnamespace"
                 " UNION SELECT lomowner::regrole, lomacl::text FROM pg_largeobject_metadata");
    assert_value(TARGET, "0", "SELECT count(*) FROM pg_default_acl");
}

SystemTest(schema, keeps_owners_and_grants_when_the_owner_itself_copies)
{
    create_owned_objects("owner_at_both_sites");
    role_create(TARGET, "owner_at_both_sites", "LOGIN");
    sql(TARGET, "ALTER DATABASE %s OWNER TO owner_at_both_sites", database_name());
    target_use_role("owner_at_both_sites");

    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(schema, leaves_subscriptions_and_the_sources_own_ledger_behind)
{
    sql(SOURCE,
        "CREATE TABLE t AS SELECT 1 AS id; CREATE SCHEMA longhaul; CREATE TABLE longhaul.earlier (id serial);"
        "CREATE TABLE longhaul.ReplControl AS SELECT 'of an earlier copy' AS CodeID;"
        "CREATE SUBSCRIPTION upstream CONNECTION 'host=127.0.0.1 password=hidden' PUBLICATION p"
        " WITH (connect = false, slot_name = NONE)");

    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, text("%s.public.t|", database_name()),
                 "SELECT CodeID, to_regclass('longhaul.earlier') FROM longhaul.ReplControl");
    sql(SOURCE, "DROP SUBSCRIPTION upstream");
    assert_same();
}

SystemTest(schema, analyzes_tables_partitioned_tables_expressions_and_materialized_views)
{
    sql(SOURCE,
        "CREATE TABLE whole (id int) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF whole DEFAULT;"
        "INSERT INTO whole SELECT generate_series(1, 100); CREATE TABLE plain AS SELECT id, id AS twin FROM whole;"
        "CREATE FUNCTION half(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1 / 2;"
        "CREATE INDEX halves ON plain (half(id)); CREATE STATISTICS twins ON id, twin FROM plain;"
        "CREATE MATERIALIZED VIEW stored AS TABLE whole");

    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "halves\npart\nplain\nstored\nwhole",
                 "SELECT DISTINCT tablename FROM pg_stats WHERE schemaname = 'public' ORDER BY 1");
    assert_value(TARGET, "twins", "SELECT statistics_name FROM pg_stats_ext");
}

SystemTest(schema, keeps_tablespaces)
{
    const char *create = "CREATE TABLESPACE \"Cold Storage\" LOCATION ''";
    for (Side side = SOURCE; side <= TARGET; side++)
        cluster_use_private(side, "allow_in_place_tablespaces = on");
    sql(SOURCE, "%s", create);
    sql(SOURCE,
        "CREATE TABLE warm (id int PRIMARY KEY USING INDEX TABLESPACE \"Cold Storage\", n int UNIQUE);"
        "SET default_tablespace = 'Cold Storage'; CREATE INDEX ON warm (id, n); CREATE TABLE cold AS SELECT 1 AS id;"
        "CREATE MATERIALIZED VIEW frozen AS TABLE cold; CREATE TABLE split (id int PRIMARY KEY) PARTITION BY LIST (id);"
        "RESET default_tablespace; CREATE TABLE rest PARTITION OF split DEFAULT TABLESPACE pg_default;"
        "CREATE INDEX ON cold (id)");
    Program *refused = target_run("copy");
    assert_exit(refused, 2);
    assert_contains(program_err(refused), "CREATE TABLESPACE \"Cold Storage\"");

    sql(TARGET, "%s", create);
    assert_exit(target_run("copy"), 0);
    const char *stored = "SELECT relname FROM pg_class WHERE reltablespace > 16000 AND relname !~ '^pg_' ORDER BY 1";
    assert_value(TARGET, sql_value(SOURCE, "%s", stored), "%s", stored);
}

/* No packaged extension has a configuration table, so both sides do by hand what its script would. */
SystemTest(schema, brings_the_configuration_rows_of_an_extension)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side,
            "CREATE EXTENSION citext; CREATE TABLE setting (id serial PRIMARY KEY, built_in boolean);"
            "CREATE TABLE internal AS SELECT %d AS side; INSERT INTO setting VALUES (-1 - %d, true);"
            "ALTER EXTENSION citext ADD TABLE setting; ALTER EXTENSION citext ADD SEQUENCE setting_id_seq;"
            "ALTER EXTENSION citext ADD TABLE internal;"
            "UPDATE pg_extension SET extconfig = ARRAY['setting'::regclass, 'setting_id_seq'],"
            " extcondition = '{WHERE NOT built_in,\"\"}' WHERE extname = 'citext'",
            side, side);
    sql(SOURCE, "INSERT INTO setting (built_in) VALUES (false), (false)");

    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "-2\n1\n2", "SELECT id FROM setting ORDER BY 1");
    assert_value(TARGET, "1|3", "SELECT side, nextval('setting_id_seq') FROM internal");
}

static void copy_accents(const char *source_encoding, const char *target_encoding)
{
    database_create(SOURCE, text("ENCODING %s LOCALE 'C'", source_encoding));
    database_create(TARGET, text("ENCODING %s LOCALE 'C'", target_encoding));
    sql(SOURCE,
        "CREATE TYPE \"goût\" AS ENUM ('sucré'); CREATE TABLE \"crème\" (\"é\" text DEFAULT 'ÿ', g \"goût\", j jsonb);"
        "INSERT INTO \"crème\" VALUES ('brûlée', 'sucré', '{\"à\": 1}'); COMMENT ON TABLE \"crème\" IS 'déjà';"
        "CREATE TABLE as_text AS SELECT ARRAY[g] AS gs, '\"crème\"'::regclass FROM \"crème\"");
    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "brûlée|sucré|{\"à\": 1}|{sucré}|\"crème\"", "SELECT * FROM \"crème\", as_text");
    assert_value(TARGET, "déjà", "SELECT obj_description('\"crème\"'::regclass)");
    assert_value(TARGET, "ÿ", "INSERT INTO \"crème\" DEFAULT VALUES RETURNING \"é\"");
}

SystemTest(schema, converts_latin1_to_utf8)
{
    copy_accents("LATIN1", "UTF8");
}

SystemTest(schema, converts_utf8_to_latin1)
{
    copy_accents("UTF8", "LATIN1");
}

SystemTest(schema, passes_the_bytes_of_sql_ascii_as_they_are)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        database_create(side, "ENCODING SQL_ASCII LOCALE 'C'");
    sql(SOURCE,
        "DO $$ BEGIN EXECUTE format('CREATE TABLE %%1$I (%%1$I text PRIMARY KEY DEFAULT %%1$L);"
        " INSERT INTO %%1$I DEFAULT VALUES; CREATE VIEW shown (name) AS TABLE %%1$I', E'caf\\351'); END $$");

    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "\\x636166e9", "SELECT convert_to(name, 'SQL_ASCII') FROM shown");
    assert_text(database_schema(TARGET), database_schema(SOURCE));
}

SystemTest(schema, takes_sql_ascii_that_holds_utf8_into_utf8)
{
    copy_accents("SQL_ASCII", "UTF8");
}

SystemTest(schema, keeps_a_large_object_of_gigabytes_sparse)
{
    sql(SOURCE, "SELECT lo_create(1001), lo_put(1001, 5000000000, 'end')");

    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "\\x00656e64|t", "SELECT lo_get(1001, 4999999999, 9), count(*) < 9 FROM pg_largeobject");
}

SystemTest(schema, is_not_swayed_by_the_settings_of_either_database)
{
    const char *const settings[] = {
        "enable_tidscan = off",
        "default_transaction_isolation = serializable",
        "constraint_exclusion = on",
        "default_transaction_deferrable = on",
        "parallel_setup_cost = 0",
        "session_replication_role = replica",
        "array_nulls = off",
        "default_transaction_read_only = on",
        "xmloption = document",
        "min_parallel_table_scan_size = 0",
        "transform_null_equals = on",
        "plan_cache_mode = force_generic_plan",
        "client_min_messages = debug1",
        "timezone_abbreviations = 'Australia'",
        "IntervalStyle = sql_standard",
        "search_path = nowhere, \"$user\"",
    };
    sql(SOURCE,
        "CREATE TABLE t (id serial PRIMARY KEY, a text[] DEFAULT '{NULL}', x xml DEFAULT 'a<b/>',"
        " i interval DEFAULT '-1 day +1 hour', CHECK ((id = NULL) IS NULL));"
        "INSERT INTO t SELECT FROM generate_series(1, 3000)");
    for (Side side = SOURCE; side <= TARGET; side++) {
        for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
            sql(side, "ALTER DATABASE %s SET %s", database_name(), settings[i]);
    }

    assert_exit(target_run("copy"), 0);
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side, "ALTER DATABASE %s RESET ALL", database_name());
    assert_same();
}

SystemTest(schema, queues_a_value_that_names_an_index_until_retry)
{
    sql(SOURCE, "CREATE TABLE watched (relation regclass PRIMARY KEY); INSERT INTO watched VALUES ('watched_pkey')");

    assert_exit(target_run("copy"), 3);
    assert_exit(target_run("retry"), 0);
    assert_same();
}

SystemTest(schema, cuts_a_large_table_into_ranges_for_many_jobs_and_not_for_one)
{
    sql(SOURCE,
        "CREATE TABLE sparse (id int PRIMARY KEY, pad char(500)) WITH (fillfactor = 10);"
        "INSERT INTO sparse SELECT g, g FROM generate_series(1, 5000) g;"
        "DELETE FROM sparse WHERE id BETWEEN 1500 AND 3500");
    const char *ranges = "SELECT count(*) > 2, sum(RowsLoaded) FROM longhaul.RunRange";

    assert_exit(target_run("copy --jobs 32"), 0);
    assert_value(TARGET, "t|2999", "%s", ranges);
    assert_value(TARGET, "COMPLETED|Count=2999",
                 "SELECT CodeVal1, split_part(CodeVal3, ';', 1) FROM longhaul.ReplControl");
    assert_same_rows();

    database_reset(TARGET);
    assert_exit(target_run("copy --jobs 1"), 0);
    assert_value(TARGET, "f|2999", "%s", ranges);
    assert_same_rows();
}

SystemTest(schema, creates_many_tables_side_by_side_whatever_they_need_and_logs_each_statement)
{
    sql(SOURCE,
        "CREATE TABLE zebra (id int); DO $$ BEGIN FOR n IN 1..40 LOOP EXECUTE format('"
        " CREATE TABLE free_%%1$s (id serial PRIMARY KEY); CREATE TABLE _free_%%1$s (LIKE zebra);"
        " CREATE TABLE heir_%%1$s (held free_%%1$s[]) INHERITS (zebra)', n); END LOOP; END $$;"
        "CREATE FOREIGN DATA WRAPPER far; CREATE SERVER there FOREIGN DATA WRAPPER far OPTIONS (password 'hidden');"
        "CREATE USER MAPPING FOR PUBLIC SERVER there OPTIONS (password 'hidden')");

    assert_exit(target_run("copy"), 0);
    assert_same();
    char *log = table_log("longhaul");
    cr_assert_eq(text_count(log, "ok in [0-9.]+ s: CREATE TABLE public\\."), 121, "%s", log);
    cr_assert_eq(text_count(log, "ok in [0-9.]+ s: ALTER TABLE ONLY \\S+ +ADD CONSTRAINT"), 40, "%s", log);
    cr_assert_eq(text_count(log, "ok in [0-9.]+ s: ANALYZE \"public\"\\.\"free_"), 40, "%s", log);
    cr_assert_eq(text_count(log, "ok in [0-9.]+ s: USER MAPPING"), 1, "%s", log);
    cr_assert_eq(text_count(log, "hidden"), 0, "%s", log);
}

static void assert_copied_without_a_deadlock(void)
{
    assert_exit(target_run("copy"), 0);

    wait_until(!sql_number(TARGET,
                           "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                           " AND application_name = 'longhaul-target'"));
    assert_value(TARGET, "0", "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()");
    assert_same();
}

SystemTest(schema, many_children_of_several_parents_are_made_without_a_deadlock)
{
    sql(SOURCE,
        "DO $$ BEGIN"
        " FOR n IN 0..9 LOOP EXECUTE format('CREATE TABLE a%%s (id int)', n); END LOOP;"
        " FOR n IN 1..120 LOOP EXECUTE format('CREATE TABLE c%%s () INHERITS (a%%s)', n, n * n %% 101 %% 10); END LOOP;"
        " END $$");

    assert_copied_without_a_deadlock();
}

SystemTest(schema, among_many_tables_a_child_is_made_before_its_parents_get_conflicting_defaults)
{
    sql(SOURCE,
        "CREATE TABLE a (id serial); CREATE TABLE b (id serial); CREATE TABLE child (id serial) INHERITS (a, b);"
        "DO $$ BEGIN FOR n IN 1..60 LOOP EXECUTE format('CREATE TABLE t%%s ()', n); END LOOP; END $$");

    assert_exit(target_run("copy"), 0);

    assert_same();
}

SystemTest(schema, many_tables_are_made_with_their_sequences_defaults_and_comments)
{
    sql(SOURCE,
        "CREATE SEQUENCE shared; CREATE TABLE root (id serial, day int) PARTITION BY LIST (day);"
        "DO $$ BEGIN FOR n IN 1..70 LOOP EXECUTE format('"
        " CREATE TABLE t%%1$s (id serial, b int GENERATED ALWAYS AS IDENTITY, c int, d int DEFAULT "
        "nextval(''shared''));"
        " COMMENT ON TABLE t%%1$s IS ''number %%1$s''; INSERT INTO t%%1$s DEFAULT VALUES;"
        " CREATE TABLE p%%1$s PARTITION OF root FOR VALUES IN (%%1$s)', n); END LOOP;"
        " FOR n IN 1..70 LOOP EXECUTE format('ALTER TABLE t%%1$s ALTER c SET DEFAULT nextval(''t%%2$s_id_seq'');"
        " ALTER TABLE t1 ADD e%%1$s int; COMMENT ON COLUMN t1.e%%1$s IS ''extra''', n, 71 - n); END LOOP; END $$");

    assert_copied_without_a_deadlock();
}
