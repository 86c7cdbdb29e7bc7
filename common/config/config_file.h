/* An agent's configuration file: YAML whose keys are the names of the agent's flags. */
#pragma once

#include "common/config/program.h"

/* Stores the file's values for `command` in `options`. Keys that only other commands take are passed over. */
MUST_CHECK bool config_file_apply(const char *path, const Program *program, const Command *command, void *options,
                                  GError **error);
