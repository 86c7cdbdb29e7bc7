/* A small copy fails at its first step, then at its second, and so on. Each time it must end as if nothing had. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/staff.h"

/* A step ends with a COMMIT, or is one request that does its work and records it. */
#define STEPS TRIP_COMMITS "|(?s)^(?!BEGIN|--).*(UPDATE|DELETE FROM) longhaul\\."

static const Trip KILL_BEFORE = {.action = TRIP_KILL}, KILL_AFTER = {.action = TRIP_KILL, .after = true},
                  CUT_AFTER = {.action = TRIP_CUT, .after = true};

typedef struct {
    const char *command;
    int status;
    int least_steps; /* Fewer would mean that STEPS no longer finds them. */
    void (*reset_target)(void), (*assert_done)(void);
} Scene;

/* A killed command is run again. One whose connections were cut must go on by itself. */
static void fail_every_step(Scene scene, Trip trip)
{
    trip.pattern = STEPS;
    for (trip.nth = 1;; trip.nth++) {
        test_extend_deadline();
        scene.reset_target();
        tripwire_set(trip);
        int status = program_wait(target_run("%s", scene.command));
        if (!tripwire_clear())
            break;
        if (status == KILLED_BY(SIGKILL))
            status = program_wait(target_run("%s", scene.command));
        cr_assert_eq(status, scene.status, "status %d after a fault at step %d", status, trip.nth);
        scene.assert_done();
    }
    cr_assert_gt(trip.nth, scene.least_steps);
}

static void empty_target(void)
{
    database_reset(TARGET);
}

static void assert_copied(void)
{
    assert_same();
    assert_value(TARGET, "COMPLETED|Count=30\nCOMPLETED|Count=20",
                 "SELECT CodeVal1, split_part(CodeVal3, ';', 1) FROM longhaul.ReplControl ORDER BY CodeID");
}

/* A copy that is killed before it has written its lease down leaves that lease behind. */
static Scene first_copy(void)
{
    sql(SOURCE,
        "CREATE TABLE parent (id serial PRIMARY KEY); INSERT INTO parent SELECT FROM generate_series(1, 20);"
        "CREATE TABLE child (parent int REFERENCES parent); INSERT INTO child SELECT g / 2 FROM generate_series(2, 31) "
        "g;"
        "CREATE INDEX ON child (parent); CREATE MATERIALIZED VIEW total AS SELECT sum(parent) FROM child;"
        "SELECT lo_from_bytea(4242, 'large')");
    serve_start("--max-leases 64");
    return (Scene){"copy", 0, 10, empty_target, assert_copied};
}

/* Between them these two leave the database in each state that a step can, as what follows one precedes the next. */
SystemTest(every_step, a_copy_survives_a_kill_before_it)
{
    fail_every_step(first_copy(), KILL_BEFORE);
}

SystemTest(every_step, a_copy_survives_a_cut_after_it)
{
    fail_every_step(first_copy(), CUT_AFTER);
}

static Scene reload(void)
{
    staff_create();
    serve_start("--max-leases 64");
    return (Scene){"copy --truncate", 0, 30, staff_reset_target, staff_assert_reloaded};
}

SystemTest(every_step, a_reload_survives_a_kill_before_it)
{
    fail_every_step(reload(), KILL_BEFORE);
}

SystemTest(every_step, a_reload_survives_a_cut_after_it)
{
    fail_every_step(reload(), CUT_AFTER);
}

static void create_picky_target(void)
{
    database_reset(TARGET);
    sql(TARGET, "CREATE TABLE t (id int CONSTRAINT picky CHECK (id NOT IN (2, 4)))");
}

static void assert_queued_once(void)
{
    assert_value(TARGET, "1\n3\n5", "SELECT id FROM t ORDER BY id");
    assert_value(TARGET, "(0,2)|f\n(0,4)|f", "SELECT SrcRecord, Applied FROM longhaul.ReplQueue ORDER BY 1");
}

SystemTest(every_step, rejected_rows_are_queued_once_despite_a_cut_after_it)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT generate_series(1, 5) AS id");
    fail_every_step((Scene){"copy", 3, 4, create_picky_target, assert_queued_once}, CUT_AFTER);
}

static void queue_rows_and_drop_the_check(void)
{
    create_picky_target();
    assert_exit(target_run("copy"), 3);
    sql(TARGET, "ALTER TABLE t DROP CONSTRAINT picky");
}

static void assert_retried_once(void)
{
    assert_value(TARGET, "1\n2\n3\n4\n5", "SELECT id FROM t ORDER BY id");
    assert_value(TARGET, "loaded\nloaded", "SELECT Outcome FROM longhaul.ReplQueue");
}

SystemTest(every_step, retry_loads_rows_once_despite_a_kill_after_it)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT generate_series(1, 5) AS id");
    fail_every_step((Scene){"retry", 0, 3, queue_rows_and_drop_the_check, assert_retried_once}, KILL_AFTER);
}
