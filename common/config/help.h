/* The text of --help, and the parts of it that the manual shares. */
#pragma once

#include "common/config/program.h"

/* The commands, with an example of each. */
char *help_for_program(const Program *program);

/* One command's flags, defaults and examples. */
char *help_for_command(const Program *program, const Command *command);

/* What --config takes. */
extern const char HELP_FOR_CONFIG[];

/* "--name VALUE" */
char *help_format_flag(const Setting *setting);

/* The setting's help, with its range and units, and with `preset` as its default unless that is NULL. */
char *help_describe(const Setting *setting, const char *preset);

/* What follows the command's name when it is run. */
char *help_synopsis(const Program *program, const Command *command);
