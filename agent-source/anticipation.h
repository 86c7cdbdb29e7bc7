/* Guesses what a target will ask for first, so that rows can follow the catalog at once. A wrong guess is harmless. */
#pragma once

#include "agent-source/lease.h"

/* The request that one with an anticipation stands for under that lease, or NULL if there is none. */
WireGetRequest *anticipation_resolve(const WireGetRequest *request, const Lease *lease);
