/* The command inspect, which both agents have. */
#pragma once

#include "common/base/error.h"

#define INSPECT_COMMAND                                                                                                \
    {                                                                                                                  \
        "inspect", "Check a set file, and list its tables and counts.",                                                \
            "Reads all of a set file and compares it with its checksums. Then says what it was extracted from, and "   \
            "lists its tables with their rows and sizes. It needs no database.",                                       \
            "SETFILE",                                                                                                 \
        {                                                                                                              \
            "shop.lhset", "shop.lhset --json"                                                                          \
        }                                                                                                              \
    }

/* Prints to standard output. `path` is NULL if the user gave none. */
ExitStatus inspect_set_file(const char *path, bool json, GError **error);
