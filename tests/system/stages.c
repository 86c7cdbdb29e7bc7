/* The stages around a load into existing tables: indexes that are rebuilt, and the log of statements. */
#include "tests/system/harness/loads.h"

#define ROWS "SELECT g AS id, g %% 100 AS kind, repeat('x', 200) AS name FROM generate_series(1, 20000) g"
#define INDEXES "SELECT string_agg(oid::text, ' ' ORDER BY relname) FROM pg_class WHERE relname = ANY ('{%s}')"

SystemTest(stages, rebuild_plain_indexes_after_a_large_load_even_across_a_kill)
{
    sql(SOURCE, "CREATE TABLE big AS " ROWS "; CREATE TABLE parts AS TABLE big; CREATE TABLE small AS SELECT 1 AS id");
    sql(TARGET,
        "CREATE TABLE big (id int PRIMARY KEY, kind int, name text); CREATE TABLE small (id int); CREATE INDEX tiny ON "
        "small (id);"
        "CREATE INDEX by_kind ON big (kind DESC) INCLUDE (name) WITH (fillfactor = 70); CLUSTER big USING by_kind;"
        "COMMENT ON INDEX by_kind IS 'it''s mine'; CREATE INDEX computed ON big ((1000 / (id - 5)));"
        "CREATE TABLE parts (id int, kind int, name text) PARTITION BY HASH (id); CREATE INDEX whole ON parts (kind);"
        "CREATE TABLE p0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0); ALTER INDEX p0_kind_idx RENAME "
        "TO half;"
        "CREATE TABLE p1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1)");
    const char *schema = database_schema(TARGET), *kept = sql_value(TARGET, INDEXES, "big_pkey,computed,tiny");
    assert_contains(program_out(target_run("copy --dry-run")), "DROP INDEX public.by_kind;");

    target_kill_at("COPY .* FROM STDIN", "copy");
    assert_value(TARGET, "", INDEXES, "by_kind,whole,half");
    assert_exit(target_run("copy"), 3);

    assert_value(TARGET, "5", "SELECT RowData ->> 'id' FROM longhaul.ReplQueue");
    assert_text(database_schema(TARGET), schema);
    assert_value(TARGET, kept, INDEXES, "big_pkey,computed,tiny");
    assert_value(TARGET, "t", "SELECT bool_and(indisvalid) FROM pg_index");
}

SystemTest(stages, queue_a_row_that_a_rebuilt_index_does_not_take)
{
    sql(SOURCE,
        "CREATE TABLE big AS " ROWS ";"
        "UPDATE big SET name = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 200) g) WHERE id = 9");
    sql(TARGET,
        "CREATE TABLE big (id int, kind int, name text); CREATE INDEX by_name ON big (name); CREATE INDEX by_id ON big "
        "(id)");
    const char *schema = database_schema(TARGET);

    assert_exit(target_run("copy"), 3);

    assert_value(TARGET, "9|54000", "SELECT RowData ->> 'id', SQLState FROM longhaul.ReplQueue");
    assert_text(database_schema(TARGET), schema);
    assert_contains(loads_log(), "DROP INDEX public.by_name;");
    assert_value(TARGET, "19999", "SELECT count(*) FROM big");
}

SystemTest(stages, log_each_statement_with_its_time_and_outcome)
{
    const char *tables =
        "CREATE TABLE parent (id serial PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent);"
        "CREATE TRIGGER t BEFORE UPDATE ON child FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();"
        "INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1);";
    sql(SOURCE, "%s INSERT INTO parent VALUES (2); INSERT INTO child VALUES (2)", tables);
    sql(TARGET, "%s ALTER TABLE parent ADD CHECK (id < 2)", tables);

    Program *copy = target_run("copy --truncate");

    assert_exit(copy, 3);
    const char *statements[] = {"ALTER TABLE ONLY public.child DISABLE TRIGGER t",
                                "ALTER TABLE public.child DROP CONSTRAINT",
                                "TRUNCATE ONLY public.parent",
                                "COPY \"public\".\"child\"",
                                "ANALYZE \"public\".\"child\"",
                                "setval",
                                "ALTER TABLE public.child ADD CONSTRAINT",
                                "ALTER TABLE ONLY public.child ENABLE +TRIGGER t"};
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        assert_matches(loads_log(), text(" ok in \\d+\\.\\d+ s: %s", statements[i]));
    assert_matches(loads_log(),
                   " failed in \\d+\\.\\d+ s: ALTER TABLE public.child VALIDATE .* -- .*violates foreign key");
    assert_lacks(program_err(copy), " ok in ");
}
