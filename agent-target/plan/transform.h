/*
 * The SQL that turns a source's rows into a destination's, where COPY cannot: for computed columns, and in a direct
 * copy. The target database judges it before anything changes. Nothing here changes anything.
 */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

/* Expressions see the target database's own settings. This gives them to a transaction. */
#define TRANSFORM_SETTINGS "SET LOCAL search_path TO DEFAULT; SET LOCAL TimeZone TO DEFAULT;"

typedef struct Transform Transform;

/* All arguments of the functions below must outlive it. */
Transform *transform_new(Table *table);
void transform_free(Transform *transform);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transform, transform_free)

/* Lets expressions read a column of the source. `to` is the destination's of that name, or NULL. */
void transform_offer(Transform *transform, const WireColumn *from, const WireColumn *to);
void transform_compute(Transform *transform, const char *column, const char *expression);

/* Refuses an expression that does not give one value for a row of what is offered. */
MUST_CHECK bool transform_check(Transform *transform, Session *session, GError **error);

/* After that check: says whether an expression reads the column. */
MUST_CHECK bool transform_reads(const Transform *transform, Session *session, const WireColumn *from, bool *reads,
                                GError **error);

/* Says that a column is the next of those that are fetched, and that it is also loaded as it is. */
void transform_fetch(Transform *transform, const WireColumn *from);
void transform_keep(Transform *transform, const WireColumn *from, const WireColumn *to);

/* Whether a fetched column's binary form cannot be an element of an array. */
bool transform_needs_text(const Transform *transform);

/*
 * Once the table's format is settled: sets its `insert` and its `creation`, if it needs them. Refuses what the
 * destination would not take.
 */
MUST_CHECK bool transform_finish(Transform *transform, Session *session, GError **error);
