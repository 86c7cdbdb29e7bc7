/* Answering what a user mistyped. */
#pragma once

#include "common/base/error.h"

/* A search for the name that was probably meant. Set `typed`, and offer each name. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL while nothing offered was close. */
    size_t distance;
} Typo;

void typo_offer(Typo *typo, const char *name);

/* `text` for a message, cut short where it looks like a connection string, which may hold a password. */
char *typo_redact(const char *text);
