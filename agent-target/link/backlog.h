/* Sees whether rows queue for the link, although the two sites' clocks differ. Any thread may call these. */
#pragma once

#include <stdbool.h>

#include "common/base/thread.h"

typedef struct {
    pthread_mutex_t mutex;
    int64_t first_us, timed_us;          /* When the first response came, and the last that was timed. 0 for none. */
    double quickest_us;                  /* The least delay of any, which includes the difference between the clocks. */
    uint64_t queued_bytes, prompt_bytes; /* Since the last review. */
} Backlog;

#define BACKLOG_INIT ((Backlog){PTHREAD_MUTEX_INITIALIZER})

/*
 * Whether a response has queued that arrives at `now_us` here, and was sent at `sent_us` on the other site's clock.
 * Where that is 0, it counts as prompt.
 */
bool backlog_note(Backlog *backlog, uint64_t bytes, uint64_t sent_us, int64_t now_us);

/* Whether most bytes since the last review have queued, or it is too early to tell. */
bool backlog_review(Backlog *backlog, int64_t now_us);
