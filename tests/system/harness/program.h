/*
 * Running programs. A command is split into words as a shell would, quotes included, but nothing is expanded.
 * The agents and PostgreSQL's programs are on the path, and g_setenv reaches the programs started after it.
 * A program dies with the process that started it.
 */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <signal.h>

typedef struct Program Program;

/* The status of a program that a signal ended, as a shell gives it. */
#define KILLED_BY(signal_number) (128 + (signal_number))

/* Starts a command in the background, or runs it to its end. */
Program *program_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
Program *program_run(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Starts one of PostgreSQL's server programs, as the user postgres or nobody if this process is root. */
Program *program_start_server(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Waits for its end, and returns its exit status. A sanitizer's report fails the test. */
int program_wait(Program *program);
bool program_is_running(Program *program);
pid_t program_pid(const Program *program);

/* Sends a signal unless it has ended, and waits for its end. */
int program_stop(Program *program, int signal_number);

/* What it has written so far to standard output, and to standard error. */
char *program_out(const Program *program);
char *program_err(const Program *program);

/* Waits until its standard error matches `pattern`. Fails at once if it ends without that. */
void program_wait_for(Program *program, const char *pattern);

/* Waits for its end, and checks its exit status. */
#define assert_exit(program, expected)                                                                                 \
    do {                                                                                                               \
        int exit_seen = program_wait(program), exit_wanted = (expected);                                               \
        cr_assert(exit_seen == exit_wanted, "%s ended with status %d, not %d", #program, exit_seen, exit_wanted);      \
    } while (0)

/* For the harness: kills what still runs but for servers, and looks for sanitizers' reports. */
void program_finish_all(void);

/* For the harness: prints the last commands that were started in `folder`, each with the end of its output. */
void program_show_all(const char *folder);
