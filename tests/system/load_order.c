/* The order of a load, and what a failed table means for the others. */
#include "tests/system/harness/loads.h"

#define STATES                                                                                                         \
    "SELECT string_agg(TableName || ' ' || State, ', ' ORDER BY TableName) FROM longhaul.RunTable WHERE Kind = 0"
#define CAPPED "--property BULK_MAX_ERRORS=0"

/* child refers to parent, whose row 3 the target rejects. The others are on their own. */
static void create_family(void)
{
    const char *tables = "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent);"
                         "CREATE TABLE later (id int); CREATE TABLE other (id int);";
    sql(SOURCE,
        "%s INSERT INTO parent VALUES (1), (2), (3); INSERT INTO child SELECT 1 + g %% 3 FROM generate_series(1, 3000) "
        "g;"
        "INSERT INTO later VALUES (1); INSERT INTO other VALUES (1)",
        tables);
    sql(TARGET,
        "%s ALTER TABLE parent ADD CONSTRAINT small CHECK (id < 3);"
        "CREATE TRIGGER t BEFORE UPDATE ON later FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
        tables);
}

static void assert_completes_once_mended(const char *command)
{
    sql(TARGET, "ALTER TABLE parent DROP CONSTRAINT small");
    assert_exit(target_run("%s", command), 0);
    assert_same_rows();
}

SystemTest(load_order, continue_skips_only_what_depends_on_a_failed_table)
{
    create_family();
    const char *schema = database_schema(TARGET);
    const char *command = text("copy " CAPPED " %s", LOADS("table: later, after: child", "table: public.*"));

    for (int round = 0; round < 2; round++) {
        Program *copy = target_run("%s", command);
        assert_exit(copy, 3);
        assert_contains(program_out(copy), "Skipped because public.parent failed: public.child, public.later.");
        assert_matches(program_out(copy), "^public.child +skipped +0 ");
        assert_value(TARGET, "child FAILED, later FAILED, other COMPLETED, parent FAILED", STATES);
        assert_value(TARGET, "0|0|1",
                     "SELECT (SELECT count(*) FROM child), (SELECT count(*) FROM later), count(*) FROM other");
        assert_text(database_schema(TARGET), schema);
    }
    assert_completes_once_mended(command);
}

SystemTest(load_order, follows_foreign_keys_in_a_plain_copy_too)
{
    create_family();

    assert_exit(target_run("copy " CAPPED), 3);

    assert_value(TARGET, "child FAILED, later COMPLETED, other COMPLETED, parent FAILED", STATES);
    assert_completes_once_mended("copy " CAPPED);
}

SystemTest(load_order, abort_stops_at_the_failed_table_restores_and_resumes)
{
    create_family();
    const char *schema = database_schema(TARGET);
    assert_exit(target_run("plan create p"), 0);
    assert_exit(target_run("plan add p --object parent --on-error abort"), 0);
    assert_exit(target_run("plan add p %s", LOADS("table: other", "table: later, after: other", "table: child")), 0);

    Program *copy = target_run("copy --plan p --jobs 1 " CAPPED);

    assert_exit(copy, 3);
    assert_contains(program_out(copy), "Skipped because public.parent failed");
    assert_value(TARGET, "0", "SELECT count(*) FROM later");
    assert_text(database_schema(TARGET), schema);
    assert_exit(target_run("copy --plan p " CAPPED), 3);
    assert_value(TARGET, "0", "SELECT count(*) FROM later");

    assert_exit(target_run("copy --plan p --on-error continue " CAPPED), 3);
    assert_value(TARGET, "child FAILED, later COMPLETED, other COMPLETED, parent FAILED", STATES);
    assert_completes_once_mended("copy --plan p " CAPPED);
}

SystemTest(load_order, sync_leaves_skipped_tables_their_old_rows)
{
    create_family();
    sql(SOURCE, "DELETE FROM child WHERE id = 3; DELETE FROM parent WHERE id = 3");
    const char *loads = LOADS("table: later, after: parent", "table: public.*");
    assert_exit(target_run("sync %s", loads), 0);
    sql(SOURCE, "INSERT INTO parent VALUES (3); INSERT INTO later VALUES (2); INSERT INTO other VALUES (2)");

    Program *sync = target_run("sync %s " CAPPED, loads);

    assert_exit(sync, 3);
    assert_contains(program_out(sync), "Skipped because public.parent failed: public.later.");
    assert_value(TARGET, "2|1|2",
                 "SELECT (SELECT count(*) FROM parent), (SELECT count(*) FROM later), count(*) FROM other");
    assert_completes_once_mended(text("copy %s", loads));
}

SystemTest(load_order, max_errors_caps_the_whole_run)
{
    for (int i = 1; i <= 3; i++) {
        sql(SOURCE, "CREATE TABLE t%d AS SELECT generate_series(1, 10) AS id", i);
        sql(TARGET, "CREATE TABLE t%d (id int CHECK (id > 3))", i);
    }

    Program *copy = target_run("copy --jobs 1 --max-errors 4");

    assert_exit(copy, 3);
    assert_contains(program_err(copy), "the run's rejected rows exceed --max-errors (4)");
    assert_value(TARGET, "t1 COMPLETED, t2 FAILED, t3 FAILED", STATES);
    assert_value(TARGET, "5", "SELECT count(*) FROM longhaul.ReplQueue");
    assert_exit(target_run("copy --max-errors 9"), 3);
    assert_value(TARGET, "t1 COMPLETED, t2 COMPLETED, t3 COMPLETED", STATES);
}

SystemTest(load_order, names_a_cycle_in_after_and_lets_one_of_keys_pass)
{
    const char *tables =
        "CREATE TABLE a (id int PRIMARY KEY, b int); CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a);"
        "ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b; CREATE TABLE c (id int);";
    sql(SOURCE, "%s WITH first AS (INSERT INTO a VALUES (1, 1)) INSERT INTO b VALUES (1, 1)", tables);
    sql(TARGET, "%s", tables);
    const char *cycle = LOADS("table: a, after: c", "table: b, after: a", "table: c, after: [b]");
    loads_assert_refused(text("copy %s", cycle), "cycle: public.a after public.c after public.b after public.a$");
    assert_exit(target_run("plan create p"), 0);
    loads_assert_refused(text("plan add p %s", cycle), "cycle: public.a after public.c after public.b after public.a$");

    const char *loads = LOADS("table: a, after: [b, nothing]", "table: public.*");
    Program *rehearsal = target_run("copy --dry-run %s", loads);
    assert_matches(program_out(rehearsal), "(?s)public.b\n.*public.a\n");
    assert_contains(program_err(rehearsal), "a is to come after nothing, which load configuration test does not load");
    assert_exit(target_run("copy %s", loads), 0);
    assert_same();
}

SystemTest(load_order, keeps_the_summary_short_when_hundreds_are_skipped)
{
    sql(SOURCE,
        "CREATE TABLE first AS SELECT 1 AS id;"
        "DO $$ BEGIN FOR i IN 1..200 LOOP EXECUTE format('CREATE TABLE t%%s (id int)', i); END LOOP; END $$");
    sql(TARGET, "CREATE TABLE first (id int CHECK (id > 1))");

    Program *copy = target_run("copy " CAPPED " %s", LOADS("table: first", "table: t*, after: first"));

    assert_exit(copy, 3);
    assert_contains(program_out(copy), "total: 201 tables (1 failed, 200 skipped)");
    cr_assert_lt(text_count(program_out(copy), "\n") + text_count(program_err(copy), "\n"), 45);
    cr_assert_eq(text_count(loads_log(), " public.t\\d+ +skipped "), 200);
}
