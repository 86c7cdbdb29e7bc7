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
