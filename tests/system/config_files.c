/* Both agents' configuration files, as people write and save them. */
#include "tests/system/harness/harness.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void create_tables(void)
{
    sql(SOURCE,
        "CREATE TABLE \"dépôt\" AS SELECT generate_series(1, 50) AS id;"
        "CREATE TABLE orders AS SELECT 1 AS id; CREATE TABLE secrets AS SELECT 2 AS id");
}

/* Copies with these lines in the two files, and returns what arrived. */
static char *copy_with(const char *name, const char *source_lines, const char *job_lines)
{
    char *source =
        test_file(text("%s-source.yaml", name),
                  text("%slisten: 127.0.0.1:%d\ntls: %s/source\n", source_lines, serve_port(), certificates()));
    serve_start(text("--config %s", source));
    char *job = test_file(text("%s-job.yaml", name),
                          text("%sfrom: 127.0.0.1:%d\ntls: %s/target\ndb: %s\nlog-dir: %s\n", job_lines, serve_port(),
                               certificates(), database_uri(TARGET), test_path("logs")));
    assert_exit(target_run("copy --config %s", job), 0);
    cr_assert_eq(serve_stop(SIGTERM), 0);
    return sql_value(TARGET, "SELECT CodeID, CodeVal1, CodeVal3 FROM longhaul.ReplControl ORDER BY 1");
}

SystemTest(config_files, as_windows_saves_them_give_the_same_copy_as_clean_ones)
{
    create_tables();
    char *clean = copy_with("clean",
                            text("exports:\n  - name: café\n    db: %s\n    exclude: [secrets]\nlease-timeout: 2min\n",
                                 database_uri(SOURCE)),
                            "export: café\nexclude: [orders]\njobs: 2\nlimit-rate: 20Mbit\nno-owner: true\n"
                            "property: [BULK_MAX_CACHE=2]\n");
    assert_text(clean, "café.public.dépôt|COMPLETED|Count=50;RowidCache=(0,49) (0,50)");

    database_reset(TARGET);
    char *saved = copy_with("saved",
                            text(BYTE_ORDER_MARK "# Réglages\r\nexports:\r\n- name: \"café\" \r\n  db: '%s'\r\n"
                                                 "  exclude:\r\n  - secrets\r\n\r\nlease-timeout: 2 MIN\r\n",
                                 database_uri(SOURCE)),
                            BYTE_ORDER_MARK "export: café\r\nexclude: [ 'orders' ]\r\njobs: \"2\"  # à voir\r\n"
                                            "limit-rate: 20 MBIT/S\r\nno-owner: Yes\r\n"
                                            "property:\r\n  - \"BULK_MAX_CACHE=2\"\r\n");
    assert_text(saved, clean);
}

SystemTest(config_files, of_a_job_with_a_mistake_are_refused_with_file_and_line)
{
    const char *cases[][2] = {
        {"jobs: 2\r\n\r\nlimit_rate: 1MB\r\n", ":3: unknown key \"limit_rate\"\nhint: Did you mean \"limit-rate\"?"},
        {"jobs: 2\nlimit-rate: 20Mb\n", ":2: limit-rate: \"20Mb\" is not a rate"},
        {"metrics: localhost\n", ":1: metrics: \"localhost\" has no port"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char *path = test_file(text("job-%zu.yaml", i), cases[i][0]);
        Program *copy = program_run("longhaul-target copy --config %s", path);
        assert_exit(copy, 2);
        assert_contains(program_err(copy), text("%s%s", path, cases[i][1]));
    }
}

SystemTest(config_files, with_doubtful_exports_are_refused_with_file_and_line)
{
    const char *cases[][2] = {
        {"exports:\n- db: a\n  client: [x]\n", ":3: unknown key \"client\"\nhint: Did you mean \"clients\"?"},
        {"exports:\n- db: a\n- name: b\n", ":3: key \"db\" is missing"},
        {"exports:\n- db: a\n- db: b\n  name:\n", ":4: name: the value is empty"},
        {"exports:\n- db: a\n  clients: []\n", ":3: \"clients\" is an empty list"},
        {"exports:\n  db: a\n", ":2: \"exports\" takes a list"},
        {"exports:\n- {name: x, db: a}\n- {name: x, db: b}\n", ":3: there is already an export named \"x\""},
        {"exports:\n- {db: a, tables: [t], clients: [x]}\n- {db: b}\n", ":3: this export does not list its clients"},
        {"db: a\nexports:\n- db: b\n", ":3: \"exports\" cannot be combined"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char *path = test_file(text("source-%zu.yaml", i), cases[i][0]);
        Program *serve = program_run("longhaul-source serve --config %s --tls %s/source", path, certificates());
        assert_exit(serve, 2);
        assert_contains(program_err(serve), text("%s%s", path, cases[i][1]));
    }
}
