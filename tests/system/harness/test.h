/* A test's life: its definition, its folder and its deadlines. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>

/* Deadlines turn a hang into a failure. They are far beyond what a slow machine needs, and measure nothing. */
enum {
    WAIT_DEADLINE_S = 90,
    TEST_DEADLINE_S = 300,
};

/* Names the folder that holds the servers and every test's folder. The runner sets it. */
#define RUN_FOLDER_VARIABLE "LONGHAUL_TEST_FOLDER"

/* Criterion's Test, which then also stops the agents, fails on a sanitizer's report and drops the databases. */
#define SystemTest(suite, name)                                                                                        \
    static void suite##_##name##_body(void);                                                                           \
    Test(suite, name)                                                                                                  \
    {                                                                                                                  \
        test_run(#suite, #name, suite##_##name##_body);                                                                \
    }                                                                                                                  \
    static void suite##_##name##_body(void)

void test_run(const char *suite, const char *name, void (*body)(void));

/* Gives the test TEST_DEADLINE_S from now. A loop of many copies calls it in each round. */
void test_extend_deadline(void);

/* The path of `name` in the test's folder, and in the folder that all tests share. */
char *test_path(const char *name);
char *run_path(const char *name);

/* Writes a file in the test's folder, and returns its path. */
char *test_file(const char *name, const char *contents);

/* Evaluates `condition` again and again until it holds, for at most WAIT_DEADLINE_S. */
#define wait_until(condition)                                                                                          \
    for (gint64 wait_began_us = g_get_monotonic_time(); !(condition);)                                                 \
    cr_assert(wait_a_moment(wait_began_us), "waited in vain for %s", #condition)

/* Sleeps briefly. Returns false once WAIT_DEADLINE_S have passed since `began_us`. */
bool wait_a_moment(gint64 began_us);

/* Like cr_assert, but the harness can also use it in the runner, where no test is running. */
#define require(condition, ...) ((condition) ? (void)0 : test_fail(__VA_ARGS__))
G_NORETURN void test_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
