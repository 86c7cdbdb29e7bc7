#include "common/base/thread.h"

#include <time.h>

pthread_t thread_start(void *(*run)(void *), void *data)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, data);
    if (failure)
        g_error("could not start a thread: %s", g_strerror(failure));
    return thread;
}

void thread_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t timeout_ms)
{
    int64_t deadline_ms = now_ms() + timeout_ms;
    struct timespec deadline = {.tv_sec = deadline_ms / 1000, .tv_nsec = deadline_ms % 1000 * 1000000};
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline);
}
