/* plan add and plan remove: which load objects the options choose, and what the plan becomes. */
#pragma once

#include "agent-target/managed/loads.h"
#include "agent-target/options.h"

/* Each returns the plan's new objects, and appends what it did to `text`. */
MUST_CHECK Loads *plan_edit_add(const TargetOptions *options, const Loads *plan, GString *text, GError **error);
MUST_CHECK Loads *plan_edit_remove(const TargetOptions *options, const Loads *plan, GString *text, GError **error);

/* Whether any of the options that choose load objects is given. */
bool plan_edit_has_choice(const TargetOptions *options);
