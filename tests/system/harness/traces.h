/* What the agents leave behind, for tests that something has not changed or has not got out. */
#pragma once

#include "tests/system/harness/cluster.h"
#include "tests/system/harness/program.h"

/* All that pg_dump finds in the database: rows, large objects and Longhaul's own schema too. */
char *traces_in_database(Side side);

/* The contents of every file in the folder of --log-dir. */
char *traces_in_logs(void);

/* The manifest of the set file, as text. It is found and unpacked as docs/set-files.md describes. */
char *traces_in_manifest(void);

/* Waits for its end, and returns its standard output and standard error. */
char *traces_of_program(Program *program);

/* Checks that the source agent has ended every lease that it took, and that the source database has noticed. */
void assert_no_lease(void);
