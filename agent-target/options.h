/* What the user asked of longhaul-target, from its flags and its configuration file. */
#pragma once

#include "common/base/error.h"

/* Lists are never NULL. Text without a default is NULL when it was not given. */
typedef struct {
    const char *db;
    const char *from; /* HOST:PORT */
    const char *from_file;
    const char *direct; /* FROM=TO */
    const char *tls;
    const char *export_name;
    const char *log_dir; /* Never NULL: the default is worked out from the environment. */

    GStrv tables, excludes;
    GStrv properties; /* NAME=VALUE: the configuration file's, then the flags', so that the last one wins. */
    int64_t jobs;
    int64_t retry_for_ms;
    int64_t limit_rate;  /* Bytes a second, or 0. */
    const char *metrics; /* HOST:PORT */
    bool truncate, refresh, recreate, no_owner, skip_privileged, dry_run, adopt;

    const char *load_config, *plan;
    const char *on_error; /* "continue" or "abort" */
    int64_t max_errors;   /* Negative for no cap. */
    GStrv objects, parts, dataflows, layers, types;

    bool json, graph, watch, force;
    GStrv discards;
    GStrv arguments; /* What followed the command and was no flag. */
} TargetOptions;

/* The commands. Each returns the exit status, and sets `error` if there is something left to report. */
ExitStatus copy_command(const TargetOptions *options, GError **error);
ExitStatus retry_command(const TargetOptions *options, GError **error);
ExitStatus sync_command(const TargetOptions *options, GError **error);
ExitStatus verify_command(const TargetOptions *options, GError **error);
ExitStatus check_command(const TargetOptions *options, GError **error);
ExitStatus status_command(const TargetOptions *options, GError **error);
ExitStatus limit_command(const TargetOptions *options, GError **error);
ExitStatus queue_command(const TargetOptions *options, GError **error);
ExitStatus property_command(const TargetOptions *options, GError **error);
ExitStatus plan_command(const TargetOptions *options, GError **error);
ExitStatus forget_command(const TargetOptions *options, GError **error);
