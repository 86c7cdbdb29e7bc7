#include "agent-target/schema/finishing.h"

#include "agent-target/schema/steps.h"
#include "agent-target/schema/suspension.h"
#include "common/base/log.h"

static bool may_pass(const GError *failure)
{
    return !error_is(failure, ERROR_FAILED) || error_has_sqlstate(failure, "40") || error_has_sqlstate(failure, "53")
        || error_has_sqlstate(failure, "55P03") || error_has_sqlstate(failure, "57")
        || error_has_sqlstate(failure, "58");
}

static bool is_made_here(const Run *run, const Step *step)
{
    return !step->wire->part_of || ((const Step *)run->steps->pdata[step->wire->part_of - 1])->state != STEP_SKIPPED;
}

static bool skip(Job *job, Step *step, GError **error)
{
    step->state = STEP_SKIPPED;
    return session_runf(job->session, error,
                        "UPDATE longhaul.SchemaStep SET State = 'SKIPPED' WHERE RunID = %d AND StepNo = %d",
                        job->run->id, step->number);
}

/* A partition that was attached to a root from an earlier run got that root's indexes and keys at once. */
static bool came_from_its_root(Job *job, const Step *step)
{
    if (!step->wire->table
        || !(error_has_sqlstate(step->failure, "42P16") || error_has_sqlstate(step->failure, "42P07")
             || error_has_sqlstate(step->failure, "42710")))
        return false;
    g_autofree char *table = sql_qualified(step->wire->table->schema, step->wire->table->name);
    g_autoptr(PGresult) found = session_query(
        job->session, "SELECT FROM pg_class WHERE oid = to_regclass($1) AND relispartition", PARAMS(table), NULL);
    return PQntuples(found) > 0;
}

static bool handle_failure(Job *job, Step *step, GError **failure, GError **error)
{
    if (may_pass(*failure))
        return error_pass(error, failure);
    if (step->wire->kind == STEP_KIND(FOREIGN_KEY) && step->wire->table && error_has_sqlstate(*failure, "23503")) {
        g_autoptr(GError) refusal = NULL; /* A partitioned table can have no such key before version 18. */
        if (suspension_add_unvalidated(job->session, job->run, step, &refusal))
            return true;
        if (may_pass(refusal))
            return error_pass(error, &refusal);
    }
    if (error_has_sqlstate(*failure, "42501") && !is_made_here(job->run, step)) {
        log_warning("a materialized view belongs to another role, which should run: %s", step->wire->sql);
        return skip(job, step, error);
    }
    if (came_from_its_root(job, step))
        return skip(job, step, error);
    if (error_context(*failure)
        && (error_has_sqlstate(*failure, "42883") || error_has_sqlstate(*failure, "42P01")
            || error_has_sqlstate(*failure, "42704")))
        error_set_hint(failure,
                       "If a function's body has names without a schema, which PostgreSQL 17 and later do not look up "
                       "here, give it a path with ALTER FUNCTION ... SET search_path, and copy again.");
    else if (error_has_sqlstate(*failure, "42P07"))
        error_set_hint(failure,
                       "Rename or drop what has that name, such as the index of a table that the source has since "
                       "renamed, and copy again.");
    else if (!error_hint(*failure))
        error_set_hint(failure, "Once the cause is fixed, copy again to finish this step.");
    log_error(*failure);
    job->unfinished++;
    return true;
}

static bool handle_failures(Job *job, size_t first, size_t end, GError **error)
{
    for (size_t i = first; i < end; i++) {
        Step *step = job->run->steps->pdata[i];
        if (step->state == STEP_PENDING && !handle_failure(job, step, &step->failure, error))
            return false;
    }
    return true;
}

/* Steps of the same class that are neighbours run as one stretch. */
static StepKind class_of(const Step *step)
{
    StepKind kind = step->wire->kind;
    if (kind == STEP_KIND(TABLE_INDEX) || kind == STEP_KIND(INDEX))
        return STEP_KIND(INDEX);
    return kind == STEP_KIND(FOREIGN_KEY) ? kind : STEP_KIND(OTHER);
}

/* An index whose expression calls a function runs it as the table's owner, who may need the grants that come later. */
static bool run_steps_before(Job *job, Builder *builder, size_t limit, GError **error)
{
    const GPtrArray *steps = job->run->steps;
    for (size_t first = 0, end = 0; first < limit; first = end) {
        StepKind class = class_of(steps->pdata[first]);
        while (end < limit && class_of(steps->pdata[end]) == class)
            end++;
        if (class != STEP_KIND(OTHER))
            builder_add_steps(builder, first, end);
        if (!builder_wait(builder, error) || !steps_try_in_order(job->session, job->run, first, end, error))
            return false;
    }
    for (size_t i = 0; i < limit; i++) {
        Step *step = steps->pdata[i];
        if (step->state == STEP_PENDING && error_has_sqlstate(step->failure, "42")
            && !steps_try(job->session, job->run, step, error))
            return false;
    }
    return handle_failures(job, 0, limit, error);
}

static bool run_steps(Job *job, Builder *builder, GError **error)
{
    const GPtrArray *steps = job->run->steps;
    size_t triggers = steps->len;
    while (triggers > 0 && ((const Step *)steps->pdata[triggers - 1])->wire->kind == STEP_KIND(EVENT_TRIGGER))
        triggers--;
    return run_steps_before(job, builder, triggers, error)
        && steps_try_in_order(job->session, job->run, triggers, steps->len, error)
        && handle_failures(job, triggers, steps->len, error);
}

/* An index on an expression has statistics of its own. */
static void outdate_statistics(const Run *run)
{
    for (size_t i = 0; i < run->steps->len; i++) {
        const Step *step = run->steps->pdata[i];
        const WireName *name = step->wire->table;
        Table *table = name ? run_find_table(run, name->schema, name->name) : NULL;
        if (table && step->state == STEP_PENDING
            && (class_of(step) == STEP_KIND(INDEX) || g_str_equal(step->wire->object_type, "statistics object")))
            table->analyzed = false;
    }
}

bool finishing_run(Job *job, Builder *builder, GError **error)
{
    report_stage(job->report, "building indexes and constraints");
    if (!builder_wait(builder, error))
        return false;
    outdate_statistics(job->run);
    if (!run_steps(job, builder, error))
        return false;
    report_stage(job->report, "analyzing");
    return builder_add_statistics(builder, error) && builder_wait(builder, error)
        && suspension_end(job->session, &job->unfinished, error);
}
