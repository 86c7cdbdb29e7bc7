#include "tests/system/harness/test.h"

#include <stdio.h>
#include <unistd.h>

#include "tests/system/harness/agents.h"
#include "tests/system/harness/cluster.h"
#include "tests/system/harness/database.h"
#include "tests/system/harness/text.h"

enum {
    MOMENT_US = 10000
};

/* NULL in the runner. */
static char *folder;

void test_run(const char *suite, const char *name, void (*body)(void))
{
    folder = run_path(text("%s.%s", suite, name));
    require(g_mkdir_with_parents(folder, 0755) == 0, "could not create %s", folder);
    test_extend_deadline();

    body();

    agents_finish();
    program_finish_all();
    database_reset(SOURCE);
    database_reset(TARGET);
}

void test_extend_deadline(void)
{
    alarm(TEST_DEADLINE_S);
}

char *run_path(const char *name)
{
    return g_build_filename(g_getenv(RUN_FOLDER_VARIABLE), name, NULL);
}

char *test_path(const char *name)
{
    return folder ? g_build_filename(folder, name, NULL) : run_path(name);
}

char *test_file(const char *name, const char *contents)
{
    char *path = test_path(name);
    require(g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL),
            "could not write %s", path);
    return path;
}

bool wait_a_moment(gint64 began_us)
{
    g_usleep(MOMENT_US);
    return g_get_monotonic_time() - began_us < WAIT_DEADLINE_S * G_TIME_SPAN_SECOND;
}

void test_fail(const char *format, ...)
{
    const char *message = FORMATTED(format);
    if (folder)
        cr_assert_fail("%s", message);
    fprintf(stderr, "system-tests: %s\n", message);
    _exit(EXIT_FAILURE);
}
