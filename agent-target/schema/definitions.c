#include "agent-target/schema/definitions.h"

#include "agent-target/schema/steps.h"

/* What one session runs at a time. */
typedef struct {
    const Run *run;
    GPtrArray *steps;
} Share;

static Share *share_new(const Run *run)
{
    return g_memdup2(&(Share){run, g_ptr_array_new()}, sizeof(Share));
}

static void share_free(void *share)
{
    g_ptr_array_unref(((Share *)share)->steps);
    g_free(share);
}

static bool run_share(void *context, void *item, Session *session, GError **error)
{
    (void)context;
    const Share *share = item;
    return steps_try_together(session, share->run, (Step **)share->steps->pdata, share->steps->len, error);
}

static bool creates_table(const Step *step)
{
    return step->state == STEP_PENDING && g_str_equal(step->wire->object_type, "table");
}

static bool inherits(const Step *step)
{
    return strstr(step->wire->sql, "\nINHERITS (") != NULL;
}

/* A child locks its parents as it is made, so sessions that make several each would deadlock. */
static bool is_free_table(const Run *run, const Step *step)
{
    bool ready = creates_table(step) && !step->failure && !inherits(step);
    for (size_t i = 0; ready && i < step->wire->n_needs; i++)
        ready = ((const Step *)run->steps->pdata[step->wire->needs[i]])->state != STEP_PENDING;
    return ready;
}

/* The ledger does not keep what a step needs, so one that seems to need nothing may yet lock another relation. */
static bool concerns_only(const Run *run, const Step *step, GPtrArray *const *families, const GPtrArray *family)
{
    bool only = step->state == STEP_PENDING && step->wire->n_needs > 0;
    for (size_t i = 0; only && i < step->wire->n_needs; i++) {
        const Step *need = run->steps->pdata[step->wire->needs[i]];
        only = families[need->number] == family || (need->state != STEP_PENDING && !need->wire->table);
    }
    return only;
}

/* By step, whether a child needs it. A parent's defaults must wait, or they may conflict as the child is made. */
static bool *find_parents(const Run *run, size_t end)
{
    bool *parents = g_new0(bool, end + 1);
    for (size_t i = 0; i < end; i++) {
        const Step *step = run->steps->pdata[i];
        size_t count = inherits(step) ? step->wire->n_needs : 0;
        for (size_t j = 0; j < count; j++)
            parents[step->wire->needs[j]] = true;
    }
    return parents;
}

/* The tables that can be made now, each with its sequences, defaults and comments, as arrays of steps. */
static GPtrArray *find_families(const Run *run, size_t end)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autofree GPtrArray **families = g_new0(GPtrArray *, end + 1); /* By step. */
    g_autofree bool *parents = find_parents(run, end);
    for (size_t i = 0; i < end; i++) {
        Step *step = run->steps->pdata[i];
        uint32_t part_of = step->wire->part_of;
        GPtrArray *wholes = part_of && !parents[part_of - 1] ? families[part_of - 1] : NULL;
        if (is_free_table(run, step))
            g_ptr_array_add(all, families[i] = g_ptr_array_new());
        else if (wholes && concerns_only(run, step, families, wholes))
            families[i] = wholes;
        if (families[i])
            g_ptr_array_add(families[i], step);
    }
    return all;
}

static bool make_families(const Job *job, Pool *pool, const GPtrArray *families, GError **error)
{
    g_autoptr(GPtrArray) shares = g_ptr_array_new_with_free_func(share_free);
    for (size_t next = 0; next < families->len;) {
        Share *share = share_new(job->run);
        while (next < families->len && share->steps->len * (size_t)job->options->jobs < STEPS_PER_TRANSACTION)
            g_ptr_array_extend(share->steps, families->pdata[next++], NULL, NULL);
        g_ptr_array_add(shares, share);
        pool_add(pool, run_share, share);
    }
    return pool_wait(pool, error);
}

static size_t count_tables_to_make(const Run *run, size_t end)
{
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += creates_table(run->steps->pdata[i]);
    return count;
}

/* One round may make the roots that the next one's partitions need. */
static bool make_free_tables(const Job *job, Pool *pool, size_t end, GError **error)
{
    while (count_tables_to_make(job->run, end) > STEPS_PER_TRANSACTION) {
        g_autoptr(GPtrArray) families = find_families(job->run, end);
        if (families->len == 0)
            break;
        if (!make_families(job, pool, families, error))
            return false;
    }
    return true;
}

bool definitions_run(Job *job, Pool *pool, GError **error)
{
    const Run *run = job->run;
    Step *const *steps = (Step **)run->steps->pdata;
    size_t tables = 0, end = 0;
    while (end < run->steps->len && steps[end]->wire->kind == STEP_KIND(DEFINITION))
        end++;
    while (tables < end && !creates_table(steps[tables]))
        tables++;
    if (!steps_try_in_order(job->session, run, 0, tables, error) || !make_free_tables(job, pool, end, error)
        || !steps_try_in_order(job->session, run, 0, end, error))
        return false;
    for (size_t i = 0; i < end; i++) {
        if (steps[i]->state == STEP_PENDING)
            return error_pass(error, &steps[i]->failure);
    }
    return true;
}
