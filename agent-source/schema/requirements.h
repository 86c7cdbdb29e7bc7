/* What the schema's statements expect to find in the target's cluster: roles, extensions and the like. */
#pragma once

#include "common/rpc/messages.h"

/* Collects them, each once, in a response. */
typedef struct Requirements Requirements;

Requirements *requirements_new(WireSchemaResponse *response);
void requirements_free(Requirements *requirements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Requirements, requirements_free)

/* Returns its index in the response. */
uint32_t requirements_add(Requirements *requirements, RequirementKind kind, const char *name);

/* Adds those of the step's SQL, and lists them in the step. */
void requirements_scan(Requirements *requirements, WireStep *step);
