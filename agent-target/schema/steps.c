#include "agent-target/schema/steps.h"

#include "common/base/log.h"

static void append_begin(GString *sql, const Run *run, Step *const *steps, size_t count)
{
    g_string_append_printf(sql, "BEGIN; UPDATE longhaul.SchemaStep SET State = 'DONE' WHERE RunID = %d AND StepNo IN (",
                           run->id);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(sql, "%s%d", i ? ", " : "", steps[i]->number);
    g_string_append(sql, ") AND State = 'PENDING';\n");
}

bool steps_begin(Session *session, const Run *run, const Step *step, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    append_begin(sql, run, (Step *[]){(Step *)step}, 1);
    return session_run(session, sql->str, error);
}

/* The options of user mappings, servers, and foreign tables and their wrappers may hold passwords. */
static void log_step(const Step *step, int64_t began_us, const GError *failure)
{
    const char *title = step->wire->title;
    bool secretive = g_str_has_prefix(title, "USER MAPPING ") || g_str_has_prefix(title, "SERVER ")
        || g_str_has_prefix(title, "FOREIGN ");
    log_statement(secretive ? title : step->wire->sql, began_us, failure);
}

/* Runs pending steps in one transaction. They are logged only if that commits, since otherwise each is run again. */
static bool run_together(Session *session, const Run *run, Step *const *steps, size_t count, const char *prelude,
                         GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    append_begin(sql, run, steps, count);
    g_autofree char *time_zone = run_time_zone_sql(run);
    g_string_append(g_string_append(sql, time_zone), prelude);
    g_autofree int64_t *durations_us = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++, g_string_truncate(sql, 0)) {
        g_string_append_printf(sql, "%s\n%s", steps[i]->wire->sql, i + 1 == count ? ";COMMIT" : "");
        int64_t began_us = g_get_monotonic_time();
        if (!session_run(session, sql->str, error)) {
            session_rollback(session);
            return false;
        }
        durations_us[i] = g_get_monotonic_time() - began_us;
    }
    for (size_t i = 0; i < count; i++) {
        steps[i]->state = STEP_DONE;
        log_step(steps[i], g_get_monotonic_time() - durations_us[i], NULL);
    }
    return true;
}

/*
 * pg_dump's statements want an empty search path and no row security. The bodies of functions, and the queries of
 * materialized views, may want what they had at the source. A step that fails for lack of it gets it.
 */
bool steps_try(Session *session, const Run *run, Step *step, GError **error)
{
    int64_t began_us = g_get_monotonic_time();
    g_clear_error(&step->failure);
    if (step->state != STEP_PENDING || run_together(session, run, &step, 1, "", &step->failure))
        return true;
    if (error_has_sqlstate(step->failure, "42")) {
        g_autofree char *search_path = run_search_path_sql(run);
        g_autofree char *prelude = g_strconcat(
            search_path, step->wire->kind == STEP_KIND(REFRESH) ? "SET LOCAL row_security = on;" : "", NULL);
        g_clear_error(&step->failure);
        if (run_together(session, run, &step, 1, prelude, &step->failure))
            return true;
    }
    log_step(step, began_us, step->failure);
    if (!error_is(step->failure, ERROR_FAILED))
        return error_pass(error, &step->failure);
    error_wrap(&step->failure, "could not %s %s", step->wire->kind == STEP_KIND(REFRESH) ? "refresh" : "create",
               step->wire->title);
    return true;
}

/* Succeeds with the steps still pending if the database turns one of them down, or if there is only one. */
static bool try_at_once(Session *session, const Run *run, Step *const *steps, size_t count, GError **error)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        if (steps[i]->state == STEP_PENDING)
            g_ptr_array_add(pending, steps[i]);
    }
    g_autoptr(GError) failure = NULL;
    return pending->len < 2 || run_together(session, run, (Step **)pending->pdata, pending->len, "", &failure)
        || error_is(failure, ERROR_FAILED) || error_pass(error, &failure);
}

bool steps_try_together(Session *session, const Run *run, Step *const *steps, size_t count, GError **error)
{
    bool tried = true;
    for (size_t i = 0; tried && i < count; i++)
        tried = (i % STEPS_PER_TRANSACTION > 0
                 || try_at_once(session, run, steps + i, MIN(count - i, STEPS_PER_TRANSACTION), error))
            && steps_try(session, run, steps[i], error);
    return tried;
}

/* Steps that build something are slow, and a transaction must not have to do them twice. */
static bool is_quick(const Step *step)
{
    return step->wire->kind == STEP_KIND(DEFINITION) || step->wire->kind == STEP_KIND(OTHER);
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
        for (size_t pending = 0; stop < end && pending < STEPS_PER_TRANSACTION; stop++) {
            const Step *step = run->steps->pdata[stop];
            if (step->state == STEP_PENDING && !is_quick(step))
                break;
            pending += step->state == STEP_PENDING;
        }
        if (!try_at_once(session, run, (Step **)run->steps->pdata + first, stop - first, error))
            return false;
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
