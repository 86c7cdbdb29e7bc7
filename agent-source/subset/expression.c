#include "agent-source/subset/expression.h"

#include <string.h>

#include "agent-source/schema/token.h"

/*
 * The first query is only parsed, in a place that allows no aggregate, window or set. The planner folds the second
 * away unless it calls something volatile.
 */
static PGresult *explain(const Inquiry *inquiry, const char *search_path, const char *from, const char *expression,
                         GError **error)
{
    g_autofree char *sql = g_strdup_printf("EXPLAIN WITH longhaul_parsed AS (SELECT FROM %s WHERE (%s) IS NULL), "
                                           "longhaul_planned AS NOT MATERIALIZED (SELECT %s FROM %s WHERE false) "
                                           "SELECT FROM longhaul_planned",
                                           from, expression, expression, from);
    return inquiry_run(inquiry, search_path, "", error) ? session_query(inquiry->session, sql, ONE_STATEMENT, error)
                                                        : NULL;
}

static bool is_one_of(Token token, const char *const *words)
{
    g_autofree char *text = g_ascii_strdown(token.start, token.end - token.start);
    return g_strv_contains(words, text);
}

static bool has_one_argument(Token open)
{
    int depth = 1;
    for (Token token = token_after(open); depth > 0 && token.kind != TOKEN_END; token = token_after(token)) {
        if (depth == 1 && token_is(token, ","))
            return false;
        depth += token_is(token, "(") - token_is(token, ")");
    }
    return true;
}

/* PostgreSQL calls these stable, since they hold still for one statement. */
static bool is_fleeting(Token token)
{
    static const char *const WORDS[] = {"current_date",   "current_time", "current_timestamp", "localtime",
                                        "localtimestamp", "ctid",         "tablesample",       NULL};
    static const char *const FUNCTIONS[] = {"now",
                                            "statement_timestamp",
                                            "transaction_timestamp",
                                            "pg_backend_pid",
                                            "inet_client_port",
                                            "pg_current_snapshot",
                                            "txid_current_snapshot",
                                            NULL};
    Token next = token_after(token);
    if (is_one_of(token, WORDS))
        return true;
    return token_is(next, "(")
        && (is_one_of(token, FUNCTIONS) || (is_one_of(token, (const char *[]){"age", NULL}) && has_one_argument(next)));
}

/* 'today' is a date if other text in its place would be refused as one. */
static bool is_relative_date(const Inquiry *inquiry, const char *search_path, const char *from, const char *expression,
                             Token token)
{
    if (!is_one_of(token, (const char *[]){"'now'", "'today'", "'yesterday'", "'tomorrow'", NULL}))
        return false;
    g_autofree char *other = g_strdup_printf("%.*s'?'%s", (int)(token.start - expression), expression, token.end);
    g_autoptr(GError) failure = NULL;
    PQclear(explain(inquiry, search_path, from, other, &failure));
    return error_has_sqlstate(failure, "22007");
}

bool expression_check(const Inquiry *inquiry, const char *search_path, const char *from, const char *expression,
                      GError **error)
{
    g_autoptr(PGresult) plan = explain(inquiry, search_path, from, expression, error);
    if (!plan)
        return inquiry_explain_mistake(error);
    if (strstr(PQgetvalue(plan, 0, 0), "CTE Scan")) {
        error_set(error, ERROR_REFUSED, "it is not repeatable, since it calls a volatile function");
        return error_set_hint(error,
                              "Use a hash in place of random(). Declare a function of your own IMMUTABLE or STABLE if "
                              "it gives the same result each time.");
    }
    for (Token token = token_at(expression); token.kind != TOKEN_END; token = token_after(token)) {
        if (is_fleeting(token) || is_relative_date(inquiry, search_path, from, expression, token)) {
            error_set(error, ERROR_REFUSED, "it is not repeatable, since it uses %.*s", (int)(token.end - token.start),
                      token.start);
            return error_set_hint(error,
                                  "The same data must give the same result at any time. Write a date out, or take it "
                                  "from the data, as in (SELECT max(placed) FROM orders) - interval '30 days'.");
        }
    }
    return true;
}
