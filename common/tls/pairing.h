/* A pair on disk: the folders source and target, each as credentials_load reads it, and authority. */
#pragma once

#include "common/base/error.h"

/*
 * Writes a new pair into `folder`, which is made if need be. `hosts` are the source's DNS names and IP addresses.
 * It refuses to touch any part of an existing pair, and leaves no part of its own behind if it fails.
 */
MUST_CHECK bool pairing_create(const char *folder, char *const *hosts, GError **error);
