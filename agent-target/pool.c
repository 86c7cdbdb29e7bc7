#include "agent-target/pool.h"

#include "agent-target/ledger/store.h"
#include "common/base/thread.h"

typedef struct {
    PoolTask *run;
    void *item;
} Task;

struct Pool {
    const char *conninfo;
    bool reading;
    void *context;
    atomic_size_t started;
    Stop stop;
    pthread_t *threads;
    size_t thread_count;

    pthread_mutex_t mutex;
    pthread_cond_t task_added, all_done;
    GQueue tasks;
    size_t unfinished;
    bool closing;
    GError *error;
};

static _Thread_local size_t thread_index;

size_t pool_thread_index(void)
{
    return thread_index;
}

static Task *next_task(Pool *pool)
{
    LOCKED(&pool->mutex);
    while (pool->tasks.length == 0 && !pool->closing)
        pthread_cond_wait(&pool->task_added, &pool->mutex);
    return g_queue_pop_head(&pool->tasks);
}

static void end_task(Pool *pool, GError *failure)
{
    LOCKED(&pool->mutex);
    if (failure)
        stop_raise(&pool->stop);
    error_keep_cause(&pool->error, failure);
    if (--pool->unfinished == 0)
        pthread_cond_broadcast(&pool->all_done);
}

static void *work(void *data)
{
    Pool *pool = data;
    g_autoptr(Session) session = NULL;
    thread_index = pool->started++;
    for (Task *task; (task = next_task(pool)); g_free(task)) {
        GError *failure = NULL;
        if (stop_check(&pool->stop, &failure) && !session)
            session = pool->reading ? session_open(pool->conninfo, SESSION_READING, &pool->stop, &failure)
                                    : store_open_worker(pool->conninfo, &pool->stop, &failure);
        if (!failure)
            task->run(pool->context, task->item, session, &failure);
        end_task(pool, failure);
    }
    return NULL;
}

Pool *pool_new(const char *conninfo, size_t threads, void *context)
{
    Pool *pool = g_new0(Pool, 1);
    pool->conninfo = conninfo;
    pool->context = context;
    pool->thread_count = threads;
    pool->threads = g_new(pthread_t, threads);
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->task_added, NULL);
    pthread_cond_init(&pool->all_done, NULL);
    for (size_t i = 0; i < threads; i++)
        pool->threads[i] = thread_start(work, pool);
    return pool;
}

Pool *pool_new_for_reading(const char *conninfo, size_t threads, void *context)
{
    Pool *pool = pool_new(conninfo, threads, context);
    pool->reading = true;
    return pool;
}

void pool_free(Pool *pool)
{
    stop_raise(&pool->stop);
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->task_added);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    g_clear_error(&pool->error);
    g_free(pool->threads);
    g_free(pool);
}

void pool_add(Pool *pool, PoolTask *task, void *item)
{
    LOCKED(&pool->mutex);
    g_queue_push_tail(&pool->tasks, g_memdup2(&(Task){task, item}, sizeof(Task)));
    pool->unfinished++;
    pthread_cond_signal(&pool->task_added);
}

bool pool_wait(Pool *pool, GError **error)
{
    LOCKED(&pool->mutex);
    while (pool->unfinished > 0)
        pthread_cond_wait(&pool->all_done, &pool->mutex);
    return !pool->error || error_pass(error, &pool->error);
}

const Stop *pool_stop(const Pool *pool)
{
    return &pool->stop;
}
