/* What the target database says about its runs. Reading it takes no lock that a job minds. */
#pragma once

#include <jansson.h>

#include "common/pg/session.h"

/* The document that `status --json` prints. Each run's tables come in the order that they deserve attention. */
MUST_CHECK json_t *survey_take(Session *session, GError **error);

/* Whether a run has come neither to its end nor to be superseded, and no process works on it. */
bool survey_has_interrupted_run(const json_t *survey);
