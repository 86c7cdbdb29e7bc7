/* The words after a command, sorted into flags and their values. */
#pragma once

#include "common/config/program.h"

/* Text points into the words that were parsed. */
typedef struct {
    GPtrArray *values; /* For each of the program's settings, a GPtrArray of the texts that it was given. */
    const char *config_path;
    const char *arguments[2];
} Flags;

/* `words[0]` is the command. Values are not judged here. It uses getopt_long, so only one thread may call it. */
MUST_CHECK Flags *flags_parse(const Program *program, const Command *command, int count, char **words, GError **error);
void flags_free(Flags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flags, flags_free)

/* The setting with that name, or NULL. */
const Setting *flags_find_setting(const Program *program, const char *name);
