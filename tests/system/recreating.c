/* --recreate drops what a run created and nothing else, and brings all of it back. */
#include "tests/system/harness/harness.h"

static const char TABLES[] =
    "SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_tables WHERE schemaname = 'public'";

/* The lease of an interrupted run has to go first, as it would keep DDL waiting. */
static void change_source(const char *change)
{
    serve_stop(SIGKILL);
    sql(SOURCE, "%s", change);
    serve_start("");
}

static void create_events(void)
{
    sql(SOURCE,
        "CREATE TABLE event (year int) PARTITION BY LIST (year);"
        "CREATE TABLE event_1 PARTITION OF event FOR VALUES IN (1);"
        "CREATE TABLE event_2 PARTITION OF event FOR VALUES IN (2); INSERT INTO event VALUES (1), (2)");
}

SystemTest(recreating, is_refused_before_any_drop_for_a_partition_or_a_view_of_the_users)
{
    create_events();
    sql(SOURCE, "CREATE TABLE item AS SELECT 1 AS id; CREATE TABLE other AS SELECT 1 AS id");
    assert_exit(target_run("copy"), 0);
    sql(TARGET,
        "CREATE TABLE archive PARTITION OF event FOR VALUES IN (0); INSERT INTO event VALUES (0);"
        "CREATE VIEW mine AS TABLE item");
    sql(SOURCE, "ALTER TABLE other ADD COLUMN extra int");
    const char *schema = database_schema(TARGET);

    const char *commands[] = {"sync --recreate --dry-run", "sync --recreate", "copy --refresh --recreate"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        Program *refused = target_run("%s", commands[i]);
        assert_exit(refused, 2);
        assert_contains(program_err(refused), "table public.archive");
        assert_contains(program_err(refused), "view public.mine");
    }

    assert_text(database_schema(TARGET), schema);
    assert_value(TARGET, "3|ENDED", "SELECT count(*), (SELECT State FROM longhaul.Run) FROM event");
    sql(TARGET, "DROP TABLE archive; DROP VIEW mine");
    assert_exit(target_run("sync --recreate"), 0);
    assert_same();
}

SystemTest(recreating, spares_a_partition_that_another_run_copied)
{
    create_events();
    assert_exit(target_run("copy --table event_1"), 0);
    assert_exit(target_run("copy --table event_2"), 0);
    sql(SOURCE, "ALTER TABLE event ADD COLUMN extra int");

    assert_matches(program_err(target_run("sync --recreate --table event_1")), "(?s)cannot drop.*event_2");
    assert_matches(program_err(target_run("sync --recreate --table event_2")), "(?s)cannot drop.*event_1");

    assert_value(TARGET, "1\n2", "SELECT year FROM event ORDER BY 1");
}

SystemTest(recreating, is_refused_for_a_key_of_the_users_that_is_suspended)
{
    sql(SOURCE, "CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1)");
    assert_exit(target_run("copy"), 0);
    sql(TARGET,
        "CREATE TABLE mine (id int CONSTRAINT my_key REFERENCES orders); INSERT INTO mine VALUES (1);"
        "CREATE TABLE old_name (id int CONSTRAINT stray_key REFERENCES orders)");
    target_kill_at("COPY .* FROM STDIN", "copy --refresh");
    assert_value(TARGET, "", "SELECT conname FROM pg_constraint WHERE confrelid = 'orders'::regclass");
    sql(TARGET, "ALTER TABLE old_name RENAME TO new_name");
    change_source("ALTER TABLE orders ADD COLUMN extra int");

    Program *copy = target_run("copy --recreate");

    assert_exit(copy, 2);
    assert_matches(program_err(copy), "(?s)cannot drop.*my_key");
    assert_matches(program_err(copy), "stray_key.* cannot come back.*ADD CONSTRAINT stray_key");
    assert_value(TARGET, "my_key", "SELECT conname FROM pg_constraint WHERE confrelid = 'orders'::regclass");
}

static void interrupt_a_run_without_big(void)
{
    role_create(SOURCE, "only_at_the_source", "");
    sql(SOURCE,
        "CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS TABLE a; CREATE TABLE big AS TABLE a;"
        "ALTER TABLE b OWNER TO only_at_the_source");
    target_kill_at("COPY .* FROM STDIN", "copy --exclude big --no-owner");
    change_source("ALTER TABLE a ADD COLUMN extra int DEFAULT 5");
}

static void assert_recreated_without_big(void)
{
    assert_value(TARGET, "a b", "%s", TABLES);
    assert_value(TARGET, "1|5", "SELECT * FROM a NATURAL JOIN b");
}

SystemTest(recreating, keeps_the_choices_of_the_dropped_run_and_fires_no_event_trigger)
{
    interrupt_a_run_without_big();
    sql_file(TARGET, "schemas/event-trigger.sql");

    assert_exit(target_run("copy --recreate --table a"), 0);

    assert_recreated_without_big();
    assert_value(TARGET, "f|O", "SELECT is_called, evtenabled FROM firings, pg_event_trigger");
}

static void assert_survives_a_kill_at(const char *pattern)
{
    interrupt_a_run_without_big();
    target_kill_at(pattern, "copy --recreate");

    Program *retry = target_run("retry");

    assert_exit(retry, 2);
    assert_contains(program_err(retry), "--recreate was interrupted");
    assert_exit(target_run("copy --recreate"), 0);
    assert_recreated_without_big();
}

SystemTest(recreating, that_is_killed_while_it_drops_is_finished_by_copy_and_not_by_retry)
{
    assert_survives_a_kill_at("(?i)^DROP TABLE IF EXISTS");
}

SystemTest(recreating, that_is_killed_once_all_is_dropped_is_finished_by_copy_and_not_by_retry)
{
    assert_survives_a_kill_at("INSERT INTO longhaul.Run\\b");
}

SystemTest(recreating, that_is_resumed_spares_a_table_that_the_user_has_made_under_a_dropped_name)
{
    interrupt_a_run_without_big();
    target_kill_at("INSERT INTO longhaul.Run\\b", "copy --recreate");
    sql(TARGET, "CREATE TABLE b AS SELECT 7 AS id");

    Program *copy = target_run("copy");

    assert_value(TARGET, "7", "TABLE b");
    assert_exit(copy, 2);
    assert_contains(program_err(copy), "already holds rows");
}
