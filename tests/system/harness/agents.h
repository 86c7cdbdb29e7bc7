/* The two agents, with the flags that every test would repeat filled in. A flag that the test gives wins. */
#pragma once

#include "tests/system/harness/program.h"

/* Runs `pair` for 127.0.0.1, and returns the folder that holds source/ and target/. Each name is another pair. */
char *certificates_make(const char *name);

/* The pair that the agents use unless they are given --tls. */
const char *certificates(void);

/*
 * Starts `longhaul-source serve` with `flags`, or "", and waits until it serves. --db, --listen and --tls are filled
 * in unless there is --config. A test needs it only for flags, or to start the agent again, which keeps its port.
 */
Program *serve_start(const char *flags);

/* Signals the source agent, and returns its exit status. */
int serve_stop(int signal_number);

/* The source agent that was started last, which is started now if there has been none. */
Program *serve_program(void);
int serve_port(void);

/*
 * Starts a command of longhaul-target such as "copy --jobs 2" in the background, or runs it to its end. Unless
 * there is --config, --db is filled in, and for a command that needs the source also --from, --tls and --log-dir.
 * They lead through the link and the tripwire once the test uses those.
 */
Program *target_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
Program *target_run(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Where extract writes, alone in its folder. */
const char *set_file(void);

/* Starts `longhaul-source extract` with --db, --out and --log-dir filled in, or runs it and requires status 0. */
Program *extract_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
void extract(const char *flags);

/* Runs a command of longhaul-target on that file. */
Program *from_file_run(const char *command);

/* Runs a command, and kills it in place of its first request to its database that matches `pattern`. */
void target_kill_at(const char *pattern, const char *command);

/* Makes the later commands of longhaul-target log in as `role` instead of postgres. */
void target_use_role(const char *role);

/* The log of `table` (schema.table), which is empty if there is none. */
char *table_log(const char *table);

/* For the harness: stops the source agent as its user would, so that its leaks are reported. */
void agents_finish(void);
