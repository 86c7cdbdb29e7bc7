#include "agent-target/managed/plans.h"

#include "agent-target/sql.h"

PGresult *plans_list(Session *session, const char *name, GError **error)
{
    /* A database in which no plan was ever made may have no table for them. */
    g_autoptr(PGresult) found =
        session_query(session, "SELECT WHERE to_regclass('longhaul.ExecutionPlan') IS NOT NULL", NO_PARAMS, error);
    g_autoptr(PGresult) plans =
        PQntuples(found) > 0 ? session_query(session, SQL_PLAN_READ, PARAMS(name), error) : g_steal_pointer(&found);
    if (!plans || !name || PQntuples(plans) > 0)
        return g_steal_pointer(&plans);
    error_set(error, ERROR_REFUSED, "this database has no plan \"%s\"", name);
    error_set_hint(error, "\"longhaul-target plan list\" shows those that it has, and \"plan create\" makes one.");
    return NULL;
}

Loads *plans_read(Session *session, const char *name, GError **error)
{
    g_autoptr(PGresult) plans = plans_list(session, name, error);
    return plans ? loads_parse(row_text(first_row(plans), "loads"), error) : NULL;
}

bool plans_write(Session *session, const char *name, const Loads *loads, GError **error)
{
    g_autofree char *json = loads_print(loads);
    return session_execute(session, "DELETE FROM longhaul.ExecutionPlan_LoadObject WHERE PlanName = $1", PARAMS(name),
                           error)
        && session_execute(session, SQL_PLAN_WRITE, PARAMS(name, json), error);
}

void plans_note_failure(Session *session, const char *name, const GError *failure)
{
    session_rollback(session);
    PQclear(session_query(session,
                          "UPDATE longhaul.ExecutionPlan SET LastRunAt = now(), LastOutcome = $2, LastMessage = $3"
                          " WHERE PlanName = $1",
                          PARAMS(name, error_is(failure, ERROR_REFUSED) ? "refused" : "unfinished", failure->message),
                          NULL));
}
