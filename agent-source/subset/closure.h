/* Grows a choice into the least set of rows that holds the plan's seeds and that no link leads out of. */
#pragma once

#include "agent-source/subset/choice.h"
#include "agent-source/subset/plan.h"

/* `done` is NULL, or the rules under which the choice is closed already. */
MUST_CHECK bool closure_grow(const Inquiry *inquiry, const Plan *plan, const SubsetRules *done, Choice *choice,
                             GError **error);
