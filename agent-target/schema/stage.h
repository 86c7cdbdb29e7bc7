/* The statements of the stages around a load, which the run's log records. */
#pragma once

#include "common/pg/session.h"

/* Runs `statement` in one message between the other two, and logs it alone, with its time and outcome. */
MUST_CHECK bool stage_run(Session *session, const char *before, const char *statement, const char *after,
                          GError **error);
