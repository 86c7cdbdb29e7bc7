#include "agent-target/schema/steps.h"

/* A step locks about five objects, and the lock table has 64 places for each connection, in use or not. */
enum {
    STEPS_PER_TRANSACTION = 50
};

static void append_begin(GString *sql, const Run *run, size_t first, size_t end)
{
    g_string_append_printf(sql,
                           "BEGIN; UPDATE longhaul.SchemaStep SET State = 'DONE'"
                           " WHERE RunID = %d AND StepNo >= %zu AND StepNo < %zu AND State = 'PENDING';\n",
                           run->id, first, end);
}

bool steps_begin(Session *session, const Run *run, const Step *step, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    append_begin(sql, run, (size_t)step->number, (size_t)step->number + 1);
    return session_run(session, sql->str, error);
}

static bool run_together(Session *session, const Run *run, size_t first, size_t end, const char *prelude,
                         GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    append_begin(sql, run, first, end);
    g_autofree char *time_zone = run_time_zone_sql(run);
    g_string_append(g_string_append(sql, time_zone), prelude);
    bool any = false;
    for (size_t i = first; i < end; i++) {
        const Step *step = run->steps->pdata[i];
        any |= step->state == STEP_PENDING;
        if (step->state == STEP_PENDING)
            g_string_append_printf(sql, "%s\n", step->wire->sql);
    }
    if (any && !session_run(session, g_string_append(sql, ";COMMIT")->str, error)) {
        session_rollback(session);
        return false;
    }
    for (size_t i = first; i < end; i++) {
        Step *step = run->steps->pdata[i];
        step->state = step->state == STEP_PENDING ? STEP_DONE : step->state;
    }
    return true;
}

/*
 * pg_dump's statements want an empty search path and no row security. The bodies of functions, and the queries of
 * materialized views, may want what they had at the source. A step that fails for lack of it gets it.
 */
bool steps_try(Session *session, const Run *run, Step *step, GError **error)
{
    size_t number = (size_t)step->number;
    g_clear_error(&step->failure);
    if (run_together(session, run, number, number + 1, "", &step->failure))
        return true;
    if (error_has_sqlstate(step->failure, "42")) {
        g_autofree char *search_path = run_search_path_sql(run);
        g_autofree char *prelude = g_strconcat(
            search_path, step->wire->kind == STEP_KIND(REFRESH) ? "SET LOCAL row_security = on;" : "", NULL);
        g_clear_error(&step->failure);
        if (run_together(session, run, number, number + 1, prelude, &step->failure))
            return true;
    }
    if (!error_is(step->failure, ERROR_FAILED))
        return error_pass(error, &step->failure);
    error_wrap(&step->failure, "could not %s %s", step->wire->kind == STEP_KIND(REFRESH) ? "refresh" : "create",
               step->wire->title);
    return true;
}

/* Steps that build something are slow, and a transaction must not have to do them twice. */
static bool is_quick(const Step *step)
{
    return step->state != STEP_PENDING || step->wire->kind == STEP_KIND(DEFINITION)
        || step->wire->kind == STEP_KIND(OTHER);
}

static bool misses_something(const Step *step)
{
    return (error_has_sqlstate(step->failure, "42") && !error_has_sqlstate(step->failure, "42501"))
        || error_has_sqlstate(step->failure, "55000");
}

static bool try_each(Session *session, const Run *run, size_t first, size_t end, GError **error)
{
    while (first < end) {
        size_t stop = first;
        while (stop < MIN(end, first + STEPS_PER_TRANSACTION) && is_quick(run->steps->pdata[stop]))
            stop++;
        g_autoptr(GError) failure = NULL;
        if (stop > first + 1 && run_together(session, run, first, stop, "", &failure)) {
            first = stop;
            continue;
        }
        if (failure && !error_is(failure, ERROR_FAILED))
            return error_pass(error, &failure);
        for (stop = MAX(stop, first + 1); first < stop; first++) {
            Step *step = run->steps->pdata[first];
            if (!steps_try(session, run, step, error))
                return false;
            /* Without a definition, much that follows would fail too. */
            if (step->failure && step->wire->kind == STEP_KIND(DEFINITION) && !misses_something(step))
                return error_pass(error, &step->failure);
        }
    }
    return true;
}

bool steps_try_in_order(Session *session, const Run *run, size_t first, size_t end, GError **error)
{
    if (!try_each(session, run, first, end, error))
        return false;
    for (bool progressed = true; progressed;) {
        progressed = false;
        for (size_t i = first; i < end; i++) {
            Step *step = run->steps->pdata[i];
            if (step->state != STEP_PENDING || !misses_something(step))
                continue;
            if (!steps_try(session, run, step, error))
                return false;
            progressed |= step->state == STEP_DONE;
        }
    }
    return true;
}

bool steps_define(Session *session, const Run *run, GError **error)
{
    size_t end = 0;
    while (end < run->steps->len && ((const Step *)run->steps->pdata[end])->wire->kind == STEP_KIND(DEFINITION))
        end++;
    if (!steps_try_in_order(session, run, 0, end, error))
        return false;
    for (size_t i = 0; i < end; i++) {
        Step *step = run->steps->pdata[i];
        if (step->state == STEP_PENDING)
            return error_pass(error, &step->failure);
    }
    return true;
}
