/* plan show and plan list: plans as text, as JSON and as a Graphviz graph. */
#pragma once

#include "agent-target/options.h"
#include "common/pg/session.h"

/* Each prints to standard output, in the form that the options ask for. */
MUST_CHECK bool plan_view_show(Session *session, const TargetOptions *options, const char *name, GError **error);
MUST_CHECK bool plan_view_list(Session *session, const TargetOptions *options, GError **error);
