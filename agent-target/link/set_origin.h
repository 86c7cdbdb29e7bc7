/* A set file as a link's origin: a source whose one lease never ends, and is named after the file's contents. */
#pragma once

#include "agent-target/link/origin.h"

/* Refuses a file that is cut or damaged, for which it reads all of it. `db` is the target, and must outlive it. */
MUST_CHECK Origin *set_origin_new(const char *path, const char *db, GError **error);
