/*
 * A pair on disk: the folder authority, and for the source and each target a folder as credentials_load reads it,
 * named like its certificate. Keys are for their owner alone. In a set-group-ID folder, that group may read the
 * agents' too, but never the authority's.
 */
#pragma once

#include "common/base/error.h"

/*
 * Writes a new pair into `folder`, which is made if need be. `hosts` are the source's DNS names and IP addresses.
 * It refuses to touch any part of an existing pair, and leaves no part of its own behind if it fails.
 */
MUST_CHECK bool pairing_create(const char *folder, char *const *hosts, GError **error);

/* Adds a target called `name` to an existing pair. */
MUST_CHECK bool pairing_add_client(const char *folder, const char *name, GError **error);

/*
 * Gives the authority and every agent's certificate new dates, and returns the agents' names in order. Keys, names
 * and hosts stay, so old and new files work together until the old ones end.
 */
MUST_CHECK GStrv pairing_renew(const char *folder, GError **error);
