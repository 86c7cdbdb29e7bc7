/* The commands extract and inspect: what is written, what is shown, and what is left when it goes wrong. */
#include <glib/gstdio.h>

#include "tests/system/harness/harness.h"
#include "tests/system/harness/traces.h"

static void create_tables(void)
{
    sql(SOURCE,
        "CREATE TABLE first AS SELECT g AS id, md5(g::text) FROM generate_series(1, 3000) g;"
        "CREATE TABLE \"Last one\" AS SELECT 1 AS id; CREATE TABLE nothing ()");
}

static char *files_in(const char *folder)
{
    return g_strchomp(program_out(program_run("ls -A %s", test_path(folder))));
}

static char *checksum(void)
{
    return program_out(program_run("cksum %s", set_file()));
}

/* Starts an extraction that reads first, and then waits for an index of a smaller table until `*holder` ends. */
static Program *extract_halfway(Session **holder, const char *flags)
{
    sql(SOURCE, "CREATE TABLE IF NOT EXISTS held AS SELECT 1 AS id; CREATE INDEX IF NOT EXISTS bar ON held (id)");
    *holder = session_open(SOURCE);
    session_sql(*holder, "BEGIN; REINDEX INDEX bar");
    Program *running = extract_start("--jobs 1 %s", flags);
    wait_until(sql_number(SOURCE,
                          "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                          " AND wait_event_type = 'Lock' AND query ~ 'COPY'"));
    return running;
}

SystemTest(extract, counts_what_it_wrote_to_a_private_file_and_inspect_agrees)
{
    create_tables();
    Program *run = extract_start("--out '%s/'", test_path("new"));
    assert_exit(run, 0);
    assert_matches(program_out(run), "^public\\.first +3,000 +3,000$");
    assert_matches(program_out(run), "^done: 3,001 rows in 2 of 3 tables, ");
    assert_contains(text_of_file(test_path("logs/longhaul.log")), "done: 3,001 rows");

    char *path = test_path(text("new/%s.lhset", database_name()));
    GStatBuf status;
    cr_assert(g_stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    assert_matches(program_out(program_run("longhaul-source inspect %s", path)), "^public\\.first +3,000 +[0-9.]+ kB$");
    assert_text(
        text_query(program_out(program_run("longhaul-target inspect --json %s", path)),
                   "[.export, .subset, .bytes, (.tables[] | .name, .rows)]"),
        text("[\"%s\",false,%ld,\"Last one\",1,\"first\",3000,\"nothing\",0]", database_name(), (long)status.st_size));
}

SystemTest(extract, dry_run_gives_counts_alone)
{
    create_tables();
    Program *run = extract_start("--dry-run --json");
    assert_exit(run, 0);
    assert_text(text_query(program_out(run), "[.stage, .file, (.tables[] | [.chosen, .total, .written])]"),
                "[\"done\",null,[1,1,0],[3000,3000,0],[0,0,0]]");
    assert_text(files_in("sets"), "");
}

SystemTest(extract, replaces_only_a_set_file_and_follows_a_link_to_one)
{
    create_tables();
    char *notes = test_file("notes", "precious");
    Program *run = extract_start("--out %s", notes);
    assert_exit(run, 2);
    assert_contains(program_err(run), "exists, and is no set file");
    assert_text(text_of_file(notes), "precious");
    assert_exit(extract_start("--out %s", test_path("absent/a.lhset")), 2);

    extract("");
    char *before = checksum();
    assert_exit(program_run("ln -s %s %s", set_file(), test_path("link")), 0);
    extract(text("--out %s", test_path("link")));
    cr_assert(g_file_test(test_path("link"), G_FILE_TEST_IS_SYMLINK) && !g_str_equal(checksum(), before));
}

SystemTest(extract, that_runs_out_of_room_leaves_the_earlier_file_alone)
{
    create_tables();
    extract("");
    char *before = checksum();
    Program *run = program_run("prlimit --fsize=30000 longhaul-source extract --db %s --out %s --log-dir %s",
                               database_uri(SOURCE), set_file(), test_path("logs"));
    assert_exit(run, 1);
    assert_matches(program_err(run), "could not write .*test.lhset.*\nhint: Make room");
    assert_text(files_in("sets"), "test.lhset");
    assert_text(checksum(), before);
}

SystemTest(extract, shows_counts_on_request_and_when_stopped_and_leaves_no_file)
{
    static const char COUNTS[] =
        "[.stage, (.tables[] | select(.name == \"first\" or .name == \"held\") | .written, .total)]";
    create_tables();
    Session *holder;
    Program *run = extract_halfway(&holder, "--json");
    kill(program_pid(run), SIGUSR1);
    wait_until(g_str_has_suffix(program_out(run), "\n"));
    assert_text(files_in("sets"), "");

    cr_assert_eq(program_stop(run, SIGINT), 1);
    assert_text(text_query(program_out(run), COUNTS), "[\"writing\",3000,3000,0,null]\n[\"stopped\",3000,3000,0,null]");
    assert_text(files_in("sets"), "");
}

SystemTest(extract, that_is_killed_leaves_its_counts_and_nothing_else)
{
    create_tables();
    Session *holder;
    Program *run = extract_halfway(&holder, "");
    wait_until(strstr(text_of_file(test_path("logs/test.lhset.counts.json")), "\"written\": 3000"));
    program_stop(run, SIGKILL);
    assert_text(files_in("sets"), "");
}

SystemTest(extract, holds_one_snapshot_while_the_source_is_written_to)
{
    create_tables();
    Session *holder;
    Program *run = extract_halfway(&holder, "");
    session_sql(holder, "UPDATE held SET id = 2; DELETE FROM first; COMMIT");
    assert_exit(run, 0);
    assert_exit(from_file_run("copy"), 0);
    assert_value(TARGET, "1|3000", "SELECT id, (SELECT count(*) FROM first) FROM held");
}

SystemTest(extract, gives_way_to_ddl_and_writes_nothing)
{
    create_tables();
    Session *holder;
    Program *run = extract_halfway(&holder, "--max-blocking 100ms");
    sql(SOURCE, "TRUNCATE nothing");
    assert_exit(run, 1);
    assert_matches(program_err(run), "error: .*--max-blocking");
    assert_text(files_in("sets"), "");
}

SystemTest(extract, takes_an_export_of_the_agents_file_and_nothing_that_it_withholds)
{
    sql(SOURCE, "CREATE TABLE open AS SELECT 1 AS id; CREATE TABLE secret AS SELECT 2 AS id");
    char *config = test_file("source.yaml",
                             text("listen: 127.0.0.1:%d\ntls: %s/source\nexports:\n"
                                  "  - {name: all, db: '%s', clients: [other]}\n"
                                  "  - {name: some, db: '%s', exclude: [secret], clients: [target]}\n",
                                  serve_port(), certificates(), database_uri(SOURCE), database_uri(SOURCE)));
    Program *unsure = extract_start("--config %s", config);
    assert_exit(unsure, 2);
    assert_contains(program_err(unsure), "--export one of these: \"all\", \"some\"");

    extract(text("--config %s --export some", config));
    assert_lacks(traces_in_manifest(), "secret");
    assert_exit(from_file_run("copy"), 0);
    serve_start(text("--config %s", config));
    sql(SOURCE, "INSERT INTO open VALUES (3)");
    assert_exit(target_run("sync"), 0);
    assert_value(TARGET, "2|", "SELECT count(*), to_regclass('secret') FROM open");
}

SystemTest(extract, leaves_tables_out_and_refuses_an_exclusion_that_would_not)
{
    sql_file(SOURCE, "shop.sql");
    Program *mistyped = extract_start("--exclude orders");
    assert_exit(mistyped, 2);
    assert_contains(program_err(mistyped), "no table matches --exclude orders");
    Program *serve = program_run("longhaul-source serve --config %s", test_file("a.yaml", "exclude: [customer]\n"));
    assert_exit(serve, 2);
    assert_matches(program_err(serve), "a.yaml:1.*exclude");

    extract("--exclude customer");
    assert_exit(from_file_run("copy --exclude customer"), 0);
    assert_value(TARGET, "3|", "SELECT count(*), to_regclass('customer') FROM sales.orders");
    assert_exit(target_run("sync"), 0);
}
