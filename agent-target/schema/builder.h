/*
 * Creates tables, builds indexes and keys and analyzes tables, side by side and while other tables still load. A step
 * that fails here only stays pending: whoever runs it again, alone, reports it.
 */
#pragma once

#include "agent-target/job.h"

typedef struct Builder Builder;

Builder *builder_new(Job *job);
void builder_free(Builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)

/* Runs the steps that must come before the rows. */
MUST_CHECK bool builder_define(Builder *builder, GError **error);

/* Has the table's own indexes built, and then the table analyzed. Any thread may call it. */
void builder_add_table(Builder *builder, Table *table);

/* Has steps [first, end) run, which do not depend on one another. */
void builder_add_steps(Builder *builder, size_t first, size_t end);

/* Has all analyzed that is not yet: tables, their parents and materialized views. */
MUST_CHECK bool builder_add_statistics(Builder *builder, GError **error);

MUST_CHECK bool builder_wait(Builder *builder, GError **error);
