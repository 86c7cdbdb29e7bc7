/* What the user asked of longhaul-source, from its flags and its configuration file. */
#pragma once

#include "common/base/error.h"

/* Lists are never NULL. Text without a default is NULL when it was not given. */
typedef struct {
    const char *db;
    const char *subset; /* The rule file for `db`. */
    GPtrArray *exports; /* As at the start. exports_file_read gives them checked, and as they are now. */
    const char *listen; /* HOST:PORT */
    const char *tls;
    const char *metrics; /* HOST:PORT */
    int64_t lease_timeout_ms;
    int64_t max_blocking_ms;
    int64_t max_leases;
    int64_t max_calls;

    const char *export_name;
    GStrv tables, excludes;
    const char *log_dir; /* Never NULL: the default is worked out from the environment. */
    int64_t jobs;
    bool watch, dry_run, estimate, json;

    GStrv hosts;
    const char *out;
    const char *client;
    bool renew;

    const struct Invocation *invocation; /* Where these came from, for reading the configuration file again. */
} SourceOptions;

/* The commands. Each returns the exit status, and sets `error` if there is something left to report. */
ExitStatus pair_command(const SourceOptions *options, GError **error);
ExitStatus serve_command(const SourceOptions *options, GError **error);
ExitStatus extract_command(const SourceOptions *options, GError **error);
