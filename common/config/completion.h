/* Completion for bash. */
#pragma once

#include "common/config/program.h"

/* A script that completes the program's commands, each command's flags, and the flags' files and folders. */
char *completion_script(const Program *program);
