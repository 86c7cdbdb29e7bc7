/* Masks, and that nothing unmasked or unchosen leaves the source. */
#include "tests/system/harness/harness.h"
#include "tests/system/harness/traces.h"

/* The clinic's rule file, with `old` replaced. */
static char *edited(const char *old, const char *new)
{
    GString *rules = g_string_new(text_of_file(PROJECT_DIR "/tests/system/schemas/clinic.yaml"));
    cr_assert(!*old || g_string_replace(rules, old, new, 1) == 1, "the file lacks %s", old);
    return test_file("clinic.yaml", rules->str);
}

static void create_clinic(void)
{
    sql_file(SOURCE, "schemas/clinic.sql");
}

static void serve_clinic(const char *old, const char *new)
{
    serve_start(text("--subset %s", edited(old, new)));
}

static void assert_no_secret(const char *traces)
{
    assert_text(text_capture(traces, "(?i)(.*(?:hush|68757368).*|\\z)"), "");
}

/* Returns what the command said. */
static char *run_discreetly(const char *command, int status)
{
    Program *program = target_run("%s", command);
    assert_exit(program, status);
    assert_no_secret(text("%s%s%s%s", traces_of_program(program), traces_in_logs(), traces_in_database(TARGET),
                          program_err(serve_program())));
    return traces_of_program(program);
}

/* Returns what the check printed. */
static char *ask_as_client(const char *check)
{
    Program *client = program_run("/usr/bin/python3 -B '%s/tests/system/subset_client.py' '%s/proto/longhaul.proto'"
                                  " 127.0.0.1:%d '%s/target' %s",
                                  PROJECT_DIR, PROJECT_DIR, serve_port(), certificates(), check);
    assert_exit(client, 0);
    return program_out(client);
}

/* What the agent says as it refuses to start. */
static char *refusal_at_start(const char *old, const char *new)
{
    Program *serve = program_run("longhaul-source serve --db %s --tls %s/source --listen 127.0.0.1:%d --subset %s",
                                 database_uri(SOURCE), certificates(), port_reserve(), edited(old, new));
    assert_exit(serve, 2);
    return program_err(serve);
}

/* What a target is told of a file that passes the checks at the start. */
static char *refusal_of_copy(const char *old, const char *new)
{
    serve_clinic(old, new);
    char *said = run_discreetly("copy", 2);
    assert_value(TARGET, "", "SELECT to_regclass('patient')");
    serve_stop(SIGTERM);
    return said;
}

static void assert_clinic_arrived(void)
{
    assert_value(
        TARGET, "100|100|100|100|100|1 2|0",
        "SELECT (SELECT count(*) FROM patient), (SELECT count(*) FROM visit JOIN patient ON email = patient),"
        " (SELECT count(*) FROM ONLY letter), (SELECT count(*) FROM urgent_letter), (SELECT count(*) FROM names),"
        " (SELECT string_agg(id::text, ' ' ORDER BY id) FROM doctor), (SELECT count(*) FROM payroll)");
    assert_value(TARGET, "P3|P3/north||shown|9",
                 "SELECT name, badge, photo, convert_from(lo_get(scan), 'UTF8'), note"
                 " FROM patient JOIN visit ON email = patient WHERE age = 3");
    assert_value(TARGET, "1", "SELECT count(*) FROM pg_largeobject_metadata");
}

SystemTest(subset_masks, let_nothing_out_through_copy_verify_and_sync)
{
    create_clinic();
    serve_clinic("", "");
    run_discreetly("check", 0);
    run_discreetly("copy", 0);
    assert_clinic_arrived();
    run_discreetly("verify", 0);

    sql(SOURCE,
        "UPDATE patient SET name = 'hush new' WHERE age = 6; UPDATE payroll SET line = 'hush more';"
        "SELECT lo_put(photo, 0, 'hush again') FROM patient WHERE age = 3");
    run_discreetly("verify", 0);
    sql(SOURCE,
        "UPDATE patient SET region = CASE age WHEN 4 THEN 'north' ELSE 'hush west' END WHERE age IN (4, 6);"
        "UPDATE patient SET doctor = 2 WHERE age = 4");
    run_discreetly("verify", 3);
    run_discreetly("sync", 0);
    assert_value(TARGET, "3\n4\n9", "SELECT id FROM visit ORDER BY id LIMIT 3");
    assert_clinic_arrived();
}

SystemTest(subset_masks, let_nothing_into_a_set_file)
{
    create_clinic();
    Program *extract = program_run("longhaul-source extract --db %s --subset %s --out %s --log-dir %s",
                                   database_uri(SOURCE), edited("", ""), test_path("clinic.set"), test_path("logs"));
    assert_exit(extract, 0);
    assert_no_secret(traces_of_program(extract));
    sql(TARGET,
        "CREATE TABLE patient (email text, name text, region text, age int, doctor int, photo oid, scan oid,"
        " badge text)");
    assert_exit(target_run("copy --from-file %s --table patient", test_path("clinic.set")), 0);
    assert_value(TARGET, "P3/north", "SELECT badge FROM patient WHERE age = 3");
    database_reset(TARGET);
    assert_exit(target_run("copy --from-file %s", test_path("clinic.set")), 0);
    assert_clinic_arrived();
    assert_no_secret(text("%s%s", traces_in_logs(), traces_in_database(TARGET)));
}

SystemTest(subset_masks, hold_for_every_read_of_any_client)
{
    create_clinic();
    serve_clinic("", "");
    ask_as_client("reading");
    ask_as_client("requests");
    ask_as_client("summaries");
}

SystemTest(subset_masks, hold_for_reads_of_many_rows)
{
    sql(SOURCE,
        "CREATE TABLE patient AS SELECT 'hush' || g || '@example.org' AS email, g AS age FROM generate_series(1, "
        "120000) g;"
        "ALTER TABLE patient ADD PRIMARY KEY (email)");
    serve_start(
        text("--subset %s",
             test_file("m.yaml",
                       "rules: [{table: patient, where: age % 2 = 0}]\n"
                       "masks: [{table: patient, set: [{column: email, to: md5('hush key' || email)}], keep: all}]")));
    ask_as_client("many");
}

SystemTest(subset_masks, are_not_applied_to_another_table_that_has_taken_the_name)
{
    create_clinic();
    sql(SOURCE, "CREATE SCHEMA other; CREATE TABLE other.patient AS TABLE patient ORDER BY region");
    serve_clinic("", "");
    const char *lease = ask_as_client("opening");
    sql(SOURCE, "ALTER SCHEMA public RENAME TO former; ALTER SCHEMA other RENAME TO public");
    ask_as_client(text("lost %s", lease));
}

SystemTest(subset_masks, put_masked_rows_in_the_queue_and_fetch_them_again_by_masked_key)
{
    create_clinic();
    serve_clinic("", "");
    sql(TARGET,
        "CREATE TABLE patient (email text PRIMARY KEY, name text, region text, age int CHECK (age <> 9),"
        " doctor int, photo oid, scan oid, badge text)");
    run_discreetly("copy --table patient", 3);
    assert_contains(run_discreetly("queue --json", 0), "P9/north");
    sql(TARGET, "ALTER TABLE patient DROP CONSTRAINT patient_age_check");
    sql(SOURCE, "UPDATE patient SET name = 'hush moved' WHERE age = 9");
    run_discreetly("retry", 0);
    assert_value(TARGET, "100|1", "SELECT count(*), count(*) FILTER (WHERE badge = 'P9/north') FROM patient");
}

SystemTest(subset_masks, that_fail_tell_only_the_sqlstate_and_the_place)
{
    create_clinic();
    assert_matches(refusal_of_copy("\"'P' || age\"", "name::int"),
                   "clinic.yaml:7: a mask of public.patient failed with SQLSTATE 22P02");
    assert_contains(refusal_of_copy("\"'P' || age\"", "name || name || name"), "SQLSTATE 22001 (value too long");
    assert_contains(refusal_of_copy("\"'P' || age\"", "\"''\""), "SQLSTATE 23514");
    assert_matches(refusal_of_copy("region = 'north'", "name::int > 0"),
                   "clinic.yaml:2: rule 1 \\(patient\\) failed with SQLSTATE 22P02");

    serve_clinic("\"'P' || age\"", "CASE age WHEN 297 THEN name::int ELSE 0 END");
    ask_as_client("failing");
    assert_contains(run_discreetly("copy", 1), "a mask of public.patient failed with SQLSTATE 22P02");
    serve_stop(SIGTERM);
    serve_clinic("", "");
    run_discreetly("copy", 0);
    assert_clinic_arrived();
}

SystemTest(subset_masks, keep_what_their_functions_raise_at_the_source)
{
    create_clinic();
    sql(SOURCE,
        "CREATE FUNCTION noisy(name text, age int) RETURNS text STABLE LANGUAGE plpgsql AS $$ BEGIN"
        " RAISE WARNING '%%', name;"
        " IF age = 297 THEN RAISE '%%', name USING DETAIL = name, HINT = name, ERRCODE = '22012'; END IF;"
        " RETURN 'P'; END $$");
    serve_clinic("\"'P' || age\"", "'noisy(name, age)'");
    assert_contains(run_discreetly("copy", 1), "SQLSTATE 22012");
    assert_lacks(program_err(serve_program()), "renamed");
}

SystemTest(subset_masks, are_not_evaluated_on_rows_that_are_left_out)
{
    create_clinic();
    serve_clinic("\"'P' || age\"", "\"CASE region WHEN 'north' THEN 'P' || age ELSE name::int::text END\"");
    run_discreetly("copy", 0);
    assert_clinic_arrived();
}

SystemTest(subset_masks, stop_the_run_for_a_new_column_or_a_new_table_with_rows)
{
    create_clinic();
    serve_clinic("", "");
    sql(SOURCE, "ALTER TABLE urgent_letter ADD fax text DEFAULT 'none'");
    assert_contains(run_discreetly("copy", 2), "the masks of public.urgent_letter do not list \"fax\"");
    sql(SOURCE,
        "ALTER TABLE urgent_letter DROP fax; CREATE TABLE ward AS SELECT 'hush ward' AS name, 2 AS id;"
        "ALTER TABLE ward ADD UNIQUE (id); ALTER TABLE patient ADD FOREIGN KEY (doctor) REFERENCES ward (id) NOT "
        "VALID");
    assert_contains(run_discreetly("copy --table doctor", 2),
                    "does not list every table that yields rows: public.ward");
    assert_no_lease();
}

SystemTest(subset_masks, without_rules_cover_every_row_and_every_table_that_has_any)
{
    sql(SOURCE,
        "CREATE TABLE t AS SELECT g AS id, 'hush' AS v, 'pg_class'::regclass AS r FROM generate_series(1, 50) g;"
        "UPDATE t SET r = 't'; CREATE TABLE vacant (v text)");
    serve_start(text("--subset %s",
                     test_file("m.yaml", "masks: [{table: t, set: [{column: v, to: id * 2 -- twice}], keep: all}]")));
    run_discreetly("copy", 0);
    assert_value(TARGET, "50|2550|t", "SELECT count(*), sum(v::int), min(r::text) FROM t");
    run_discreetly("verify", 0);
    sql(SOURCE, "INSERT INTO vacant VALUES ('hush')");
    assert_contains(run_discreetly("sync", 2), "public.vacant");
}

SystemTest(subset_masks, that_would_break_a_foreign_key_are_refused)
{
    create_clinic();
    assert_contains(refusal_at_start("- {column: patient, to: \"md5('hush key' || visit.patient)\"}\n"
                                     "      - {column: note, to: length(note)}\n    keep: [",
                                     "- {column: note, to: NULL}\n    keep: [patient, "),
                    "\"email\" of public.patient is masked, but \"patient\" of public.visit_");
    assert_contains(refusal_of_copy("'hush key' || visit.patient", "visit.patient"),
                    "would break foreign key visit_patient_fkey of public.visit");
    assert_contains(refusal_of_copy("keep: all", "set: [{column: chief, to: 'coalesce(chief, 7)'}]\n    keep: all"),
                    "would break foreign key doctor_chief_fkey");

    serve_clinic("\"md5('hush key' || visit.patient)\"", "NULL");
    run_discreetly("copy", 0);
    assert_value(TARGET, "100|0", "SELECT count(*), count(patient) FROM visit");
}

SystemTest(subset_masks, that_are_not_repeatable_are_refused)
{
    create_clinic();
    sql(SOURCE,
        "CREATE FUNCTION tick() RETURNS text STABLE LANGUAGE plpgsql AS"
        " $$ BEGIN RETURN to_char(now(), 'SSUS'); END $$");
    const char *fickle[] = {"random()",          "(SELECT gen_random_uuid())", "NOW()", "current_date - age",
                            "\"'Today'::date\"", "age(make_date(2000,1,age))", "ctid"};
    for (size_t i = 0; i < G_N_ELEMENTS(fickle); i++)
        assert_matches(
            refusal_at_start("{column: name, to: \"'P' || age\"}", text("column: name\n        to: %s", fickle[i])),
            "clinic.yaml:10: the mask of \"name\" in public.patient: it is not repeatable");
    assert_contains(refusal_at_start("region = 'north'", "random() < 0.5"), "rule 1 (patient): it is not repeatable");
    assert_contains(refusal_at_start("\"'P' || age\"", "row_number() OVER ()"), "window functions are not allowed");
    assert_contains(refusal_of_copy("\"'P' || age\"", "tick()"), "not repeatable");

    serve_clinic("\"'P' || age\"", "\"'today'\"");
    run_discreetly("check", 0);
}

SystemTest(subset_masks, that_would_have_no_effect_are_refused)
{
    create_clinic();
    assert_contains(refusal_at_start("masks:\n", "masks:\n  - {table: '*.*', keep: all}\n"), "would not be masked");
    assert_contains(refusal_at_start("masks:\n", "masks:\n  - {table: '*_old', keep: all}\n"),
                    "column \"patient\" of public.visit_old would not be masked");
    assert_contains(refusal_at_start("column: photo", "column: phto"), "Did you mean \"photo\"?");
    assert_contains(refusal_at_start("table: letter", "table: public.leter"), "Did you mean public.letter?");
    assert_contains(refusal_at_start("    keep: [region, age, doctor, scan, badge]",
                                     "      - {column: badge, to: NULL}\n    keep: all"),
                    "the column is generated");
}

SystemTest(subset_masks, on_a_partition_key_send_rows_to_their_new_partitions)
{
    create_clinic();
    serve_clinic("    keep: [id, year]", "      - {column: year, to: 1900}\n    keep: [id]");
    assert_contains(run_discreetly("copy --table visit_new", 2), "without the other partitions");
    run_discreetly("copy", 0);
    assert_value(TARGET, "100", "SELECT count(*) FROM visit_old");
    run_discreetly("verify", 0);
}

SystemTest(subset_masks, of_a_withheld_table_apply_to_the_partitions_that_are_offered)
{
    create_clinic();
    const char *masks =
        test_file("m.yaml",
                  "masks:\n"
                  "  - {table: visit, set: [{column: patient, to: NULL}, {column: note, to: NULL}], keep: all}\n"
                  "  - {table: payroll, keep: [line]}\n"
                  "  - {table: '*.*', keep: all}\n");
    serve_start(text("--config %s",
                     test_file("source.yaml",
                               text("listen: 127.0.0.1:%d\ntls: %s/source\n"
                                    "exports: [{db: '%s', tables: [visit_old], subset: %s}]",
                                    serve_port(), certificates(), database_uri(SOURCE), masks))));
    run_discreetly("copy", 0);
    assert_value(TARGET, "150", "SELECT count(*) FROM visit");
}

SystemTest(subset_masks, and_rules_apply_to_an_extensions_configuration)
{
    sql(SOURCE,
        "CREATE EXTENSION citext; CREATE TABLE option (id int PRIMARY KEY, v text, standard bool);"
        "INSERT INTO option SELECT g, 'hush', g < 3 FROM generate_series(1, 9) g; ALTER EXTENSION citext ADD TABLE "
        "option;"
        "UPDATE pg_extension SET extconfig = ARRAY['option'::regclass::oid], extcondition = '{WHERE NOT standard}'"
        " WHERE extname = 'citext'");
    sql(TARGET,
        "CREATE EXTENSION citext; CREATE TABLE option (id int PRIMARY KEY, v text, standard bool);"
        "ALTER EXTENSION citext ADD TABLE option");
    serve_start(text("--subset %s",
                     test_file("m.yaml",
                               "rules: [{table: option, limit: 2}]\n"
                               "masks: [{table: option, set: [{column: v, to: id}], keep: all}]")));
    run_discreetly("copy", 0);
    assert_value(TARGET, "3|3\n4|4", "SELECT id, v FROM option ORDER BY id");
}

SystemTest(subset_masks, from_the_manuals_recipes_keep_joins_and_unique_constraints)
{
    sql(SOURCE,
        "CREATE TABLE person (id int PRIMARY KEY, email varchar(60) UNIQUE, token uuid UNIQUE, name text, phone text,"
        " born date, profile jsonb, notes text, country text);"
        "INSERT INTO person SELECT g * 7, 'hush' || g, md5(g::text)::uuid, 'hush', 'hush' || g, '2000-01-01',"
        " '{\"ssn\": \"hush\", \"a\": 1}', 'hush', 'BR' FROM generate_series(-500, 1499) g;"
        "CREATE TABLE purchase AS SELECT id, id AS person_id, 1 AS total FROM person;"
        "ALTER TABLE purchase ADD FOREIGN KEY (person_id) REFERENCES person");
    const char *recipes =
        test_file("recipes.yaml",
                  text_capture(text_of_file(PROJECT_DIR "/docs/subsets.md"), "(?s)## Recipes.*?```yaml\n(.*?)```"));
    g_setenv("PGOPTIONS", "-c mask.key=hush1", true);
    serve_start(text("--subset %s", recipes));
    g_unsetenv("PGOPTIONS");
    run_discreetly("copy", 0);
    run_discreetly("verify", 0);
    assert_value(TARGET, "2000|2000|0|61",
                 "SELECT count(DISTINCT email), count(DISTINCT token), count(*) FILTER (WHERE p.id = u.id),"
                 " count(DISTINCT born) FROM person p JOIN purchase u ON p.id = person_id");

    serve_stop(SIGTERM);
    g_setenv("PGOPTIONS", "-c mask.key=hush2", true);
    serve_start(text("--subset %s", recipes));
    g_unsetenv("PGOPTIONS");
    run_discreetly("verify", 3);
}
