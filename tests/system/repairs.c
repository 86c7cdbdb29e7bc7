/* Tables that are hard to compare or to repair. */
#include "tests/system/harness/harness.h"

SystemTest(repairs, reach_a_table_whose_row_security_is_forced_on_its_owner)
{
    sql(SOURCE,
        "CREATE TABLE t AS SELECT g AS id, 'old' AS v FROM generate_series(1, 10) g;"
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (id < 3)");
    role_create(TARGET, "repairing_owner", "LOGIN");
    database_create(TARGET, "OWNER repairing_owner");
    target_use_role("repairing_owner");
    assert_exit(target_run("copy --no-owner"), 0);
    sql(SOURCE, "UPDATE t SET v = 'new' WHERE id = 7");

    assert_exit(target_run("verify"), 3);
    assert_exit(target_run("sync"), 0);

    assert_same_rows();
    assert_value(TARGET, "t", "SELECT relforcerowsecurity FROM pg_class WHERE oid = 't'::regclass");
}

SystemTest(repairs, remove_rows_whose_values_print_by_the_search_path)
{
    sql(SOURCE,
        "CREATE TYPE mood AS ENUM (); CREATE TABLE t (id int, relation regclass, type regtype);"
        "INSERT INTO t SELECT g, 't', 'mood' FROM generate_series(1, 10) g");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "UPDATE t SET id = 0 WHERE id = 1; DELETE FROM t WHERE id = 2");

    Program *sync = target_run("sync");

    assert_exit(sync, 0);
    assert_contains(program_out(sync), "2 removed, 1 added");
    assert_same_rows();
}

/* The target rejects customer 0. There are enough others that a change to all of them is cheaper to reload. */
static void create_partitioned_orders(void)
{
    for (Side side = SOURCE; side <= TARGET; side++)
        sql(side,
            "CREATE TABLE customer (id int PRIMARY KEY, name text);"
            "CREATE TABLE orders (customer int REFERENCES customer) PARTITION BY RANGE (customer);"
            "CREATE TABLE orders_all PARTITION OF orders DEFAULT");
    sql(SOURCE,
        "INSERT INTO customer SELECT g, 'old' FROM generate_series(1, 5000) g;"
        "INSERT INTO orders SELECT id FROM customer");
    sql(TARGET, "ALTER TABLE customer ADD CONSTRAINT picky CHECK (id <> 0)");
}

SystemTest(repairs, of_a_partitioned_table_may_come_before_the_reload_of_its_parents)
{
    create_partitioned_orders();
    sql(SOURCE, "INSERT INTO customer VALUES (0, 'old')");
    assert_exit(target_run("copy"), 3);
    sql(TARGET, "ALTER TABLE customer DROP CONSTRAINT picky");
    sql(SOURCE, "UPDATE customer SET name = 'new'; INSERT INTO customer VALUES (-1); INSERT INTO orders VALUES (-1)");

    Program *retry = target_run("retry");

    assert_exit(retry, 0);
    assert_matches(program_err(retry), "customer has changed.* loaded again");
    assert_matches(program_err(retry), "orders_all has changed.* repaired");
    assert_same();
}

SystemTest(repairs, keep_a_partitioned_tables_key_on_record_while_a_parent_is_queued)
{
    create_partitioned_orders();
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "INSERT INTO customer VALUES (0); INSERT INTO orders VALUES (0)");

    Program *sync = target_run("sync");

    assert_exit(sync, 3);
    assert_contains(program_err(sync), "orders_customer_fkey");
    assert_value(TARGET, "5001|1", "SELECT count(*), (SELECT count(*) FROM longhaul.ReplQueue) FROM orders");
    sql(TARGET, "ALTER TABLE customer DROP CONSTRAINT picky");
    assert_exit(target_run("retry"), 0);
    assert_same();
}

SystemTest(repairs, find_the_differences_that_a_cast_to_the_sources_type_would_hide)
{
    static const struct {
        const char *table, *source_type, *source_value, *target_type, *target_value;
    } CASES[] = {
        {"scale", "numeric(10,2)", "1.23", "numeric", "1.234"},
        {"day", "date", "2027-01-02", "timestamp", "2027-01-02 13:00"},
        {"whole", "integer", "1", "numeric", "1.4"},
        {"letters", "char(3)", "abc", "text", "abcdef"},
        {"padded", "char(3)", "abc", "char(6)", "abcdef"},
        {"single", "real", "1.5", "double precision", "1.5000000001"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        sql(SOURCE, "CREATE TABLE %s AS SELECT '%s'::%s AS v", CASES[i].table, CASES[i].source_value,
            CASES[i].source_type);
        sql(TARGET, "CREATE TABLE %s AS SELECT '%s'::%s AS v", CASES[i].table, CASES[i].target_value,
            CASES[i].target_type);
    }

    const char *findings = program_out(target_run("verify"));
    assert_exit(target_run("sync --adopt"), 0);

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        cr_expect(text_count(findings, text("^public.%s: (?!column)", CASES[i].table)), "verify missed %s",
                  CASES[i].table);
        cr_expect(sql_number(TARGET, "SELECT v = '%s' FROM %s", CASES[i].source_value, CASES[i].table),
                  "sync missed %s", CASES[i].table);
    }
}
