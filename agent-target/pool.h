/* Threads with a database session each, which take tasks in the order in which they were added. */
#pragma once

#include "common/pg/session.h"

typedef struct Pool Pool;

/* A task that fails calls off all the others. */
typedef bool PoolTask(void *context, void *item, Session *session, GError **error);

/* A thread connects when it gets its first task. */
Pool *pool_new(const char *conninfo, size_t threads, void *context);

/* One whose sessions cannot write, and need no lock. */
Pool *pool_new_for_reading(const char *conninfo, size_t threads, void *context);

/* Calls off what has not been waited for. */
void pool_free(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_free)

/* Any thread may add tasks, the pool's own too. */
void pool_add(Pool *pool, PoolTask *task, void *item);

/* Waits until no task is left. */
MUST_CHECK bool pool_wait(Pool *pool, GError **error);

const Stop *pool_stop(const Pool *pool);

/* For a task: which of its pool's threads runs it, from 0. */
size_t pool_thread_index(void);
