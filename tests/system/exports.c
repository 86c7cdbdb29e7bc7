/* Exports that are limited to some tables and some certificates, and their reload. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/traces.h"

/* It is in the name or the value of everything that must stay at the source. */
#define SECRET "hush"

/* An entry of `exports` for the test's database. `keys` are more of its keys, in YAML's flow style. */
static char *entry(const char *name, const char *keys)
{
    return text("  - {name: %s, db: '%s', %s}\n", name, database_uri(SOURCE), keys);
}

static char *write_exports(const char *entries)
{
    return test_file("source.yaml",
                     text("listen: 127.0.0.1:%d\ntls: %s/source\nexports:\n%s", serve_port(), certificates(), entries));
}

static void serve_exports(const char *entries)
{
    serve_start(text("--config %s", write_exports(entries)));
}

/* Returns what the agent said of it. */
static const char *reload(void)
{
    Program *serve = serve_program();
    size_t said = strlen(program_err(serve));
    kill(program_pid(serve), SIGHUP);
    wait_until(text_count(program_err(serve) + said, "reloaded|could not reload"));
    return program_err(serve) + said;
}

/* Returns the folder of a new target's certificate. */
static char *add_client(const char *name)
{
    assert_exit(program_run("longhaul-source pair --out %s --client %s", certificates(), name), 0);
    return text("%s/%s", certificates(), name);
}

static const char *refusal_of(const char *command)
{
    Program *program = target_run("%s", command);
    assert_exit(program, 2);
    return program_err(program);
}

static void create_two_tables(void)
{
    sql(SOURCE,
        "CREATE TABLE item AS SELECT 1 AS id;"
        "CREATE TABLE hush AS SELECT md5(g::text) AS v FROM generate_series(1, 20000) g");
}

/* Starts a copy of those, and holds it up half-way. */
static Program *start_held_copy(const char *flags)
{
    link_pause_after(100000);
    Program *copy = target_start("copy %s", flags);
    link_wait_paused();
    return copy;
}

static void assert_ends_on_its_first_lease(Program *copy, const char *export)
{
    link_resume();
    assert_exit(copy, 0);
    assert_same_rows();
    cr_assert(text_count(program_err(serve_program()), text("on \"%s\" taken", export)) == 1);
}

SystemTest(exports, open_only_for_the_certificates_that_they_list)
{
    create_two_tables();
    const char *staging = add_client("staging"), *stranger = add_client("stranger");
    serve_exports(
        text("%s%s", entry("whole", "clients: [target]"), entry("part", "tables: [item], clients: [target, staging]")));

    assert_matches(refusal_of("copy"), "(?s)several exports.*\"whole\", \"part\"");
    const char *refusal = refusal_of(text("copy --tls %s", stranger));
    assert_contains(refusal, "no export for the certificate \"stranger\"");
    cr_assert(text_count(refusal, "whole|part") == 0, "%s", refusal);
    assert_matches(refusal_of(text("copy --tls %s --export whole", staging)),
                   "(?s)no export \"whole\".*these: \"part\"");
    assert_lacks(program_err(serve_program()), "taken");

    assert_exit(target_run("copy --tls %s", staging), 0);
    assert_value(TARGET, "part.public.item", "SELECT CodeID FROM longhaul.ReplControl");
}

SystemTest(exports, serve_nothing_on_the_lease_of_another_certificates_export)
{
    create_two_tables();
    const char *staging = add_client("staging");
    serve_exports(
        text("%s%s", entry("whole", "clients: [target]"), entry("part", "tables: [item], clients: [staging]")));
    Program *copy = start_held_copy("");

    assert_exit(program_run("/usr/bin/python3 -B '%s/tests/system/borrowed_lease.py' '%s/proto/longhaul.proto'"
                            " 127.0.0.1:%d %s %s hush",
                            PROJECT_DIR, PROJECT_DIR, serve_port(), staging,
                            sql_value(TARGET, "SELECT Lease FROM longhaul.Run")),
                0);
    assert_ends_on_its_first_lease(copy, "whole");
}

static void assert_secrets_stay(const char *keys)
{
    sql_file(SOURCE, "secrets.sql");
    serve_exports(entry("part", keys));

    GString *traces = g_string_new(NULL);
    const char *commands[] = {"copy --dry-run", "copy --table '*.*' --exclude none", "status --json"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        Program *program = target_run("%s", commands[i]);
        assert_exit(program, 0);
        g_string_append(traces, traces_of_program(program));
    }
    g_string_append(traces, traces_in_logs());
    g_string_append(traces, traces_in_database(TARGET));
    assert_text(text_capture(traces->str, "(?i)(.*" SECRET ".*|\\z)"), "");
    assert_value(TARGET, "shown", "SELECT convert_from(lo_get(oid), 'UTF8') FROM pg_largeobject_metadata");
    assert_value(TARGET, "1|1|1", "SELECT o.id, l.id, e.id FROM shop.orders o, shop.line l, shop.event e");
}

SystemTest(exports, let_nothing_out_but_their_tables)
{
    assert_secrets_stay("tables: [shop.orders, shop.line, shop.event_open]");
}

SystemTest(exports, let_nothing_out_of_what_they_exclude)
{
    assert_secrets_stay("exclude: [hush_pay, shop.event_hush, 'hush_schema.*']");
}

SystemTest(exports, answer_for_a_withheld_table_as_for_one_that_does_not_exist)
{
    create_two_tables();
    serve_exports(entry("part", "exclude: [hush]"));

    GString *withheld = g_string_new(refusal_of("check --table hush"));
    g_string_replace(withheld, SECRET, "none", 0);
    assert_text(withheld->str, refusal_of("check --table none"));
    assert_contains(traces_of_program(target_run("check --exclude hush")), "--exclude hush matches nothing");
}

SystemTest(exports, do_not_name_a_withheld_table_in_a_refusal)
{
    role_create(SOURCE, "export_reader", "LOGIN");
    sql(SOURCE,
        "CREATE TABLE item (id int); GRANT SELECT ON item TO export_reader;"
        "CREATE TABLE hush (id serial); ALTER TABLE hush ENABLE ROW LEVEL SECURITY");
    const char *db = database_uri_as(SOURCE, "export_reader");
    serve_exports(text("  - {db: '%s', exclude: [hush]}\n", db));
    Program *check = target_run("check --no-owner");
    assert_lacks(traces_of_program(check), SECRET);
    assert_exit(check, 0);

    write_exports(text("  - {db: '%s', exclude: [hush_misspelt]}\n", db));
    reload();
    assert_lacks(refusal_of("copy"), SECRET);
    assert_contains(program_err(serve_program()), "no table matches hush_misspelt");
}

SystemTest(sighup, changes_the_exports_and_lets_a_lease_go_on)
{
    create_two_tables();
    const char *staging = add_client("staging");
    serve_exports(entry("whole", "clients: [target]"));
    Program *copy = start_held_copy("");

    write_exports(
        text("%s%s", entry("whole", "clients: [target]"), entry("part", "tables: [item], clients: [staging]")));
    assert_contains(reload(), "serving export \"part\"");
    assert_ends_on_its_first_lease(copy, "whole");

    database_reset(TARGET);
    assert_exit(target_run("copy --tls %s", staging), 0);
    assert_value(TARGET, "item", "SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
}

SystemTest(sighup, takes_a_lease_from_a_client_that_is_no_longer_listed)
{
    create_two_tables();
    serve_exports(entry("whole", "clients: [target]"));
    Program *copy = start_held_copy("");

    write_exports(entry("whole", "clients: [staging]"));
    assert_contains(reload(), "reloaded");
    link_reset();
    link_resume();
    cr_assert(program_wait(copy) != 0);
    assert_contains(program_err(copy), "certificate \"target\"");
    cr_assert(sql_number(TARGET, "SELECT count(*) < 20000 FROM hush"));
}

SystemTest(sighup, changes_the_certificates_and_lets_a_lease_go_on)
{
    create_two_tables();
    serve_start("");
    program_stop(start_held_copy(""), SIGKILL);
    link_resume();

    const char *other = certificates_make("other");
    assert_exit(program_run("cp -r %s/source %s", other, certificates()), 0);
    assert_contains(reload(), "reloaded");

    Program *check = target_run("check");
    cr_assert(program_wait(check) != 0);
    assert_contains(program_err(check), "certificate");
    assert_ends_on_its_first_lease(target_start("copy --tls %s/target", other), database_name());
}

SystemTest(sighup, changes_nothing_if_a_file_is_broken)
{
    create_two_tables();
    serve_exports(entry("part", "tables: [item]"));
    const char *broken[] = {entry("part", "tabels: [item]"), "  - {name: [",
                            text("%s%s", entry("whole", ""), entry("part", "tables: [item]")),
                            text("  - {name: part, db: '%s_none'}\n", database_uri(SOURCE))};
    for (size_t i = 0; i < G_N_ELEMENTS(broken); i++) {
        write_exports(broken[i]);
        assert_contains(reload(), "nothing has changed");
    }
    write_exports(entry("part", ""));
    test_file("certificates/source/tls.crt", "half a certificate");
    assert_contains(reload(), "nothing has changed");

    assert_exit(target_run("copy"), 0);
    assert_value(TARGET, "part.public.item", "SELECT CodeID FROM longhaul.ReplControl");
}

static void assert_lease_ends_with(const char *name, const char *keys)
{
    create_two_tables();
    serve_exports(entry("whole", ""));
    Program *copy = start_held_copy("");

    write_exports(entry(name, keys));
    assert_contains(reload(), "reloaded");
    link_reset();
    link_resume();

    assert_exit(copy, 2);
    assert_contains(program_err(serve_program()), "no longer offers");
    cr_assert(sql_number(TARGET, "SELECT count(*) < 20000 FROM hush"));
}

SystemTest(sighup, ends_a_lease_on_a_table_that_is_now_excluded)
{
    assert_lease_ends_with("whole", "exclude: [hush]");
}

SystemTest(sighup, ends_a_lease_on_an_export_that_is_gone)
{
    assert_lease_ends_with("part", "tables: [item]");
}

SystemTest(exports, do_not_name_the_withheld_owner_of_a_sequence_that_they_serve)
{
    sql(SOURCE,
        "CREATE TABLE hush (hush_id int); CREATE SEQUENCE ticket OWNED BY hush.hush_id;"
        "CREATE TABLE item (id int DEFAULT nextval('ticket'))");
    serve_exports(entry("part", "tables: [item]"));

    Program *client = program_run("/usr/bin/python3 '%s/tests/system/foreign_client.py' '%s/proto/longhaul.proto'"
                                  " 127.0.0.1:%d '%s/target' closing",
                                  PROJECT_DIR, PROJECT_DIR, serve_port(), certificates());

    assert_exit(client, 0);
    assert_contains(program_out(client), "ticket");
    assert_lacks(program_out(client), SECRET);
}
