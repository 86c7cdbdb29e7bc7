/*
 * Notices when a file has been saved: written and closed, or renamed into place. It follows the name and not the
 * file, also through a symbolic link.
 */
#pragma once

#include "common/base/stop.h"

typedef struct Saves Saves;

MUST_CHECK Saves *saves_watch(const char *path, GError **error);
void saves_free(Saves *saves);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Saves, saves_free)

/* Waits for a save since the last call, after which the file has been left alone for a moment. Fails on a signal. */
MUST_CHECK bool saves_await(Saves *saves);

/* Whether the file has been touched since then, so that what was read of it may be half of one. */
bool saves_are_pending(Saves *saves);
