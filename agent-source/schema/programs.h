/* Finds and runs PostgreSQL's client programs. */
#pragma once

#include <unistd.h>

#include "common/pg/session.h"

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

/* The folder of a pg_dump and pg_restore that suit the session's server. The session is outside any transaction. */
MUST_CHECK char *programs_find(Session *session, const Stop *stop, GError **error);

/* A program that has been started. Freeing it ends it. */
typedef struct Running Running;

/* Starts a program with `input` as its standard input, or none if that is -1. */
MUST_CHECK Running *programs_start(char *const *arguments, char *const *environment, int input, GError **error);
void programs_free(Running *running);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Running, programs_free)

/* Waits for its end, once. Returns a file with its output, or -1. */
MUST_CHECK Descriptor programs_finish(Running *running, const Stop *stop, GError **error);

/* Runs a program to its end, and returns its output as text. */
MUST_CHECK char *programs_read(char *const *arguments, int input, const Stop *stop, GError **error);
