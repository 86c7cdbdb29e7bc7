/* However the agents are given their passwords, they pass them on to nobody but the databases. */
#include <sys/stat.h>

#include "tests/system/harness/harness.h"
#include "tests/system/harness/traces.h"

#define PASSWORD "sesame"

static void require_passwords(void)
{
    const char *rules = test_file("pg_hba.conf", "host all postgres all trust\nhost all all all scram-sha-256\n");
    for (Side side = SOURCE; side <= TARGET; side++) {
        cluster_use_private(side, text("hba_file = '%s'", rules));
        role_create(side, "keyholder", "LOGIN SUPERUSER PASSWORD '" PASSWORD "'");
    }
    sql(SOURCE, "CREATE TABLE t AS SELECT generate_series(1, 3) AS id");
}

static char *arguments_of_children(pid_t parent)
{
    GString *all = g_string_new(NULL);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *pid; (pid = g_dir_read_name(processes));) {
        char *arguments = NULL;
        size_t size = 0;
        if (g_ascii_isdigit(*pid) && strstr(text_of_file(text("/proc/%s/status", pid)), text("\nPPid:\t%d\n", parent)))
            g_file_get_contents(text("/proc/%s/cmdline", pid), &arguments, &size, NULL);
        for (size_t at = 0; at < size; at += strlen(arguments + at) + 1)
            g_string_append_printf(all, "%s ", arguments + at);
    }
    return g_string_free(all, false);
}

/* Copies as `login`, which is a role with or without a password, and looks wherever a password could show. */
static void assert_password_stays_secret(const char *login)
{
    Program *serve = serve_start(text("--db %s", database_uri_as(SOURCE, login)));
    target_use_role(login);
    database_reset(TARGET);
    sql(TARGET, "CREATE TABLE t (id int CHECK (id < 3))");

    /* Only pg_dump reads this catalog, so it stands still while its arguments are read. */
    Session *blocker = session_open(SOURCE);
    session_sql(blocker, "BEGIN; LOCK pg_ts_template");
    Program *copy = target_start("copy");
    wait_until(sql_number(SOURCE, "SELECT count(*) FROM pg_locks WHERE NOT granted"));
    const char *arguments = arguments_of_children(program_pid(serve));
    session_close(blocker);
    assert_matches(arguments, "pg_dump .*keyholder");
    assert_lacks(arguments, PASSWORD);

    assert_exit(copy, 3);
    assert_lacks(traces_of_program(copy), PASSWORD);
    assert_lacks(traces_of_program(target_run("status")), PASSWORD);
    assert_lacks(traces_of_program(target_run("status --json")), PASSWORD);
    assert_lacks(traces_of_program(target_run("queue")), PASSWORD);
    assert_lacks(traces_in_logs(), PASSWORD);
    assert_lacks(traces_in_database(TARGET), PASSWORD);
    cr_assert(serve_stop(SIGTERM) == 0);
    assert_lacks(traces_of_program(serve), PASSWORD);
}

SystemTest(passwords, stay_secret_in_a_uri_in_the_environment_and_in_a_file)
{
    require_passwords();
    assert_password_stays_secret("keyholder:" PASSWORD);

    g_setenv("PGPASSWORD", PASSWORD, true);
    assert_password_stays_secret("keyholder");
    g_unsetenv("PGPASSWORD");

    const char *file = test_file("pgpass", "*:*:*:keyholder:" PASSWORD "\n");
    cr_assert(chmod(file, 0600) == 0);
    g_setenv("PGPASSFILE", file, true);
    assert_password_stays_secret("keyholder");
}

SystemTest(passwords, stay_secret_when_the_connection_string_is_wrong)
{
    const char *address = text("127.0.0.1:%d", cluster_port(TARGET));
    const char *mistakes[] = {
        text("postgresql://nobody:" PASSWORD "@%s/none", address),
        text("postgresql://nobody:" PASSWORD "%%zz@%s/none", address),
        text("postgresql://nobody:" PASSWORD "@%s/none?sslmod=require", address),
        text("postgresql://nobody@%s/none?password=" PASSWORD "=", address),
        text("postgresql://nobody:" PASSWORD "@[::1/none"),
        text("host=127.0.0.1 port=%d password=open " PASSWORD, cluster_port(TARGET)),
        text("postgresql+psycopg2://nobody:" PASSWORD "@%s/none", address),
    };
    /* A string that libpq takes for a mere name leads to the test's server too. */
    g_setenv("PGHOST", "127.0.0.1", true);
    g_setenv("PGPORT", text("%d", cluster_port(TARGET)), true);
    g_setenv("PGUSER", "postgres", true);
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        Program *programs[] = {
            target_start("status --db '%s'", mistakes[i]),
            program_start("longhaul-source serve --db '%s' --listen 127.0.0.1:%d --tls %s/source", mistakes[i],
                          serve_port(), certificates()),
        };
        for (size_t j = 0; j < G_N_ELEMENTS(programs); j++) {
            const char *said = traces_of_program(programs[j]);
            assert_contains(said, "error: ");
            cr_expect(!strstr(said, PASSWORD), "--db %s gave:\n%s", mistakes[i], said);
        }
    }
}
