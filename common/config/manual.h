/* The manual page. */
#pragma once

#include "common/config/program.h"

/* A page of section 1, in roff. It depends on nothing but the program's tables. */
char *manual_page(const Program *program);
