/* A copy that stands still half-way, for a test to strike at. */
#pragma once

#include "tests/system/harness/program.h"

enum {
    MIDWAY_ROWS = 20000
};

/*
 * Creates three tables (id int PRIMARY KEY, v text) at the source, named for where midway_copy leaves them:
 * finished, halfway and waiting. halfway has the ids 1 to MIDWAY_ROWS, and is nearly all that the link carries.
 */
void midway_create_tables(void);

/* The same tables at the target, empty. `kind` is "TABLE" or "UNLOGGED TABLE". */
void midway_create_target_tables(const char *kind);

/* Starts `copy` with `flags`, and returns once the link is paused and some rows of halfway are committed. */
Program *midway_copy(const char *flags);

/* The same, and then kills the copy and lets the link go on. */
void midway_copy_and_kill(const char *flags);

/* Names the transaction that wrote the table's first row at the target, so it changes when the table is reloaded. */
char *midway_writer(const char *table);
