/* The way from a first pair of certificates to a copy, as the programs describe it. */
#include "tests/system/harness/harness.h"

/* The line that `pair` printed for `program`, with `uri` for the database in capitals. */
static char *pasted(const Program *pair, const char *program, const char *uri)
{
    GString *command = g_string_new(text_capture(program_out(pair), text("^  (%s .*)$", program)));
    g_string_replace(command, text_capture(command->str, "(postgresql:///[A-Z_]+)"), uri, 1);
    return text("sh -c %s", g_shell_quote(text("exec %s", command->str)));
}

SystemTest(commands, that_pair_prints_work_as_pasted)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id");
    g_setenv("XDG_STATE_HOME", test_path("state"), true);
    g_unsetenv("LOGS_DIRECTORY");
    Program *pair =
        program_run("longhaul-source pair --host 127.0.0.1:%d --out \"%s\"", port_reserve(), test_path("Ada's keys"));
    assert_exit(pair, 0);

    Program *serve = program_start("%s", pasted(pair, "longhaul-source", database_uri(SOURCE)));
    program_wait_for(serve, "serving export");
    Program *copy = program_run("%s", pasted(pair, "longhaul-target", database_uri(TARGET)));
    assert_exit(copy, 0);
    assert_same();
    assert_matches(program_out(copy), "^public\\.t +completed +1 +0 ");
    assert_lacks(text("%s%s", program_out(copy), program_err(copy)), "\033");
    assert_contains(text_of_file(test_path("state/longhaul/public.t.log")), "completed");
    cr_assert_eq(program_stop(serve, SIGINT), 0);
}

SystemTest(commands, take_all_their_flags_from_files)
{
    sql(SOURCE, "CREATE TABLE wanted AS SELECT 1 AS id; CREATE TABLE unwanted (id int)");
    char *source = test_file(
        "source.yaml",
        text("db: %s\nlisten: 127.0.0.1:%d\ntls: %s/source\n", database_uri(SOURCE), serve_port(), certificates()));
    char *target = test_file("target.yaml",
                             text("from: 127.0.0.1:%d\ntls: %s/target\ndb: %s\nlog-dir: %s\n"
                                  "exclude: [unwanted]\n",
                                  serve_port(), certificates(), database_uri(TARGET), test_path("logs")));
    serve_start(text("--config '%s'", source));

    assert_exit(target_run("copy --config '%s'", target), 0);
    assert_value(TARGET, "1|", "SELECT id, to_regclass('unwanted') FROM wanted");
    assert_exit(target_run("property --config '%s'", target), 0);
}

SystemTest(commands, serve_a_database_whose_name_and_password_need_quoting)
{
    const char *name = "\"dbname='a\\ \"\"b\"";
    cluster_use_private(SOURCE,
                        text("hba_file = '%s'",
                             test_file("hba.conf",
                                       "host all postgres 127.0.0.1/32 trust\n"
                                       "host all all 127.0.0.1/32 md5\n")));
    role_create(SOURCE, "reader", "LOGIN PASSWORD 'it''s \\ secret' IN ROLE pg_read_all_data");
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id");
    sql(SOURCE, "CREATE DATABASE %s TEMPLATE %s", name, database_name());
    serve_start(text("--db postgresql://reader:it%%27s%%20%%5C%%20secret@127.0.0.1:%d/dbname%%3D%%27a%%5C%%20%%22b",
                     cluster_port(SOURCE)));

    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "dbname='a\\ \"b.public.t", "SELECT CodeID FROM longhaul.ReplControl");
    assert_same();
    assert_lacks(program_err(serve_program()), "secret");
}
