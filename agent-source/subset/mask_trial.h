/* What can be known of masks only once the rows are chosen. */
#pragma once

#include "agent-source/subset/choice.h"

/*
 * Refuses a table that yields rows and is not listed, a mask that fails or changes on a few of its rows, and masks
 * under which a foreign key would not hold.
 */
MUST_CHECK bool mask_trial_run(const Inquiry *inquiry, const Choice *choice, GError **error);
