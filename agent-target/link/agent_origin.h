/* A source agent as a link's origin. Each lane is a TCP connection. */
#pragma once

#include "agent-target/link/origin.h"

/* Reads the certificates in the folder `tls`. `address` must outlive the origin. */
MUST_CHECK Origin *agent_origin_new(const char *address, const char *tls, size_t lane_count, GError **error);
