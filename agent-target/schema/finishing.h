/* All that comes after the last row, and needs no lease: indexes, keys, grants, views and statistics. */
#pragma once

#include "agent-target/schema/builder.h"

/*
 * A step that cannot succeed as things are is reported and counted in the job's `unfinished`, and the others go
 * on. One that may succeed later, such as for lack of disk, is a failure.
 */
MUST_CHECK bool finishing_run(Job *job, Builder *builder, GError **error);
