/* Measures how long rows queue for the link, although the two sites' clocks differ. Any thread may call these. */
#pragma once

#include "common/base/thread.h"

typedef struct {
    pthread_mutex_t mutex;
    int64_t first_us, noted_us; /* When the first and the last response came, or 0. */
    double quickest_us;         /* The least delay of any, which includes the difference between the clocks. */
    uint64_t most_us;           /* The most by which one has exceeded that, since the backlog was last taken. */
} Backlog;

#define BACKLOG_INIT ((Backlog){PTHREAD_MUTEX_INITIALIZER})

/* How long a response has queued that arrives at `now_us` here, and was sent at `sent_us` on the other site's clock. */
uint64_t backlog_note(Backlog *backlog, uint64_t sent_us, int64_t now_us);

/* The longest that a response has queued since the last call of this. While it is too early to tell, it is long. */
uint64_t backlog_take_us(Backlog *backlog, int64_t now_us);
