/* Execution plans, as ExecutionPlan and ExecutionPlan_LoadObject store them. */
#pragma once

#include "agent-target/managed/loads.h"
#include "common/pg/session.h"

/* A row for the plan `name`, which must exist, or for each plan if that is NULL. sql/plan_read.sql has the columns. */
MUST_CHECK PGresult *plans_list(Session *session, const char *name, GError **error);

MUST_CHECK Loads *plans_read(Session *session, const char *name, GError **error);

/* Replaces the plan's objects, in the session's transaction. */
MUST_CHECK bool plans_write(Session *session, const char *name, const Loads *loads, GError **error);

/* Notes why a run of the plan ended early, if the database still allows that. */
void plans_note_failure(Session *session, const char *name, const GError *failure);
