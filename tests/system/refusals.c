/* What is wrong before a copy begins is reported with its fix, and nothing is changed. */
#include "tests/system/harness/harness.h"

/* Returns what the copy said. */
static char *refused_copy(const char *flags, int status)
{
    char *schema = database_schema(TARGET);
    Program *copy = target_run("copy %s", flags);
    assert_exit(copy, status);
    assert_text(database_schema(TARGET), schema);
    assert_value(TARGET, "", "SELECT to_regnamespace('longhaul')");
    return program_err(copy);
}

SystemTest(refusals, an_address_where_no_agent_listens)
{
    char *address = text("127.0.0.1:%d", port_reserve());
    char *said = refused_copy(text("--from %s", address), 1);
    assert_contains(said, address);
    assert_matches(said, "^hint: .*(--from|serve)");
}

SystemTest(refusals, the_databases_port_in_place_of_the_agents)
{
    char *said = refused_copy(text("--from 127.0.0.1:%d", cluster_port(SOURCE)), 1);
    assert_matches(said, "^hint: .*--from");
}

SystemTest(refusals, a_certificate_of_another_authority)
{
    char *said = refused_copy(text("--tls '%s/target'", certificates_make("other")), 2);
    assert_contains(said, "certificate");
    assert_matches(said, "^hint: .*pair");
}

SystemTest(refusals, a_host_name_that_the_certificate_lacks)
{
    char *folder = test_path("elsewhere");
    assert_exit(program_run("longhaul-source pair --host db.example.org --out '%s'", folder), 0);
    serve_start(text("--tls '%s/source'", folder));

    char *said = refused_copy(text("--tls '%s/target'", folder), 2);
    assert_contains(said, "certificate");
    assert_matches(said, "^hint: .*--host");
}

SystemTest(refusals, the_other_agents_certificate)
{
    assert_contains(refused_copy(text("--tls '%s/source'", certificates()), 2),
                    text("--tls '%s/target'", certificates()));
}

SystemTest(refusals, a_target_database_that_does_not_exist)
{
    char *said = refused_copy(text("--db %s_absent", database_uri(TARGET)), 1);
    assert_contains(said, "does not exist");
    assert_matches(said, "CREATE DATABASE|createdb");
}

SystemTest(refusals, the_source_database_as_its_own_target)
{
    sql(SOURCE, "CREATE TABLE t AS SELECT 1 AS id");
    Program *copy = target_run("copy --truncate --db %s", database_uri(SOURCE));
    assert_exit(copy, 2);
    assert_contains(program_err(copy), "--db");
    assert_value(SOURCE, "1|", "SELECT id, to_regnamespace('longhaul') FROM t");
}

SystemTest(refusals, a_wrong_option_export_or_pattern)
{
    assert_contains(refused_copy("--job 2", 2), "--jobs");
    assert_contains(refused_copy("--export absent", 2), database_name());
    assert_contains(refused_copy("--table absent", 2), "no table matches --table absent");
    assert_contains(refused_copy("--table a.b.c", 2), "SCHEMA.TABLE");
}

SystemTest(refusals, missing_roles_all_at_once)
{
    const char *const roles[] = {"lacking_owner", "\"Lacking Reader\"", "lacking_subject", "lacking_keeper"};
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        role_create(SOURCE, roles[i], "");
    sql(SOURCE,
        "CREATE TABLE t (id int); ALTER TABLE t OWNER TO %s; GRANT SELECT (id) ON t TO %s;"
        "CREATE POLICY p ON t TO postgres, %s USING (true);"
        "SELECT lo_create(1001); ALTER LARGE OBJECT 1001 OWNER TO %s",
        roles[0], roles[1], roles[2], roles[3]);

    char *said = refused_copy("", 2);
    assert_contains(said, "--no-owner");
    sql(TARGET, "%s", text_capture(said, "((\\s*CREATE ROLE .*;)+)"));
    assert_exit(target_run("copy"), 0);
    assert_same();
}

SystemTest(refusals, an_extension_that_the_target_lacks)
{
    /* Both servers share one installation, so the source's extension takes a name that no package has. */
    sql(SOURCE, "CREATE EXTENSION citext; UPDATE pg_extension SET extname = 'unpackaged' WHERE extname = 'citext'");
    char *said = refused_copy("", 2);
    assert_contains(said, "extension unpackaged");
    assert_contains(said, "unpackaged.control");
}

SystemTest(refusals, a_target_table_that_holds_rows)
{
    sql(SOURCE, "CREATE TABLE other AS SELECT 1 AS id; CREATE TABLE t AS SELECT 1 AS id");
    sql(TARGET, "CREATE TABLE t AS SELECT 7 AS id");

    char *said = refused_copy("", 2);
    assert_matches(said, "\\bt\\b.* already holds rows");
    assert_contains(said, "--truncate");
    assert_value(TARGET, "7", "TABLE t");
    wait_until(!sql_number(SOURCE,
                           "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database"
                           " WHERE datname = current_database() AND relation = 't'::regclass"));
}

SystemTest(refusals, serving_a_database_that_does_not_exist_or_a_port_in_use)
{
    const char *serve =
        text("longhaul-source serve --tls '%s/source' --listen 127.0.0.1:%d", certificates(), serve_port());
    Program *absent = program_run("%s --db %s_absent", serve, database_uri(SOURCE));
    assert_exit(absent, 1);
    assert_contains(program_err(absent), "does not exist");

    serve_program();
    Program *second = program_run("%s --db %s", serve, database_uri(SOURCE));
    assert_exit(second, 2);
    assert_contains(program_err(second), "--listen");
}
