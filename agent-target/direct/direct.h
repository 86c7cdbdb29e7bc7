/*
 * A schema of the target database as a link's origin. Its lease is a snapshot, and its batches hold no values, only
 * marks that say which rows the snapshot has. direct/moving.h has the server move those rows.
 */
#pragma once

#include "agent-target/link/origin.h"
#include "agent-target/options.h"

typedef struct {
    char *from, *to;
} DirectSchemas;

/* Reads FROM=TO. The names are as in SQL. */
MUST_CHECK bool direct_parse(const char *text, DirectSchemas *schemas, GError **error);
void direct_schemas_clear(DirectSchemas *schemas);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DirectSchemas, direct_schemas_clear)

/* `options` must outlive the origin. */
MUST_CHECK Origin *direct_new(const TargetOptions *options, size_t lane_count, GError **error);
