/* The commands status and limit. */
#include "tests/system/harness/harness.h"

static char *status(void)
{
    Program *program = target_run("status");
    assert_exit(program, 0);
    return program_out(program);
}

static char *status_json(const char *filter)
{
    return text_query(program_out(target_run("status --json")), filter);
}

/* Returns a copy that has committed some rows of the table big, and waits for the link. */
static Program *start_paused_copy(const char *flags)
{
    sql(SOURCE, "CREATE TABLE big AS SELECT id, md5(id::text) AS hash FROM generate_series(1, 150000) AS id");
    link_pause_after(2100000);
    Program *copy = target_start("copy --jobs 1 %s", flags);
    link_wait_paused();
    wait_until(sql_number(TARGET, "SELECT to_regclass('longhaul.Progress') IS NOT NULL")
               && sql_number(TARGET,
                             "SELECT count(*) FROM longhaul.Progress, longhaul.RunTable t"
                             " WHERE t.RowsLoaded > 0 AND Progress.UpdatedAt > t.UpdatedAt"));
    return copy;
}

SystemTest(status, says_so_when_there_are_no_records)
{
    assert_text(status(), "Longhaul has no records of a run in this database.\n");
    assert_text(status_json("."), "{\"running\":false,\"server_process\":null,\"runs\":[],\"suspended\":[]}");
    assert_exit(target_run("status --watch"), 0);

    Program *limit = target_run("limit --limit-rate 1Mbit");
    assert_exit(limit, 2);
    assert_contains(program_err(limit), "no copy is running");
    assert_value(TARGET, "", "SELECT to_regnamespace('longhaul')");
}

SystemTest(status, follows_a_run_through_an_interruption_to_its_end)
{
    sql(TARGET,
        "CREATE TABLE big (id int, hash text);"
        "CREATE TRIGGER audit BEFORE INSERT ON big EXECUTE FUNCTION suppress_redundant_updates_trigger()");
    Program *copy = start_paused_copy("");
    char *running = status();
    assert_matches(running, "^A longhaul-target is at work here");
    assert_matches(running, "^  stage +copying rows$");
    assert_matches(running, "^  lease age +\\d+ (s|min)");
    assert_matches(running, "^public.big +loading +[1-9][0-9,]* +[1-9]\\d?% +[0-9,]+ +0  \\d+ .*s ago$");
    assert_matches(running, "audit.* is suspended$");
    assert_text(status_json("[.running, (.runs[0] | .state, .wire_bytes > 0, .link_down)]"),
                "[true,\"loading\",true,false]");

    Program *watch = target_start("status --watch --json");
    wait_until(strchr(program_out(watch), '\n'));
    program_stop(copy, SIGKILL);
    wait_until(strstr(status(), "No longhaul-target is at work here"));
    assert_text(status_json(".runs[0] | [.state, .stage, .lease_age_seconds, .tables[0].state]"),
                "[\"interrupted\",null,null,\"unfinished\"]");

    link_resume();
    assert_exit(target_run("copy"), 0);
    assert_exit(watch, 0);
    assert_matches(text_query(program_out(watch), ".runs[0].state"), "\\A\"loading\"\n(.*\n)*\"complete\"\\z");
    assert_matches(status(), "^public.big +completed +150,000 +100% ");
    assert_text(status_json("[.running, .suspended, (.runs[0] | .rows, .share, .wire_bytes > 0)]"),
                "[false,[],150000,1,true]");
}

SystemTest(status, shows_all_that_an_incomplete_run_lacks)
{
    sql(SOURCE,
        "CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(1, 10);"
        "CREATE TABLE child (id int CONSTRAINT orphan REFERENCES parent); INSERT INTO child TABLE parent;"
        "CREATE TABLE hopeless AS TABLE parent;"
        "CREATE FUNCTION brittle(int) RETURNS int IMMUTABLE LANGUAGE sql"
        " AS $$SELECT $1 / (to_regclass('longhaul.Run') IS NULL)::int$$;"
        "CREATE INDEX unbuildable ON child (brittle(id))");
    sql(TARGET,
        "CREATE TABLE parent (id int PRIMARY KEY CHECK (id > 3)); CREATE TABLE hopeless (id int CHECK (id > 1))");
    assert_exit(target_run("copy --property BULK_MAX_ERRORS.public.hopeless=0"), 3);
    assert_exit(target_run("queue --discard %ld",
                           sql_number(TARGET,
                                      "SELECT min(Sequence) FROM longhaul.ReplQueue"
                                      " WHERE SrcTable ~ 'parent'")),
                0);

    char *shown = status();
    assert_matches(shown, "^Run 1, .*: incomplete$");
    assert_matches(shown, "^  errors +3 rows in ReplQueue");
    assert_matches(shown, "^  discarded +1 row,");
    assert_matches(shown, "^  schema +1 step failed.*\n.*unbuildable");
    assert_matches(shown, "orphan.* is NOT VALID$");
    assert_matches(shown, "^public.hopeless +failed .*\npublic.parent +completed +7 +100% +\\S+ +2 ");
    assert_matches(status_json(".suspended[0].sql"), "VALIDATE CONSTRAINT");
}

SystemTest(status, keeps_many_tables_and_odd_names_readable_for_a_role_that_only_reads)
{
    sql(SOURCE,
        "CREATE TABLE \"a \"\"b\"\"\n\033[2J é\" AS SELECT generate_series(1, 1000) AS id;"
        "DO $$BEGIN FOR i IN 1..49 LOOP EXECUTE format('CREATE TABLE t%%s (id int)', i); END LOOP; END$$");
    assert_exit(target_run("copy"), 0);
    role_create(TARGET, "status_reader", "LOGIN IN ROLE pg_read_all_data");
    target_use_role("status_reader");

    char *shown = status();
    assert_contains(shown, "\npublic.a \"b\"\\x0a\\x1b[2J é  completed");
    assert_contains(shown, "\nand 30 more tables (30 completed)");
    assert_text(status_json(".runs[0].tables | [length, .[0].name]"), "[50,\"a \\\"b\\\"\\n\\u001b[2J é\"]");
}

SystemTest(status, redraws_within_a_terminal)
{
    Program *copy = start_paused_copy("");
    g_setenv("TERM", "xterm", true);
    Program *watch = program_start("script --quiet --return --command 'stty rows 6 cols 40;"
                                   " longhaul-target status --watch --db %s' /dev/null",
                                   database_uri(TARGET));
    wait_until(text_count(program_out(watch), "\033\\[J") >= 2);
    assert_matches(program_out(watch), "\\A\r(?:[^\n\033]{0,39}\033\\[K\r\n){4}[^\n\033]{0,39}\033\\[K\033\\[J");
    link_resume();
    assert_exit(copy, 0);
    assert_exit(watch, 0);
    assert_matches(program_out(watch), "^public.big +completed");
}

SystemTest(limit, reaches_a_running_job_and_ends_with_it)
{
    Program *copy = start_paused_copy("--limit-rate 800Mbit");
    assert_matches(status(), "^  rate limit +800.0 Mbit/s$");

    /* The job must come by a new session for its progress. */
    assert_value(TARGET, "t",
                 "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                 " WHERE datname = current_database() AND query ~ '^-- Records how the run'");
    Program *limit = target_run("limit --limit-rate 400Mbit");
    assert_exit(limit, 0);
    assert_contains(program_out(limit), "now limited to 400.0 Mbit/s");
    program_wait_for(copy, "the rate limit is now 400.0 Mbit/s");

    program_stop(copy, SIGKILL);
    copy = target_start("copy --limit-rate 600Mbit");
    wait_until(sql_number(TARGET, "SELECT LimitRate = 75000000 FROM longhaul.Progress"));
    assert_exit(target_run("limit --limit-rate none"), 0);
    program_wait_for(copy, "the rate limit is lifted");
    link_resume();
    assert_exit(copy, 0);
    assert_lacks(program_err(copy), "400.0");
}

SystemTest(status, a_job_ends_while_its_progress_cannot_be_written)
{
    sql(SOURCE, "CREATE TABLE big AS SELECT id, md5(id::text) AS hash FROM generate_series(1, 20000) AS id");
    tripwire_set((Trip){.nth = 1, .pattern = "INSERT INTO longhaul.Progress", .action = TRIP_HOLD});
    link_pause_after(100000);
    Program *copy = target_start("copy");
    tripwire_wait();
    link_resume();
    assert_exit(copy, 0);
    assert_value(TARGET, "0", "SELECT count(*) FROM longhaul.Progress");
    assert_same();
}
