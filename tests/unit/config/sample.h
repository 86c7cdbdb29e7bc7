/* A small program with a setting of each kind. */
#pragma once

#include "common/config/invocation.h"

enum {
    SAMPLE_COPY,
    SAMPLE_SHOW,
};

typedef struct {
    const char *db, *from, *log_dir;
    int64_t jobs, wait_ms;
    bool truncate;
    GStrv tables, properties, hosts;
} SampleOptions;

/* What the latest sample_accept parsed. */
extern SampleOptions options;

/* Each takes what follows the program's name, as a shell would. */
Invocation *sample_accept(const char *line);

/* Asserts that the line is refused, and that the printed error holds `part`. */
void sample_refuse(const char *line, const char *part);

/* The error as it would be printed. */
char *sample_refusal(const char *line);

void sample_assert_list(GStrv list, const char *joined);
