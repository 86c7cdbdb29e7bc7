/* What one slow connection has left is shared with those that have finished. */
#include "tests/system/harness/harness.h"

enum {
    ROWS = 26000,
    /* No packing of a row is smaller. The table has two ranges. */
    RANGE_BYTES = ROWS / 2 * 128,
    SLOW_BYTES_PER_SECOND = 100000,
};

static Program *start_with_one_slow_connection(void)
{
    sql(SOURCE,
        "CREATE TABLE t AS SELECT g AS id, sha512(g::text::bytea) || sha512((-g)::text::bytea) AS noise,"
        " repeat('x', 900) AS padding FROM generate_series(1, %d) g",
        ROWS);
    link_slow_one(SLOW_BYTES_PER_SECOND);
    return target_start("copy --property APPSRV_FETCH_COUNT_BULK=100");
}

SystemTest(stragglers, hand_the_rest_of_their_range_to_other_connections)
{
    assert_exit(start_with_one_slow_connection(), 0);

    cr_assert(link_slowed_bytes() > 0 && link_slowed_bytes() < RANGE_BYTES, "%lu bytes", link_slowed_bytes());
    assert_value(TARGET, "2", "SELECT count(*) FROM longhaul.RunRange WHERE RowsLoaded > 0");
    assert_same();
}

SystemTest(stragglers, leave_no_gap_if_the_lease_is_lost_while_the_rest_is_shared)
{
    link_pause_after(RANGE_BYTES + RANGE_BYTES * 2 / 3);
    Program *copy = start_with_one_slow_connection();
    link_wait_paused();

    serve_stop(SIGKILL);
    link_reset();
    link_resume();
    serve_start("");

    assert_exit(copy, 0);
    assert_same();
}
