/* The command check and copy --dry-run: they list all that a copy would meet, and change nothing. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/traces.h"

/* Runs a command that must leave no trace in the target database, and no lease. */
static Program *rehearse(const char *command, int status)
{
    const char *before = traces_in_database(TARGET);
    Program *program = target_run("%s", command);
    assert_exit(program, status);
    assert_text(traces_in_database(TARGET), before);
    assert_no_lease();
    return program;
}

/* Its standard error from the first error on. */
static const char *problems_of(const Program *program)
{
    return text_capture(program_err(program), "(?s)(error: .*)");
}

/* `problem` and `fix` are patterns, and no other error may come between them. */
static void assert_problem(const char *problems, const char *problem, const char *fix)
{
    assert_matches(problems, text("(?s)%s((?!error: ).)*hint: ((?!error: ).)*%s", problem, fix));
}

/* Runs the SQL that the hints offer at the end of a line, of those that start in one of the ways in `starts`. */
static void follow_hints(Side side, const char *problems, const char *starts)
{
    for (GStrv line = g_strsplit(problems, "\n", -1); *line; line++) {
        if (text_count(*line, text("^ +(%s).*;$", starts)))
            sql(side, "%s", *line);
    }
}

static void make_trouble_at_the_source(void)
{
    role_create(SOURCE, "check_reader", "LOGIN");
    role_create(SOURCE, "check_absent_owner", "");
    sql(SOURCE,
        "CREATE EXTENSION pageinspect;"
        "CREATE TABLE filled (id int PRIMARY KEY); CREATE TABLE priced (price numeric(8, 4), note text);"
        "CREATE TABLE foreign_owned (id int); CREATE TABLE guarded (id int); CREATE TABLE parent (id int PRIMARY KEY);"
        "CREATE TABLE owned (id int); ALTER TABLE owned OWNER TO check_absent_owner;"
        "CREATE TABLE policed (id int); ALTER TABLE policed ENABLE ROW LEVEL SECURITY;"
        "GRANT SELECT ON ALL TABLES IN SCHEMA public TO check_reader; CREATE TABLE unreadable (id int)");
    serve_start(text("--db %s", database_uri_as(SOURCE, "check_reader")));
}

static void make_trouble_at_the_target(void)
{
    role_create(TARGET, "check_loader", "LOGIN");
    database_create(TARGET, "OWNER check_loader");
    sql(TARGET,
        "CREATE TABLE foreign_owned (id int);"
        "CREATE TABLE guarded (id int); GRANT ALL ON guarded TO check_loader;"
        "ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;"
        "SET ROLE check_loader; CREATE TABLE filled AS SELECT 1 AS id;"
        "CREATE TABLE priced (price numeric(8, 2), extra int NOT NULL)");
    target_use_role("check_loader");
}

SystemTest(check, lists_the_problems_of_both_ends_at_once_and_so_does_copy)
{
    make_trouble_at_the_source();
    make_trouble_at_the_target();

    const char *problems = problems_of(rehearse("check", 2));
    assert_problem(problems, "at the source: role .check_reader. may not read \\S*unreadable", "GRANT SELECT ON");
    assert_problem(problems, "at the source: row-level security hides rows of \\S*policed", "BYPASSRLS");
    assert_problem(problems, "may not load \\S*foreign_owned", "GRANT SELECT, INSERT");
    assert_problem(problems, "row-level security applies to role .check_loader. on \\S*guarded", "owner");
    assert_problem(problems, "filled\\S* already holds rows", "--truncate");
    assert_problem(problems, "numeric\\(8,4\\) at the source, and numeric\\(8,2\\)", "ALTER COLUMN .price. TYPE");
    assert_problem(problems, "has no column .note.", "ADD COLUMN .note. text");
    assert_problem(problems, "column .extra. of \\S* is NOT NULL", "DROP NOT NULL");
    assert_problem(problems, "EXTENSION pageinspect", "--skip-privileged");
    assert_problem(problems, "role check_absent_owner does not exist", "CREATE ROLE check_absent_owner;");
    assert_contains(problems, text("%d problems stand in the way", text_count(problems, "^error: ")));

    assert_text(problems_of(rehearse("copy", 2)), problems);
    assert_text(problems_of(rehearse("copy --dry-run", 2)), problems);
}

SystemTest(check, offers_sql_that_mends_what_it_found)
{
    role_create(SOURCE, "mend_reader", "LOGIN");
    role_create(SOURCE, "mend_owner", "");
    sql(SOURCE,
        "CREATE SCHEMA \"Odd one\"; CREATE TABLE \"Odd one\".\"it's\" AS SELECT 1 AS id;"
        "ALTER TABLE \"Odd one\".\"it's\" OWNER TO mend_owner, ENABLE ROW LEVEL SECURITY;"
        "CREATE TABLE narrow AS SELECT 1 AS id, 2.5::numeric(4, 1) AS \"Size\"");
    sql(TARGET, "CREATE TABLE narrow (id int, extra int NOT NULL)");
    serve_start(text("--db %s", database_uri_as(SOURCE, "mend_reader")));

    Program *check = target_run("check");
    for (int round = 0; round < 3 && program_wait(check) == 2; round++) {
        follow_hints(SOURCE, problems_of(check), "GRANT USAGE|ALTER ROLE");
        follow_hints(TARGET, problems_of(check), "CREATE ROLE|ALTER TABLE");
        check = target_run("check");
    }
    assert_exit(check, 0);
    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "1|2.5|1", "SELECT n.id, \"Size\", o.id FROM narrow n, \"Odd one\".\"it's\" o");
}

SystemTest(check, passes_a_sound_pair_before_and_after_its_copy)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id");

    Program *check = rehearse("check", 0);
    assert_contains(program_out(check), "Nothing stands in the way");
    assert_lacks(program_err(check), "warning");

    assert_exit(target_run("copy"), 0);
    assert_contains(program_out(rehearse("check", 0)), "--refresh");
    assert_contains(program_out(rehearse("check --refresh", 0)), "Nothing stands in the way");
}

SystemTest(check, finds_a_foreign_key_from_outside_the_run)
{
    sql(SOURCE, "CREATE TABLE parent (id int PRIMARY KEY)");
    role_create(TARGET, "check_loader", "LOGIN");
    database_create(TARGET, "OWNER check_loader");
    sql(TARGET,
        "CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);"
        "ALTER TABLE parent OWNER TO check_loader;"
        "CREATE TABLE outsider (id int REFERENCES parent ON DELETE CASCADE); INSERT INTO outsider VALUES (1)");
    target_use_role("check_loader");

    assert_problem(problems_of(rehearse("check --truncate --no-owner", 2)), "foreign key outsider_id_fkey",
                   "DROP CONSTRAINT outsider_id_fkey");
}

SystemTest(check, finds_a_lock_table_without_room_and_suggests_a_size_that_has_it)
{
    cluster_use_private(SOURCE, "max_locks_per_transaction = 10\nmax_connections = 12");
    sql(SOURCE, "DO $$ BEGIN FOR i IN 1..130 LOOP EXECUTE format('CREATE TABLE t%%s ()', i); COMMIT; END LOOP; END $$");
    sql(TARGET, "CREATE TABLE t1 AS SELECT");

    const char *problems = problems_of(rehearse("check", 2));
    assert_problem(problems, "lock table has no room for 130 tables", "max_locks_per_transaction = \\d+");
    assert_problem(problems, "t1\\S* already holds rows", "--truncate");

    follow_hints(SOURCE, problems, "ALTER SYSTEM");
    cluster_stop(SOURCE);
    cluster_start(SOURCE);
    rehearse("check --truncate", 0);
}

SystemTest(check, warns_of_another_collation_and_a_narrower_encoding)
{
    sql(SOURCE, "CREATE TABLE t (name text)");
    database_create(TARGET, "ENCODING 'LATIN1' LOCALE 'C' LOCALE_PROVIDER icu ICU_LOCALE 'sv'");

    const char *warnings = program_err(rehearse("check", 0));
    assert_matches(warnings, "warning: .*no valid LATIN1 will go to ReplQueue.*ENCODING 'UTF8'");
    assert_matches(warnings, "warning: .*collation C.* at the source, and by .*sv.* here");
}

SystemTest(check, reports_each_end_that_cannot_be_reached_and_what_is_wrong_at_the_other)
{
    role_create(SOURCE, "check_stranger", "LOGIN");
    sql(SOURCE, "CREATE TABLE unreadable (id int)");
    serve_start(text("--db %s", database_uri_as(SOURCE, "check_stranger")));
    int agent_port = port_reserve(), database_port = port_reserve();
    const char *no_database = text("--db postgresql://postgres@127.0.0.1:%d/none", database_port);

    const char *problems = problems_of(rehearse(text("check %s", no_database), 1));
    assert_problem(problems, text("%d", database_port), "");
    assert_problem(problems, "may not read \\S*unreadable", "GRANT");

    problems = problems_of(rehearse(text("check %s --from 127.0.0.1:%d", no_database, agent_port), 1));
    assert_problem(problems, text("%d", database_port), "");
    assert_problem(problems, text("127.0.0.1:%d", agent_port), "");
}

SystemTest(dry_run, shows_tables_in_their_order_with_sizes_and_every_destructive_step)
{
    static const char TABLES[] = "CREATE TABLE parent (id int PRIMARY KEY);"
                                 "CREATE TABLE child (id int REFERENCES parent); CREATE TABLE unused (id int);";
    sql(SOURCE, "%s INSERT INTO parent SELECT generate_series(1, 9000);", TABLES);
    sql(SOURCE, "CREATE TABLE wide AS SELECT repeat('x', 1000) AS v FROM generate_series(1, 2000)");
    sql(TARGET,
        "%s INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1);"
        "CREATE TRIGGER quiet BEFORE INSERT OR UPDATE ON child"
        " FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();"
        "ALTER TABLE parent ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
        TABLES);

    const char *plan = program_out(rehearse("copy --dry-run --truncate", 0));
    assert_matches(plan,
                   "(?s)2\\.\\d MB +1 +create and load +public.wide\n.*0\\.3 MB +1 +empty and load +public.parent\n");
    assert_matches(plan, "0\\.0 MB +1 +load +public.unused$");
    assert_matches(plan, "ALTER TABLE public.child DROP CONSTRAINT child_id_fkey");
    assert_matches(plan, "ALTER TABLE .*public.child DISABLE TRIGGER quiet");
    assert_matches(plan, "every row of \\S*parent");
    assert_matches(plan, "every row of \\S*child");
    cr_assert(text_count(plan, "every row of") == 2, "%s", plan);
    assert_contains(plan, "Nothing was changed.");
}

SystemTest(dry_run, shows_what_refresh_would_empty_and_what_recreate_would_drop)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id; CREATE VIEW v AS TABLE t");
    assert_contains(program_out(rehearse("copy --dry-run", 0)), "No rows would be removed.");
    assert_exit(target_run("copy"), 0);

    assert_matches(program_out(rehearse("copy --dry-run --refresh", 0)), "every row of \\S*public\\W+t\\W*$");

    sql(SOURCE, "ALTER TABLE t ADD COLUMN added int");
    assert_problem(problems_of(rehearse("copy --dry-run --refresh", 2)), "schema has changed", "--recreate");
    const char *plan = program_out(rehearse("copy --dry-run --refresh --recreate", 0));
    assert_matches(plan, "(?i)DROP VIEW .*public.v");
    assert_matches(plan, "(?i)DROP TABLE .*public.t");
}

SystemTest(dry_run, leaves_an_interrupted_run_its_lease)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT md5(g::text) AS v FROM generate_series(1, 20000) g");
    link_pause_after(100000);
    Program *copy = target_start("copy");
    link_wait_paused();
    program_stop(copy, SIGTERM);
    link_resume();
    const char *before = traces_in_database(TARGET);

    assert_exit(target_run("copy --dry-run"), 0);
    assert_exit(target_run("check"), 0);
    assert_text(traces_in_database(TARGET), before);

    assert_exit(target_run("copy"), 0);
    cr_assert(text_count(program_err(serve_program()), "lease .* taken") == 1);
    assert_same_rows();
}
