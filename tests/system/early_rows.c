/* A first copy fetches rows while it still reads and checks the schema. */
#include "tests/system/harness/harness.h"

enum {
    ROWS = 20000,
    /* No packing of an MD5 is smaller. */
    LEAST_BYTES = ROWS * 16,
};

static void create_tables(void)
{
    sql(SOURCE,
        "CREATE TABLE a AS SELECT md5('a' || g) FROM generate_series(1, %d) g;"
        "CREATE TABLE b AS SELECT md5('b' || g) FROM generate_series(1, %d) g;"
        "CREATE TABLE c AS SELECT md5('c' || g) FROM generate_series(1, %d) g",
        ROWS, ROWS, ROWS);
}

static Program *start_and_hold_before_the_first_change(void)
{
    link_bytes();
    tripwire_set((Trip){.nth = 1, .pattern = "CREATE SCHEMA longhaul", .action = TRIP_HOLD});
    Program *copy = target_start("copy");
    tripwire_wait();
    wait_until(link_bytes() > UINT64_C(3) * LEAST_BYTES);
    return copy;
}

SystemTest(early_rows, cross_the_link_before_the_target_changes_and_only_once)
{
    create_tables();
    Program *copy = start_and_hold_before_the_first_change();
    tripwire_clear();

    assert_exit(copy, 0);
    cr_assert_lt(link_bytes(), UINT64_C(4) * LEAST_BYTES);
    assert_same();
}

SystemTest(early_rows, do_not_keep_the_lease_of_a_killed_copy_from_making_room)
{
    create_tables();
    serve_start("--max-leases 1");
    program_stop(start_and_hold_before_the_first_change(), SIGKILL);
    tripwire_clear();

    wait_until(program_wait(target_run("copy")) == 0);
    assert_contains(program_err(serve_program()), "it was never used");
    assert_same();
}

SystemTest(early_rows, give_way_where_the_source_has_too_few_calls_to_spare)
{
    create_tables();
    serve_start("--max-calls 1");

    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(early_rows, are_dropped_with_the_lease_if_the_schema_is_refused)
{
    create_tables();
    role_create(SOURCE, "owner_of_early_rows", "");
    sql(SOURCE, "ALTER TABLE a OWNER TO owner_of_early_rows");

    assert_exit(target_run("copy"), 2);
    program_wait_for(serve_program(), "the target gave it up");
    assert_value(TARGET, "|", "SELECT to_regclass('a'), to_regnamespace('longhaul')");
}

/* It is large enough for a call of its own. */
static void create_large_table(void)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT g AS id, md5(g::text), repeat('x', 200) FROM generate_series(1, %d) g", ROWS);
}

SystemTest(early_rows, of_a_large_table_follow_the_catalog_unasked_and_only_once)
{
    create_large_table();
    link_bytes();
    tripwire_set((Trip){.nth = 1, .pattern = "AS truncatable", .action = TRIP_HOLD});
    Program *copy = target_start("copy --jobs 1");
    tripwire_wait();
    wait_until(link_bytes() > LEAST_BYTES / 6);
    uint64_t early_bytes = link_bytes();
    tripwire_clear();

    assert_exit(copy, 0);
    cr_assert_lt(link_bytes(), LEAST_BYTES + MAX(early_bytes * 3 / 4, LEAST_BYTES / 4));
    assert_same();
}

SystemTest(early_rows, that_were_guessed_wrongly_are_not_loaded)
{
    create_large_table();
    sql(TARGET, "CREATE TABLE t (repeat text, md5 text, id numeric)");

    assert_exit(target_run("copy"), 0);

    assert_value(TARGET, "t", "SELECT count(*) = %d AND bool_and(md5 = md5(id::text)) FROM t", ROWS);
}
