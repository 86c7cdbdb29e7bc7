/* The text of --help. */
#pragma once

#include "common/config/program.h"

/* The commands, with an example of each. */
char *help_for_program(const Program *program);

/* One command's flags, defaults and examples. */
char *help_for_command(const Program *program, const Command *command);
