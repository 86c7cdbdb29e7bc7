/* The bulk load as its operators see it: logs, ReplControl, properties, and what a second copy does. */
#include "tests/system/harness/harness.h"

static void create_numbers(int rows)
{
    sql(SOURCE, "CREATE TABLE numbers AS SELECT generate_series(1, %d) AS id", rows);
}

static char *last_rowids(int count)
{
    return sql_value(SOURCE,
                     "SELECT string_agg(rowid::text, ' ' ORDER BY rowid)"
                     " FROM (SELECT ctid AS rowid FROM numbers ORDER BY 1 DESC LIMIT %d) newest",
                     count);
}

static int cache_size(void)
{
    return text_count(sql_value(TARGET, "SELECT CodeVal3 FROM longhaul.ReplControl"), "\\(\\d+,\\d+\\)");
}

SystemTest(bulk_protocol, logs_a_status_line_for_each_100000_rows_in_the_tables_own_log)
{
    create_numbers(300000);
    sql(SOURCE, "CREATE TABLE just_short AS SELECT generate_series(1, 99999) AS id");

    assert_exit(target_run("copy --property APPSRV_FETCH_COUNT_BULK=7777"), 0);
    char *log = table_log("public.numbers");
    cr_assert_eq(text_count(log, "rows loaded;"), 3, "%s", log);
    for (int step = 1; step <= 3; step++)
        assert_matches(log,
                       text("^\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d public.numbers: %d00000 rows loaded; "
                            "Count=\\d{6};RowidCache=\\(\\d+,\\d+\\)",
                            step));
    assert_contains(table_log("public.just_short"), "completed");
    assert_lacks(table_log("public.just_short"), "rows loaded;");
    cr_assert(
        sql_number(TARGET, "SELECT max(count) <= 100000 FROM (SELECT count(*) FROM numbers GROUP BY xmin::text) c"));
}

SystemTest(bulk_protocol, describes_each_table_in_replcontrol)
{
    create_numbers(1000);
    sql(SOURCE, "CREATE SCHEMA sales; CREATE TABLE sales.nothing (id int)");
    sql(TARGET, "ALTER DATABASE %s SET TimeZone = 'Asia/Kathmandu'", database_name());
    const char *now = "SELECT to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD-HH24:MI:SS')";
    char *began = sql_value(TARGET, "%s", now);

    assert_exit(target_run("copy"), 0);
    assert_value(TARGET,
                 text("BULKCOPY|%s.public.numbers|COMPLETED|Count=1000;RowidCache=%s\n"
                      "BULKCOPY|%s.sales.nothing|COMPLETED|Count=0;RowidCache=",
                      database_name(), last_rowids(25), database_name()),
                 "SELECT GroupID, CodeID, CodeVal1, CodeVal3 FROM longhaul.ReplControl ORDER BY CodeID");
    assert_value(TARGET, "t\nt",
                 "SELECT CodeVal2 ~ '^\\d{4}(-\\d\\d){3}(:\\d\\d){2}$' AND CodeVal2 BETWEEN '%s' AND (%s)"
                 " FROM longhaul.ReplControl",
                 began, now);
}

SystemTest(bulk_protocol, continues_from_the_rowid_cache_in_batches_of_the_fetch_count)
{
    sql(SOURCE, "CREATE TABLE numbers AS SELECT g AS id, md5(g::text) FROM generate_series(1, 60000) g");
    link_pause_after(600000);
    Program *copy = target_start("copy --property APPSRV_FETCH_COUNT_BULK=997 --property BULK_MAX_CACHE=2");
    link_wait_paused();
    wait_until(sql_number(TARGET, "SELECT to_regclass('numbers') IS NOT NULL"));
    wait_until(sql_number(TARGET, "SELECT count(*) FROM numbers") > 0);
    cr_assert_eq(program_stop(copy, SIGTERM), 1);
    wait_until(!sql_number(TARGET,
                           "SELECT count(*) FROM pg_stat_activity"
                           " WHERE datname = current_database() AND application_name ~ 'longhaul'"));

    long loaded = sql_number(TARGET, "SELECT count(*) FROM numbers");
    cr_assert(loaded < 60000 && loaded % 997 == 0, "%ld rows are no whole number of batches", loaded);
    assert_value(TARGET,
                 sql_value(SOURCE,
                           "SELECT 'IN PROCESS|Count=%ld;RowidCache=' || string_agg(ctid::text, ' ' ORDER BY id)"
                           " FROM numbers WHERE id IN (%ld - 1, %ld)",
                           loaded, loaded, loaded),
                 "SELECT CodeVal1, CodeVal3 FROM longhaul.ReplControl");

    char *first_writer = sql_value(TARGET, "SELECT xmin FROM numbers WHERE id = 1");
    sql(SOURCE, "DELETE FROM numbers WHERE id %% 2 = 0");
    link_reset();
    link_resume();
    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "60000|60000", "SELECT count(*), count(DISTINCT id) FROM numbers");
    assert_value(TARGET, first_writer, "SELECT xmin FROM numbers WHERE id = 1");
    cr_assert_eq(text_count(program_err(serve_program()), "^lease .* taken for "), 1);
}

SystemTest(bulk_protocol, takes_a_property_from_the_flag_then_the_file_then_replproperties_then_the_default)
{
    create_numbers(100);
    assert_exit(target_run("copy"), 0);
    cr_assert_eq(cache_size(), 25);

    sql(TARGET,
        "DELETE FROM longhaul.ReplProperties WHERE PropertyName = 'BULK_MAX_CACHE';"
        "INSERT INTO longhaul.ReplProperties (PropertyName, PropertyValue) VALUES ('BULK_MAX_CACHE', '4')");
    assert_exit(target_run("copy --refresh"), 0);
    cr_assert_eq(cache_size(), 4);

    char *file = test_file("target.yaml",
                           text("from: 127.0.0.1:%d\ntls: %s/target\ndb: %s\nlog-dir: %s\n"
                                "property: [BULK_MAX_CACHE=3]\n",
                                serve_port(), certificates(), database_uri(TARGET), test_path("logs")));
    assert_exit(target_run("copy --refresh --config '%s' --property APPSRV_FETCH_COUNT_BULK=1", file), 0);
    cr_assert_eq(cache_size(), 3);

    assert_exit(target_run("copy --refresh --property BULK_MAX_CACHE=2 --config '%s'", file), 0);
    cr_assert_eq(cache_size(), 2);
    assert_text(program_out(target_run("property BULK_MAX_CACHE")), "4\n");
}

SystemTest(bulk_protocol, shows_and_sets_properties_before_a_first_copy)
{
    assert_text(program_out(target_run("property")),
                "APPSRV_FETCH_COUNT_BULK=1000\nBULK_MAX_CACHE=25\nBULK_MAX_ERRORS=\n");
    assert_value(TARGET, "", "SELECT to_regnamespace('longhaul')");

    assert_exit(target_run("property BULK_MAX_CACHE=7"), 0);
    assert_exit(target_run("property APPSRV_FETCH_COUNT_BULK=5"), 0);
    assert_value(TARGET, "5", "SELECT PropertyValue FROM longhaul.ReplProperties WHERE PropertyName ~ 'FETCH_COUNT'");
    create_numbers(100);
    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, text("Count=100;RowidCache=%s", last_rowids(7)), "SELECT CodeVal3 FROM longhaul.ReplControl");

    assert_exit(target_run("property BULK_MAX_CACHE="), 0);
    assert_text(program_out(target_run("property BULK_MAX_CACHE")), "25\n");
}

SystemTest(bulk_protocol, refuses_an_unknown_property_or_a_bad_value_wherever_it_comes_from)
{
    Program *unknown = target_run("property BULK_MAX_CASH=7");
    assert_exit(unknown, 2);
    assert_contains(program_err(unknown), "BULK_MAX_CACHE");
    assert_exit(target_run("property APPSRV_FETCH_COUNT_BULK=0"), 2);
    assert_exit(target_run("copy --property BULK_MAX_CACHE=many"), 2);
    assert_value(TARGET, "", "SELECT to_regnamespace('longhaul')");

    assert_exit(target_run("property BULK_MAX_CACHE=7"), 0);
    sql(TARGET, "UPDATE longhaul.ReplProperties SET PropertyValue = '-1'");
    Program *copy = target_run("copy");
    assert_exit(copy, 2);
    sql(TARGET, "%s", text_capture(program_err(copy), "(DELETE FROM .*;)"));
    assert_exit(target_run("copy"), 0);
}

static void assert_already_completed(Program *copy)
{
    assert_exit(copy, 0);
    assert_matches(program_out(copy), "already completed, as of the snapshot of \\d{4}-\\d\\d-\\d\\d");
    assert_contains(program_out(copy), "--refresh");
}

SystemTest(bulk_protocol, leaves_a_completed_copy_alone_even_with_truncate_or_without_its_source)
{
    create_numbers(10);
    assert_exit(target_run("copy"), 0);
    char *control = sql_value(TARGET, "SELECT xmin, * FROM longhaul.ReplControl");
    sql(SOURCE, "INSERT INTO numbers VALUES (1000)");
    sql(TARGET, "INSERT INTO numbers VALUES (-55)");

    assert_already_completed(target_run("copy"));
    assert_already_completed(target_run("copy --truncate"));
    assert_already_completed(target_run("copy --truncate --table numbers"));
    cr_assert_eq(serve_stop(SIGTERM), 0);
    assert_already_completed(target_run("copy"));
    assert_value(TARGET, "11|0", "SELECT count(*), sum(id) FROM numbers");
    assert_value(TARGET, control, "SELECT xmin, * FROM longhaul.ReplControl");
}

SystemTest(bulk_protocol, refuses_a_completed_copy_whose_table_is_empty_or_gone_and_names_the_way_out)
{
    create_numbers(10);
    assert_exit(target_run("copy"), 0);

    const char *const damages[][2] = {{"TRUNCATE numbers", "is empty"}, {"DROP TABLE numbers", "is gone"}};
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        sql(TARGET, "%s", damages[i][0]);
        Program *copy = target_run("copy");
        assert_exit(copy, 2);
        assert_matches(program_err(copy), text("public.numbers.* %s", damages[i][1]));
        assert_exit(target_run("copy %s", text_capture(program_err(copy), "run copy with (.*)\\.$")), 0);
        assert_value(TARGET, "10", "SELECT count(*) FROM numbers");
    }
}

SystemTest(bulk_protocol, copies_the_source_as_it_is_now_with_refresh)
{
    sql(SOURCE,
        "CREATE TABLE parent (id serial PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent);"
        "INSERT INTO parent SELECT FROM generate_series(1, 10); INSERT INTO child VALUES (1), (2);"
        "CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM parent;"
        "SELECT lo_from_bytea(1001, 'goes'), lo_from_bytea(1002, 'changes')");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE,
        "INSERT INTO parent DEFAULT VALUES; UPDATE child SET id = 11; DELETE FROM parent WHERE id < 3;"
        "REFRESH MATERIALIZED VIEW total; SELECT lo_unlink(1001), lo_put(1002, 0, 'C'), lo_create(1003)");

    assert_exit(target_run("copy --refresh"), 0);
    assert_same();
}
