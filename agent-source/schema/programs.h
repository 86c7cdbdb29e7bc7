/* Finds and runs PostgreSQL's client programs. */
#pragma once

#include <unistd.h>

#include "common/pg/session.h"

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

/* The folder of a pg_dump and pg_restore that suit the session's server. The session is outside any transaction. */
MUST_CHECK char *programs_find(Session *session, const Stop *stop, GError **error);

/* Runs a program with `input` as its standard input, or none if that is -1. Returns a file with its output, or -1. */
MUST_CHECK Descriptor programs_run(char *const *arguments, char *const *environment, int input, const Stop *stop,
                                   GError **error);

/* The same, with the output as text. */
MUST_CHECK char *programs_read(char *const *arguments, int input, const Stop *stop, GError **error);
