/* A file that only its owner can read, and that gets its name only when it is whole and on the disk. */
#pragma once

#include "common/codec/wire.h"

typedef struct Draft Draft;

MUST_CHECK Draft *draft_new(const char *path, GError **error);

/* Unless it was published, nothing of it remains. */
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* Several threads may write at once. */
MUST_CHECK bool draft_write(Draft *draft, uint64_t offset, Span bytes, GError **error);

/* Puts it in the place of whatever has its name. */
MUST_CHECK bool draft_publish(Draft *draft, GError **error);
