/* Load configurations for tests. */
#pragma once

#include "tests/system/harness/harness.h"

/* Writes loads.yaml with these entries of `loads`, each in YAML's flow style, and returns the flag that names it. */
#define LOADS(...) loads_file((const char *const[]){__VA_ARGS__, NULL})
char *loads_file(const char *const *entries);

/* The run's log. */
char *loads_log(void);

/* Checks that the command is refused with a message that matches `pattern`, and leaves the target as it was. */
void loads_assert_refused(const char *command, const char *pattern);
