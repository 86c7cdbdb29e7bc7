/* One start of an agent: its command, and its options from the defaults, the configuration file and the flags. */
#pragma once

#include "common/config/program.h"

typedef struct Invocation {
    char *answer;       /* Help, the version or the like. If it is set, print it and run nothing. */
    size_t command;     /* Its place in the program's table. */
    char *arguments[3]; /* What followed the command and was no flag, as a list that ends with NULL. */

    const Program *program;
    GStrv words;
    void *options;
} Invocation;

/*
 * Fills `options`, which must be zeroed and must outlive the result. The result owns what they then point to.
 * Every error is a refusal.
 */
MUST_CHECK Invocation *invocation_parse(const Program *program, void *options, int argc, char **argv, GError **error);

/* Parses the same words into other `options`, with the file as it is now. Only one thread at a time may call it. */
MUST_CHECK Invocation *invocation_repeat(const Invocation *invocation, void *options, GError **error);

void invocation_free(Invocation *invocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocation, invocation_free)

typedef ExitStatus InvocationRun(Invocation *invocation, GError **error);

/* An agent's whole main: parses the words, prints the answer or calls `run`, logs any error, and returns the status. */
int invocation_main(const Program *program, void *options, int argc, char **argv, InvocationRun *run);
