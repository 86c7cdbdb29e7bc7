#include "agent-source/subset/inquiry.h"

#include <string.h>

bool inquiry_begin(const Inquiry *inquiry, GError **error)
{
    session_rollback(inquiry->session);
    return snapshot_join(inquiry->snapshot, inquiry->session, error)
        && session_run(inquiry->session,
                       "SET LOCAL work_mem = '64MB'; SET LOCAL max_parallel_workers_per_gather TO DEFAULT;"
                       "SAVEPOINT reading",
                       error);
}

static char *after_reset(const char *search_path, const char *sql)
{
    g_autofree char *literal = sql_literal(search_path);
    return g_strconcat("ROLLBACK TO reading; SELECT pg_catalog.set_config('search_path', ", literal, ", true); ", sql,
                       NULL);
}

PGresult *inquiry_query(const Inquiry *inquiry, const char *search_path, const char *sql, GError **error)
{
    g_autofree char *all = after_reset(search_path, sql);
    return session_query(inquiry->session, all, NO_PARAMS, error);
}

bool inquiry_send(const Inquiry *inquiry, const char *search_path, const char *sql, GError **error)
{
    g_autofree char *all = after_reset(search_path, sql);
    return session_send(inquiry->session, all, error);
}

bool inquiry_run(const Inquiry *inquiry, const char *search_path, const char *sql, GError **error)
{
    return inquiry_send(inquiry, search_path, sql, error) && session_await(inquiry->session, error);
}

/* What the commonest mean, in words that come from no row. */
static const char *describe_sqlstate(const GError *error)
{
    static const char *const MEANINGS[][2] = {
        {"21000", " (a subquery returned more than one row)"},
        {"22001", " (value too long for its type)"},
        {"22003", " (number out of range)"},
        {"22007", " (invalid date or time)"},
        {"22008", " (date or time out of range)"},
        {"22012", " (division by zero)"},
        {"22P02", " (invalid input syntax for a type)"},
        {"23502", " (a domain does not allow NULL)"},
        {"23514", " (a domain's check failed)"},
        {"25006", " (cannot write in a read-only transaction)"},
        {"42501", " (permission denied)"},
        {"42704", " (an object or a setting does not exist)"},
        {"57014", " (the statement was cancelled)"},
        {"P0001", " (a function raised an exception)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(MEANINGS); i++) {
        if (error_has_sqlstate(error, MEANINGS[i][0]))
            return MEANINGS[i][1];
    }
    return "";
}

/* The user's SQL can fail in the same ways as the guard, so that is tried alone. */
static bool check_name(const Inquiry *inquiry, const Relation *relation, GError **error)
{
    g_autofree char *guard = relation_name_guard(relation);
    return session_runf(inquiry->session, error, "ROLLBACK TO reading; SELECT %s", guard)
        || relation_explain_failure(relation, error);
}

bool inquiry_conceal(const Inquiry *inquiry, const Relation *relation, const char *what, GError **error)
{
    if (!error_sqlstate(*error))
        return false;
    g_autoptr(GError) failure = g_steal_pointer(error), renamed = NULL;
    if (!check_name(inquiry, relation, &renamed) && error_is(renamed, ERROR_LEASE_LOST))
        return error_pass(error, &renamed);
    error_set(error, (ErrorKind)failure->code, "%s failed with SQLSTATE %s%s", what, error_sqlstate(failure),
              describe_sqlstate(failure));
    error_set_sql(error, error_sqlstate(failure), NULL);
    return error_set_hint(error, "PostgreSQL's message may quote a row, so it is only in the source database's log.");
}

static bool is_mistake(const GError *error)
{
    static const char *const PASSING[] = {"08", "40", "53", "55P03", "57", "58", "XX"};
    for (size_t i = 0; i < G_N_ELEMENTS(PASSING); i++) {
        if (error_has_sqlstate(error, PASSING[i]))
            return false;
    }
    return error_is(error, ERROR_FAILED) && error_sqlstate(error);
}

bool inquiry_blame_file(GError **error)
{
    return is_mistake(*error) && error_adopt(error, ERROR_REFUSED, g_steal_pointer(error));
}

bool inquiry_explain_mistake(GError **error)
{
    if (!error_sqlstate(*error))
        return false;
    g_autoptr(GError) failure = g_steal_pointer(error);
    error_set(error, (ErrorKind)failure->code, "PostgreSQL refuses it with SQLSTATE %s", error_sqlstate(failure));
    error_set_sql(error, error_sqlstate(failure), NULL);
    error_set_detail(error, "%s", failure->message);
    if (strstr(failure->message, "\u00a0"))
        error_set_hint(error, "It holds a no-break space. Type a plain space in its place.");
    else if (error_hint(failure))
        error_set_hint(error, "%s", error_hint(failure));
    else if (error_has_sqlstate(failure, "42703"))
        error_set_hint(error, "If it is meant as text, it needs SQL's quotes inside YAML's, as in \"'text'\".");
    return inquiry_blame_file(error);
}
