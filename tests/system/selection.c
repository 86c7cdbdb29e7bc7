/* --table and --exclude: what comes along with the chosen tables, and what is left out with the others. */
#include "tests/system/harness/harness.h"

static void create_shop(void)
{
    sql_file(SOURCE, "shop.sql");
}

/* The target's tables, views and sequences. */
static char *relations(void)
{
    return sql_value(TARGET,
                     "SELECT string_agg(oid::regclass::text, ' ' ORDER BY oid::regclass::text COLLATE \"C\")"
                     " FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'S')"
                     " AND relnamespace::regnamespace::text IN ('public', 'sales')");
}

static long foreign_keys(void)
{
    return sql_number(TARGET,
                      "SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND conrelid = 'sales.orders'::regclass");
}

SystemTest(selection, brings_the_types_functions_and_sequences_that_a_table_needs_and_no_more)
{
    create_shop();
    Program *copy = target_run("copy --table sales.orders");
    assert_exit(copy, 0);

    assert_text(relations(), "sales.orders sales.orders_id_seq ticket");
    assert_value(TARGET, "4|103|new|t",
                 "INSERT INTO sales.orders (amount) VALUES (1) RETURNING id, ticket, state, touched");
    assert_value(TARGET, "|", "SELECT to_regtype('unused'), to_regproc('unused')");
    assert_value(TARGET, "what was sold|2",
                 "SELECT obj_description(indrelid, 'pg_class'), count(*) FROM pg_index"
                 " WHERE indrelid = 'sales.orders'::regclass GROUP BY 1");
    cr_assert_eq(foreign_keys(), 0);
    assert_matches(program_err(copy), "orders_customer_fkey.* is left out");
    assert_value(TARGET, "0", "SELECT count(*) FROM pg_largeobject_metadata");
}

SystemTest(selection, brings_a_function_that_only_another_functions_body_names)
{
    sql(SOURCE,
        "CREATE FUNCTION lowest() RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 1';"
        "CREATE FUNCTION sound(n int) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN n >= lowest(); END';"
        "CREATE TABLE t (n int CHECK (sound(n))); INSERT INTO t VALUES (1)");

    assert_exit(target_run("copy --table t"), 0);
    assert_same();
}

SystemTest(selection, leaves_out_views_and_foreign_keys_over_an_excluded_table)
{
    create_shop();
    Program *copy = target_run("copy --exclude customer --exclude 'visit*' --exclude absent");
    assert_exit(copy, 0);

    assert_text(relations(), "sales.\"Returns\" sales.large sales.orders sales.orders_id_seq ticket");
    cr_assert_eq(foreign_keys(), 0);
    assert_matches(program_err(copy), "VIEW buyers .* is left out");
    assert_contains(program_err(copy), "--exclude absent matches nothing");
    assert_value(TARGET, "unused|1", "SELECT to_regtype('unused'), count(*) FROM pg_largeobject_metadata");
}

SystemTest(selection, lets_exclude_narrow_a_pattern_and_keeps_keys_between_chosen_tables)
{
    create_shop();
    assert_exit(target_run("copy --table 'sales.*' --table CUSTOMER --exclude 'sales.\"Returns\"'"), 0);

    assert_text(relations(), "customer sales.buyers sales.large sales.orders sales.orders_id_seq ticket");
    cr_assert_eq(foreign_keys(), 1);
    assert_value(TARGET, "3", "SELECT count(*) FROM sales.buyers");
}

SystemTest(selection, takes_a_partitioned_table_with_its_partitions_but_for_excluded_ones)
{
    create_shop();
    assert_exit(target_run("copy --table visit --exclude visit_old"), 0);

    assert_text(relations(), "visit visit_new");
    assert_value(TARGET, "visit_new|2020", "SELECT tableoid::regclass, year FROM visit");
    assert_value(TARGET, "t", "SELECT indisvalid FROM pg_index WHERE indrelid = 'visit'::regclass");
}

SystemTest(selection, adds_one_partition_after_another)
{
    create_shop();
    assert_exit(target_run("copy --table visit_old"), 0);
    assert_value(TARGET, "visit_old|1999", "SELECT tableoid::regclass, year FROM visit");

    assert_exit(target_run("copy --table visit_new"), 0);
    assert_value(TARGET, "2", "SELECT count(*) FROM visit");
    assert_value(TARGET, "2", "SELECT count(*) FROM pg_inherits WHERE inhparent = 'visit_pkey'::regclass");
}

SystemTest(selection, adds_other_tables_to_the_same_database_in_a_second_run)
{
    create_shop();
    assert_exit(target_run("copy --table sales.orders"), 0);
    sql(TARGET,
        "DELETE FROM sales.orders WHERE id = 1; SELECT setval('sales.orders_id_seq', 50), setval('ticket', 500)");

    assert_exit(target_run("copy --table 'sales.\"Returns\"' --table customer"), 0);
    assert_value(
        TARGET, "2|1|2|50|500",
        "SELECT (SELECT count(*) FROM sales.orders), (SELECT count(*) FROM sales.\"Returns\"),"
        " (SELECT count(*) FROM customer), (SELECT last_value FROM sales.orders_id_seq), last_value FROM ticket");
    assert_value(TARGET, "3", "SELECT count(*) FROM longhaul.ReplControl WHERE CodeVal1 = 'COMPLETED'");
}

SystemTest(selection, completes_a_partial_copy_to_the_whole_database_with_refresh)
{
    create_shop();
    assert_exit(target_run("copy --table sales.orders"), 0);
    Program *whole = target_run("copy");
    assert_exit(whole, 2);
    assert_contains(program_err(whole), "--refresh");

    assert_exit(target_run("copy --refresh"), 0);
    assert_same();
}
