/*
 * The runner. It starts the shared servers and has Criterion run each test in a new process. Its parent only waits
 * for every descendant to end, however that came about, and then removes the run's folder.
 */
#include <criterion/hooks.h>
#include <criterion/options.h>
#include <criterion/stats.h>
#include <ftw.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/system/harness/cluster.h"
#include "tests/system/harness/program.h"
#include "tests/system/harness/test.h"
#include "tests/system/harness/text.h"

enum {
    OPEN_FOLDERS = 16
};

static pid_t runner;

/* Tests free nothing. The agents' leaks are still reported. */
const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
    return "detect_leaks=0";
}

static void show_programs(const struct criterion_test *test)
{
    fprintf(stderr, "What %s/%s ran:\n", test->category, test->name);
    program_show_all(run_path(text("%s.%s", test->category, test->name)));
}

ReportHook(POST_TEST)(struct criterion_test_stats *stats)
{
    if (stats->test_status == CR_STATUS_FAILED)
        show_programs(stats->test);
}

ReportHook(TEST_CRASH)(struct criterion_test_stats *stats)
{
    if (stats->signal == SIGALRM)
        fprintf(stderr, "%s/%s hung for %d s.\n", stats->test->category, stats->test->name, TEST_DEADLINE_S);
    show_programs(stats->test);
}

/* PGBIN names the folder of another PostgreSQL than pg_config's. */
static char *postgres_programs(void)
{
    if (g_getenv("PGBIN"))
        return g_strdup(g_getenv("PGBIN"));
    Program *pg_config = program_run("pg_config --bindir");
    return g_strchomp(program_out(pg_config));
}

/* Keeps the user's own databases, settings and logs out of reach. */
static void set_environment(void)
{
    g_setenv("PATH", text("%s:%s:%s", PROGRAM_DIR, postgres_programs(), g_getenv("PATH")), true);
    for (GStrv name = g_listenv(); *name; name++) {
        if (g_str_has_prefix(*name, "PG"))
            g_unsetenv(*name);
    }
    g_unsetenv("LOGS_DIRECTORY");
    g_setenv("XDG_STATE_HOME", run_path("state"), true);
    g_setenv("LC_ALL", "C.UTF-8", true);
    g_setenv("G_SLICE", "always-malloc", true);
    g_setenv("UBSAN_OPTIONS", "print_stacktrace=1", false);
}

static int run_tests(int argc, char **argv)
{
    struct criterion_test_set *tests = criterion_initialize();
    /* Tests spend much of their time waiting. */
    criterion_options.jobs = 2 * (size_t)g_get_num_processors();
    if (!criterion_handle_args(argc, argv, true))
        return EXIT_SUCCESS;
    set_environment();
    cluster_start_shared();
    bool passed = criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void kill_runner(int signal_number G_GNUC_UNUSED)
{
    kill(runner, SIGKILL);
}

static int wait_for_runner(void)
{
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = kill_runner, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &action, NULL);

    int status = 0;
    for (pid_t ended = 0; ended != runner && ended >= 0;)
        ended = wait(&status);

    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        signal(signals[i], SIG_IGN);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

int main(int argc, char **argv)
{
    umask(022);
    char *folder = g_dir_make_tmp("longhaul-tests-XXXXXX", NULL);
    require(folder && chmod(folder, 0711) == 0, "could not create a temporary folder");
    g_setenv(RUN_FOLDER_VARIABLE, folder, true);

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    runner = fork();
    require(runner >= 0, "could not fork");
    if (runner == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        return run_tests(argc, argv);
    }

    int status = wait_for_runner();
    for (gint64 began_us = g_get_monotonic_time(); waitpid(-1, NULL, WNOHANG | __WALL) >= 0;)
        require(wait_a_moment(began_us), "a test left a process running in %s", folder);
    require(nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0, "could not remove %s", folder);
    return status;
}
