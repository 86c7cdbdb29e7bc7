/* Execution plans: making and showing them, and running them again and again. */
#include <unistd.h>

#include "tests/system/harness/loads.h"

#define OBJECTS "SELECT string_agg(TablePattern, ' ' ORDER BY Position) FROM longhaul.ExecutionPlan_LoadObject"

static const char *labelled(void)
{
    return LOADS("table: public.a, layer: raw, dataflow: daily, type: fact, part: order loader",
                 "table: public.b, layer: raw, dataflow: weekly, type: dimension, part: other",
                 "table: sales.*, into: mart.*, layer: mart, dataflow: Daily, type: fact, after: public.a");
}

static void make_plan(const char *name, const char *flags)
{
    assert_exit(target_run("plan create %s", name), 0);
    assert_exit(target_run("plan add %s %s", name, flags), 0);
}

static char *shown(const char *name, const char *query)
{
    Program *show = target_run("plan show %s --json", name);
    assert_exit(show, 0);
    Program *jq = program_run("jq -r '%s' %s", query, test_file("plan.json", program_out(show)));
    assert_exit(jq, 0);
    return g_strchomp(program_out(jq));
}

SystemTest(plans, add_and_remove_by_each_filter)
{
    const char *cases[][3] = {
        {"", "public.a public.b sales.*", ""},
        {"--object 'public.*'", "public.a public.b", "sales.*"},
        {"--object b --object 'sales.*'", "public.b sales.*", "public.a"},
        {"--part 'order loader'", "public.a", "public.b sales.*"},
        {"--dataflow daily", "public.a sales.*", "public.b"},
        {"--layer mart --layer nowhere", "sales.*", "public.a public.b"},
        {"--type dimension", "public.b", "public.a sales.*"},
        {"--type fact --layer raw", "public.a", "public.b sales.*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        make_plan("p", text("%s %s", labelled(), cases[i][0]));
        assert_value(TARGET, cases[i][1], OBJECTS);
        assert_exit(target_run("plan add p %s", labelled()), 0);
        assert_exit(target_run("plan remove p %s", cases[i][0]), 0);
        assert_value(TARGET, cases[i][2], OBJECTS);
        assert_exit(target_run("plan drop p"), 0);
    }
}

SystemTest(plans, are_refreshed_by_adding_again_and_never_lose_a_definition)
{
    make_plan("p", text("%s --on-error abort", labelled()));

    assert_exit(target_run("plan add p %s", LOADS("table: PUBLIC.A, drop: x")), 0);
    assert_exit(target_run("plan add p --object sales.t --object public.a --object plain"), 0);

    assert_value(TARGET,
                 "public.a||[\"x\"]|abort\npublic.b||[]|abort\nsales.*|mart.*|[]|abort\nsales.t|mart.*|[]|abort\nplain|"
                 "|[]|continue",
                 "SELECT TablePattern, IntoTable, DropColumns, OnError FROM longhaul.ExecutionPlan_LoadObject ORDER BY "
                 "Position");
}

SystemTest(plans, refuse_what_makes_no_sense)
{
    loads_assert_refused("plan show p", "no plan \"p\"");
    loads_assert_refused("copy --plan p", "no plan \"p\"");
    make_plan("p", labelled());
    loads_assert_refused("plan create p", "already a plan");
    loads_assert_refused("plan frob p", "no action \"frob\"");
    loads_assert_refused("plan add", "needs the plan's name");
    loads_assert_refused("plan add p q", "unexpected argument \"q\"");
    loads_assert_refused("plan add p --on-error stop", "neither continue nor abort");
    loads_assert_refused("plan add p --layer raw", "--load-config");
    loads_assert_refused(text("plan add p %s --dataflow hourly", labelled()), "no load object that fits");
    loads_assert_refused("plan remove p --object sales.t", "only through sales\\.\\*");
    loads_assert_refused("plan drop p --layer raw", "takes no .* filters");
    loads_assert_refused(text("copy --plan p %s", labelled()), "cannot be combined");
}

SystemTest(plans, show_the_order_and_the_last_outcome)
{
    const char *tables =
        "CREATE TABLE z (id int PRIMARY KEY); CREATE TABLE \"a \"\"b\" (id int REFERENCES z); CREATE TABLE m (id int);";
    sql(SOURCE, "%s INSERT INTO z VALUES (1), (2)", tables);
    sql(TARGET, "%s", tables);
    make_plan("\"it's\"", LOADS("table: m, after: '\"a \"\"b\"'", "table: public.*"));
    assert_contains(program_out(target_run("plan show \"it's\"")), "Plan it's has not run yet.");

    assert_exit(target_run("copy --plan \"it's\""), 0);

    assert_text(shown("\"it's\"", ".last_outcome, (.order[] | [.step, .table, .state, .rows] | join(\"/\"))"),
                "complete\n1/public.z/completed/2\n2/public.a \"b/completed/0\n3/public.m/completed/0");
    assert_matches(program_out(target_run("plan show \"it's\"")),
                   "^3 +public.m +public.m +continue +completed +0 +0 +public.a \"b$");
    const char *graph = program_out(target_run("plan show \"it's\" --graph"));
    assert_contains(graph, "\"public.z\" -> \"public.a \\\"b\" [style=dashed];");
    assert_contains(graph, "\"public.a \\\"b\" -> \"public.m\";");

    sql(SOURCE, "ALTER TABLE m ADD v int");
    assert_exit(target_run("copy --plan \"it's\" --refresh"), 2);
    assert_exit(target_run("forget"), 0);
    assert_matches(program_out(target_run("plan list")), "^it's +2 +refused ");
}

static void follow_the_source(const char *command, const char *replacing)
{
    sql(SOURCE, "CREATE TABLE stays AS SELECT 1 AS id; CREATE TABLE goes AS SELECT 1 AS id");
    make_plan("p", "");
    assert_exit(target_run("%s", command), 0);
    sql(SOURCE,
        "DROP TABLE goes; INSERT INTO stays VALUES (2); CREATE TABLE comes (id serial PRIMARY KEY);"
        "INSERT INTO comes DEFAULT VALUES; CREATE TABLE taken (id int GENERATED ALWAYS AS IDENTITY); INSERT INTO taken "
        "DEFAULT VALUES");
    sql(TARGET,
        "CREATE TABLE taken (id int GENERATED ALWAYS AS IDENTITY (START 70)); INSERT INTO taken DEFAULT VALUES");

    for (int round = 0; round < 2; round++) {
        Program *run = target_run("%s %s", command, replacing);
        assert_exit(run, 3);
        assert_contains(program_out(run), "Held back: public.taken is new");
        cr_assert_eq(text_count(program_err(run), "public.comes is new|public.goes has gone"), round ? 0 : 2);
    }
    assert_value(
        TARGET, "2|1|1|70|71",
        "SELECT (SELECT count(*) FROM stays), (TABLE goes), (TABLE comes), id, nextval('taken_id_seq') FROM taken");

    assert_exit(target_run("plan add p --object public.taken"), 0);
    assert_exit(target_run("%s %s", command, replacing), 0);
    sql(TARGET, "DROP TABLE goes, stays; ALTER TABLE taken ALTER id SET START 1");
    assert_exit(target_run("%s", command), 0);
    assert_same();
}

SystemTest(plans, pick_up_new_tables_at_each_refresh_and_never_truncate_one_unasked)
{
    follow_the_source("copy --plan p --refresh", "--truncate");
}

SystemTest(plans, do_the_same_at_each_sync)
{
    follow_the_source("sync --plan p", "--adopt");
}

SystemTest(plans, follow_partitions_that_come_and_go)
{
    for (const char *name = "ab"; *name; name++)
        sql(SOURCE,
            "CREATE TABLE %c (id int) PARTITION BY LIST (id); CREATE TABLE %c1 PARTITION OF %c FOR VALUES IN (1);"
            "CREATE TABLE %c2 PARTITION OF %c FOR VALUES IN (2); INSERT INTO %c VALUES (1), (2)",
            *name, *name, *name, *name, *name, *name);
    make_plan("p", LOADS("table: a", "table: b, into: flat"));
    assert_exit(target_run("copy --plan p"), 0);

    sql(SOURCE,
        "DROP TABLE b1; CREATE TABLE a3 PARTITION OF a FOR VALUES IN (3); CREATE TABLE b3 PARTITION OF b FOR VALUES IN "
        "(3);"
        "INSERT INTO a VALUES (3); INSERT INTO b VALUES (3)");
    assert_exit(target_run("sync --plan p"), 0);
    assert_value(TARGET, "6|5", "SELECT (SELECT sum(id) FROM a), sum(id) FROM flat");

    sql(SOURCE, "DROP TABLE b2");
    assert_exit(target_run("copy --plan p --refresh"), 0);
    assert_value(TARGET, "6|3", "SELECT (SELECT sum(id) FROM a), sum(id) FROM flat");

    sql(SOURCE, "DROP TABLE a1");
    for (int round = 0; round < 2; round++) {
        Program *sync = target_run("sync --plan p");
        assert_exit(sync, 3);
        assert_contains(program_out(sync), "Left over: public.a1 has gone from the source");
    }
    sql(TARGET, "ALTER TABLE a DETACH PARTITION a1");
    assert_exit(target_run("sync --plan p"), 0);
}

SystemTest(plans, may_load_one_table_into_two_places_and_finish_each_others_runs)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id");
    make_plan("daily", LOADS("table: t, into: recent"));
    make_plan("weekly", LOADS("table: t, into: archive"));
    target_kill_at("COPY .* FROM STDIN", "copy --plan daily");

    assert_exit(target_run("copy --plan weekly --refresh"), 0);
    sql(SOURCE, "UPDATE t SET id = 2");
    assert_exit(target_run("sync --plan daily"), 0);

    assert_value(TARGET, "2|1", "SELECT (TABLE recent), (TABLE archive)");
    assert_value(TARGET, "complete\ncomplete", "SELECT LastOutcome FROM longhaul.ExecutionPlan");
}

SystemTest(plans, never_load_through_a_pattern_what_their_file_treats_otherwise)
{
    sql(SOURCE, "CREATE TABLE people AS SELECT 1 AS id, 'secret' AS ssn; CREATE TABLE staff AS TABLE people");
    make_plan("p",
              text("--dataflow daily %s",
                   LOADS("table: people, dataflow: weekly, drop: ssn", "table: public.*, dataflow: daily")));
    assert_exit(target_run("plan add p --object staff"), 0);
    assert_exit(target_run("plan add p --dataflow daily %s",
                           LOADS("table: people, drop: ssn", "table: public.*, dataflow: daily, drop: ssn")),
                0);

    assert_exit(target_run("copy --plan p"), 0);

    assert_value(TARGET, "1|", "SELECT *, to_regclass('people') FROM staff");
}

SystemTest(plans, remember_their_tables_across_a_run_of_only_some)
{
    sql(SOURCE, "CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS TABLE a");
    make_plan("p", "");
    assert_exit(target_run("copy --plan p"), 0);

    Program *some = target_run("copy --plan p --table a --refresh");

    assert_exit(some, 0);
    assert_lacks(program_err(some), "has gone");
    assert_exit(target_run("sync --plan p"), 0);
}

SystemTest(plans, are_not_held_up_by_one_that_cannot_be_finished)
{
    sql(SOURCE, "CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS TABLE a; CREATE TABLE c AS TABLE a");
    sql(TARGET, "CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (TABLE nowhere); END'");
    make_plan("broken", LOADS("table: a, set: [{column: id, to: f()}]", "table: b"));
    make_plan("sound", "--object c");
    assert_exit(target_run("copy --plan broken"), 1);
    sql(TARGET, "INSERT INTO b VALUES (2)");

    assert_exit(target_run("sync --plan sound --adopt"), 0);

    assert_value(TARGET, "3|1", "SELECT sum(id), (TABLE c) FROM b");
    assert_exit(target_run("plan drop broken"), 0);
    assert_lacks(program_err(target_run("sync --plan sound")), "unfinished");
}

SystemTest(plans, wait_for_another_run_in_their_database)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id");
    make_plan("p", "");
    Session *other = session_open(TARGET);
    session_sql(other, "SELECT pg_advisory_lock(x'4c6f6e67'::int, 1)");
    Program *waiting = target_start("copy --plan p");

    assert_exit(target_run("copy"), 2);
    assert_exit(target_run("copy --plan p --retry-for 0"), 2);
    session_close(other);

    assert_exit(waiting, 0);
}

static void reset_warehouse(void)
{
    database_reset(TARGET);
    sql(TARGET,
        "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE kids (id int REFERENCES parent, twice int);"
        "INSERT INTO parent VALUES (9); INSERT INTO kids VALUES (9, 9); CREATE FUNCTION fail() RETURNS trigger "
        "LANGUAGE plpgsql"
        " AS 'BEGIN RAISE EXCEPTION ''fired''; END'; CREATE TRIGGER t BEFORE INSERT OR TRUNCATE ON kids EXECUTE "
        "FUNCTION fail()");
    make_plan("p",
              LOADS("table: parent", "table: child, into: kids, set: [{column: twice, to: 2 * id}]",
                    "table: extra, into: made"));
}

SystemTest(plans, resume_on_a_timers_command_line_after_a_kill_at_any_step)
{
    sql(SOURCE,
        "CREATE TABLE parent AS SELECT generate_series(1, 3) AS id; CREATE TABLE child AS TABLE parent; CREATE TABLE "
        "extra AS TABLE parent");
    serve_start("--max-leases 64");
    const char *command = "copy --plan p --refresh --truncate";
    int nth = 1;
    for (;; nth++) {
        test_extend_deadline();
        reset_warehouse();
        const char *schema = database_schema(TARGET);
        tripwire_set((Trip){nth, TRIP_COMMITS "|(?s)^(?!BEGIN|--).*DELETE FROM longhaul\\.Susp", true, TRIP_KILL});
        target_run("%s", command);
        if (!tripwire_clear())
            break;
        assert_exit(target_run("%s", command), 0);
        assert_value(TARGET, "6|12|6",
                     "SELECT (SELECT sum(id) FROM parent), sum(twice), (SELECT sum(id) FROM made) FROM kids; ");
        sql(TARGET, "DROP TABLE made");
        assert_text(database_schema(TARGET), schema);
    }
    cr_assert_gt(nth, 10);
}

SystemTest(plans, work_as_the_manual_shows)
{
    const char *manual = text_of_file(PROJECT_DIR "/docs/loads.md");
    const char *example = text_capture(manual, "(?s)## A daily and a weekly plan(.*?)\n## ");
    sql(SOURCE,
        "CREATE TABLE customers AS SELECT 1 AS id, 'Ada' AS name; CREATE TABLE products AS SELECT 1 AS id, 'tea' AS "
        "name;"
        "CREATE TABLE orders AS SELECT 1 AS id, 1 AS customer, '02/01/2027' AS placed, 'secret' AS notes");
    sql(TARGET, "%s INSERT INTO sales.customers VALUES (5, 'old')", text_capture(example, "(?s)```sql\n(.*?)```"));
    test_file("warehouse.yaml", text_capture(example, "(?s)```yaml\n(.*?)```"));
    serve_program();
    test_file("job.yaml",
              text("from: 127.0.0.1:%d\ntls: %s/target\ndb: %s\nlog-dir: logs\n", serve_port(), certificates(),
                   database_uri(TARGET)));
    const char *rows =
        "SELECT c.name, placed, loaded_on IS NOT NULL, p.name FROM sales.customers c, sales.orders, sales.products p";
    cr_assert_eq(chdir(test_path(".")), 0);

    assert_exit(program_run("sh -e %s", test_file("first", text_capture(example, "(?s)```sh\n(.*?)```"))), 0);
    assert_value(TARGET, "Ada|2027-01-02|t|tea", "%s", rows);

    sql(SOURCE,
        "UPDATE customers SET name = 'Bo'; UPDATE orders SET placed = '03/01/2027'; UPDATE products SET name = 'ink'");
    Program *timers =
        program_run("sh -e %s", test_file("then", text_capture(example, "(?s)```sh\n.*?```sh\n(.*?)```")));
    assert_exit(timers, 0);
    assert_value(TARGET, "Bo|2027-01-03|t|ink", "%s", rows);
    assert_contains(program_out(timers), "Plan daily was complete at ");
}
