/* Large objects have one name space, which the user, other runs and other sources share. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/traces.h"

static const char OBJECTS[] = "SELECT string_agg(oid || '=' || encode(lo_get(oid), 'escape'), ' ' ORDER BY oid)"
                              " FROM pg_largeobject_metadata";

#define assert_objects(expected) assert_value(TARGET, expected, "%s", OBJECTS)

SystemTest(large_objects, of_other_tables_outlast_a_narrower_run_on_a_restricted_export)
{
    sql(SOURCE,
        "CREATE TABLE docs AS SELECT lo_from_bytea(7001, 'doc') AS body;"
        "CREATE TABLE pics AS SELECT lo_from_bytea(7002, 'pic') AS body; CREATE TABLE withheld ()");
    serve_start(text("--config %s",
                     test_file("source.yaml",
                               text("listen: 127.0.0.1:%d\ntls: %s/source\nexports: [{db: '%s', tables: [docs, pics]}]",
                                    serve_port(), certificates(), database_uri(SOURCE)))));
    assert_exit(target_run("copy"), 0);

    sql(SOURCE, "SELECT lo_put(7001, 0, 'two')");
    assert_exit(target_run("sync --table docs"), 0);
    assert_objects("7001=two 7002=pic");

    sql(SOURCE, "SELECT lo_put(7001, 0, 'three')");
    assert_exit(target_run("copy --refresh --table docs"), 0);
    assert_objects("7001=three 7002=pic");
}

SystemTest(large_objects, from_one_source_outlast_a_sync_from_another)
{
    sql(SOURCE, "SELECT lo_from_bytea(7001, 'first')");
    assert_exit(target_run("copy"), 0);
    serve_stop(SIGTERM);
    database_reset(SOURCE);
    sql(SOURCE, "SELECT lo_from_bytea(7002, 'second')");
    serve_start("");

    assert_exit(target_run("sync --adopt"), 0);

    assert_objects("7001=first 7002=second");
}

SystemTest(large_objects, that_someone_has_edited_are_replaced_by_sync_and_not_by_a_refresh)
{
    sql(SOURCE, "SELECT lo_from_bytea(7001, 'old'), lo_from_bytea(7002, 'old')");
    assert_exit(target_run("copy"), 0);
    sql(TARGET, "SELECT lo_put(7001, 0, 'mine')");
    sql(SOURCE, "SELECT lo_put(7002, 0, 'new')");

    Program *copy = target_run("copy --refresh");

    assert_exit(copy, 2);
    assert_contains(program_err(copy), "someone has written to pg_largeobject");
    assert_objects("7001=mine 7002=old");
    assert_exit(target_run("sync"), 0);
    assert_objects("7001=old 7002=new");
    assert_exit(target_run("copy --refresh"), 0);
}

/* The objects before the user's fill several checkpoints, so the load has begun when it meets that one. */
SystemTest(large_objects, of_the_users_give_way_only_to_the_command_that_says_truncate)
{
    sql(SOURCE, "SELECT lo_from_bytea(g, 'theirs') FROM generate_series(7001, 8200) g");
    sql(TARGET, "SELECT lo_from_bytea(7001, 'mine')");
    assert_exit(target_run("copy --truncate"), 0);
    sql(SOURCE, "SELECT lo_from_bytea(9000, 'theirs')");
    sql(TARGET, "SELECT lo_from_bytea(9000, 'mine')");

    Program *copy = target_run("copy --refresh");

    cr_assert_neq(program_wait(copy), 0);
    assert_contains(program_err(copy), "--truncate");
    assert_value(TARGET, "mine", "SELECT encode(lo_get(9000), 'escape')");
    cr_assert(sql_number(TARGET, "SELECT RowsLoaded > 0 FROM longhaul.RunTable WHERE TableName = 'pg_largeobject'"));
    assert_exit(target_run("copy --truncate"), 0);
    assert_objects(sql_value(SOURCE, "%s", OBJECTS));
}

SystemTest(large_objects, go_when_a_sync_with_other_patterns_finds_none_left)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT lo_from_bytea(7001, 'old') AS body; CREATE TABLE other ()");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "SELECT lo_unlink(7001); DELETE FROM t");

    assert_exit(target_run("sync --exclude other"), 0);

    assert_objects("");
}

/* The source agent rolls back a transaction after each call that reads. */
SystemTest(large_objects, that_changed_here_and_there_are_fetched_together)
{
    sql(SOURCE, "SELECT lo_from_bytea(g, 'old') FROM generate_series(7001, 7200) g");
    assert_exit(target_run("copy"), 0);
    sql(SOURCE, "SELECT lo_put(g, 0, 'new') FROM generate_series(7001, 7200, 2) g");

    assert_exit(target_run("sync"), 0);

    assert_no_lease();
    cr_assert_lt(sql_number(SOURCE, "SELECT xact_rollback FROM pg_stat_database WHERE datname = current_database()"),
                 50);
    assert_objects(sql_value(SOURCE, "%s", OBJECTS));
}
