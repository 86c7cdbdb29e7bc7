/* A load configuration, as users write it. docs/loads.md describes the file. */
#pragma once

#include "agent-target/managed/loads.h"

/* Refuses a mistake with its file and line. */
MUST_CHECK Loads *load_file_read(const char *path, GError **error);
