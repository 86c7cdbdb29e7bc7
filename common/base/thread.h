/* Threads, locks and time, on pthreads. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdint.h>

static inline void thread_unlock_at_exit(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

static inline pthread_mutex_t *thread_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

/* Holds a mutex until the end of the enclosing block. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration. */
#define LOCKED(mutex) pthread_mutex_t *held __attribute__((cleanup(thread_unlock_at_exit), unused)) = thread_lock(mutex)

/* Starts a thread. Like an allocation, it aborts the process when the system has no room. */
pthread_t thread_start(void *(*run)(void *), void *data);

/* Waits for a signal on `condition`, or until `timeout_ms` has passed. The caller holds `mutex`. */
void thread_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t timeout_ms);

/* Milliseconds on a clock that never jumps. */
static inline int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}
