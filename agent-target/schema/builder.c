#include "agent-target/schema/builder.h"

#include "agent-target/pool.h"
#include "agent-target/schema/definitions.h"
#include "agent-target/schema/steps.h"
#include "agent-target/sql.h"
#include "common/base/log.h"
#include "common/base/thread.h"

enum {
    /* Below this, handing a table's indexes to several sessions costs more than it saves. */
    PARALLEL_INDEX_BYTES = 16 << 20,
    /* Below this, an index takes a second or so, and the server's parallel workers add a third to its CPU time. */
    BRIEF_INDEX_BYTES = 256 << 20,
    /* Below this, a transaction for each index costs more than building them all twice if one fails. */
    QUICK_INDEX_BYTES = 256 << 10,
    /* Neighbouring foreign keys often lock the same tables, so a session takes a run of them. */
    SLICES_PER_JOB = 4,
};

struct Builder {
    Job *job;
    Pool *pool;
    pthread_mutex_t mutex;
    GPtrArray *items; /* The tasks' items, which last as long as the builder. */
};

typedef struct {
    Table *table;
    atomic_size_t unfinished;
} TableWork;

typedef struct {
    TableWork *work;
    Step *step;
} IndexWork;

typedef struct {
    size_t first, end;
} Slice;

static void *keep_item(Builder *builder, const void *item, size_t size)
{
    void *kept = g_memdup2(item, size);
    LOCKED(&builder->mutex);
    g_ptr_array_add(builder->items, kept);
    return kept;
}

/* Statistics are no part of the copy, so their failure is only worth a warning. */
static bool analyze(const Builder *builder, Session *session, const char *name, int table_id, GError **error)
{
    g_autofree char *search_path = run_search_path_sql(builder->job->run);
    g_autoptr(GError) failure = NULL;
    g_autofree char *statement = g_strconcat("ANALYZE ", name, NULL);
    int64_t began_us = g_get_monotonic_time();
    bool analyzed =
        session_runf(session, &failure, "%s %s; UPDATE longhaul.RunTable SET Analyzed = true WHERE TableID = %d",
                     search_path, statement, table_id);
    log_statement(statement, began_us, failure);
    if (analyzed)
        return true;
    if (!error_is(failure, ERROR_FAILED))
        return error_pass(error, &failure);
    if (!error_has_sqlstate(failure, "55000")) /* A foreign child that has no handler. */
        log_warning("could not analyze %s: %s", name, failure->message);
    return true;
}

static bool analyze_named(void *context, void *item, Session *session, GError **error)
{
    return analyze(context, session, item, 0, error);
}

static bool analyze_table(void *context, void *item, Session *session, GError **error)
{
    Table *table = item;
    bool wanted = !table->analyzed && !table_is_large_objects(table) && !table->routed;
    table->analyzed = true;
    return !wanted || analyze(context, session, table->destination, table->id, error);
}

static bool end_part(Builder *builder, TableWork *work, Session *session, GError **error)
{
    return --work->unfinished > 0 || analyze_table(builder, work->table, session, error);
}

/* While rows are loading, nothing waits for a brief build, and the processors have better things to do. */
static bool try_index(const Builder *builder, Session *session, const Table *table, Step *step, GError **error)
{
    const Job *job = builder->job;
    bool thrifty = table->size_bytes < BRIEF_INDEX_BYTES && job->source && job->source->fetching;
    return (!thrifty || session_run(session, "SET max_parallel_maintenance_workers = 0", error))
        && steps_try(session, job->run, step, error)
        && (!thrifty || session_run(session, "RESET max_parallel_maintenance_workers", error));
}

static bool build_index(void *context, void *item, Session *session, GError **error)
{
    const IndexWork *index = item;
    return try_index(context, session, index->work->table, index->step, error)
        && end_part(context, index->work, session, error);
}

/* A key locks its table against everything, whereas plain indexes can be built at once. */
static bool build_table(void *context, void *item, Session *session, GError **error)
{
    Builder *builder = context;
    TableWork *work = item;
    const GPtrArray *steps = work->table->index_steps;
    if (work->table->size_bytes < QUICK_INDEX_BYTES)
        return steps_try_together(session, builder->job->run, (Step **)steps->pdata, steps->len, error)
            && end_part(builder, work, session, error);
    for (size_t i = 0; i < steps->len; i++) {
        Step *step = steps->pdata[i];
        bool alone = work->table->size_bytes < PARALLEL_INDEX_BYTES || !g_str_equal(step->wire->object_type, "index");
        if (alone && !try_index(builder, session, work->table, step, error))
            return false;
    }
    for (size_t i = 0; work->table->size_bytes >= PARALLEL_INDEX_BYTES && i < steps->len; i++) {
        IndexWork index = {work, steps->pdata[i]};
        if (index.step->state == STEP_PENDING && g_str_equal(index.step->wire->object_type, "index")) {
            work->unfinished++;
            pool_add(builder->pool, build_index, keep_item(builder, &index, sizeof index));
        }
    }
    return end_part(builder, work, session, error);
}

static bool build_slice(void *context, void *item, Session *session, GError **error)
{
    const Builder *builder = context;
    const Slice *slice = item;
    for (size_t i = slice->first; i < slice->end; i++) {
        if (!steps_try(session, builder->job->run, builder->job->run->steps->pdata[i], error))
            return false;
    }
    return true;
}

Builder *builder_new(Job *job)
{
    Builder *builder = g_new0(Builder, 1);
    builder->job = job;
    builder->items = g_ptr_array_new_with_free_func(g_free);
    builder->pool = pool_new(job->options->db, (size_t)job->options->jobs, builder);
    pthread_mutex_init(&builder->mutex, NULL);
    return builder;
}

void builder_free(Builder *builder)
{
    pool_free(builder->pool);
    g_ptr_array_unref(builder->items);
    g_free(builder);
}

bool builder_define(Builder *builder, GError **error)
{
    return definitions_run(builder->job, builder->pool, error);
}

void builder_add_table(Builder *builder, Table *table)
{
    /* A partition that is filled through its root may still get rows of other partitions. */
    if (!table->routed)
        pool_add(builder->pool, build_table, keep_item(builder, &(TableWork){table, 1}, sizeof(TableWork)));
}

void builder_add_steps(Builder *builder, size_t first, size_t end)
{
    const GPtrArray *steps = builder->job->run->steps;
    size_t pending = 0;
    for (size_t i = first; i < end; i++)
        pending += ((const Step *)steps->pdata[i])->state == STEP_PENDING;
    size_t slice_size = MAX(1, pending / ((size_t)builder->job->options->jobs * SLICES_PER_JOB));
    while (pending > 0) {
        Slice slice = {first, first};
        for (size_t taken = 0; taken < slice_size && slice.end < end; slice.end++) {
            bool is_pending = ((const Step *)steps->pdata[slice.end])->state == STEP_PENDING;
            taken += is_pending;
            pending -= is_pending;
        }
        pool_add(builder->pool, build_slice, keep_item(builder, &slice, sizeof slice));
        first = slice.end;
    }
}

static void add_named(Builder *builder, const char *name)
{
    pool_add(builder->pool, analyze_named, keep_item(builder, name, strlen(name) + 1));
}

bool builder_add_statistics(Builder *builder, GError **error)
{
    const Run *run = builder->job->run;
    g_autoptr(GString) destinations = g_string_new("{}"), shared = g_string_new("{}");
    for (size_t i = 0; i < run->tables->len; i++) {
        Table *table = run->tables->pdata[i];
        sql_array_add(destinations, table->destination);
        if (table->routed)
            sql_array_add(shared, table->destination);
        if (!table->analyzed)
            pool_add(builder->pool, analyze_table, table);
    }
    for (size_t i = 0; i < run->steps->len; i++) {
        const Step *step = run->steps->pdata[i];
        if (step->wire->kind == STEP_KIND(REFRESH) && step->state == STEP_DONE && step->wire->table) {
            g_autofree char *view = sql_qualified(step->wire->table->schema, step->wire->table->name);
            add_named(builder, view);
        }
    }
    g_autoptr(PGresult) parents =
        session_query(builder->job->session, SQL_PARENTS, PARAMS(destinations->str, shared->str), error);
    FOR_ROWS(row, parents)
        add_named(builder, row_text(row, "name"));
    return parents != NULL;
}

bool builder_wait(Builder *builder, GError **error)
{
    return pool_wait(builder->pool, error);
}
