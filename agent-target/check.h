/* The command check, and --dry-run: everything that a copy or a sync does before its first change. */
#pragma once

#include "agent-target/options.h"

ExitStatus check_rehearse(const TargetOptions *options, bool syncing, GError **error);
