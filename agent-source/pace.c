#include "agent-source/pace.h"

#include "common/base/thread.h"
#include "common/codec/codec.h"

enum {
    /* What HTTP/2, TLS, TCP and IP add, with the acknowledgements. */
    OVERHEAD_PERCENT = 5,
    OVERHEAD_BYTES = 200,
    /* Unused allowance is kept for this long, which evens out late wake-ups without allowing bursts. */
    SAVED_US = 100000,
    /* Each step of effort about doubles the work, so the two thresholds must be further apart than that. */
    WAIT_PER_WORK_TO_RAISE = 6,
    WAIT_PER_WORK_TO_LOWER = 1,
    ROOMY_REVIEWS_TO_LOWER = 2,
    ROOMY_REVIEWS_FOR_LEAST = 6,
};

struct Pace {
    pthread_mutex_t mutex;
    uint64_t limit;
    double allowance; /* Bytes. It goes below zero when a response is sent. */
    int64_t began_us, refilled_us;
    int64_t working_us, limited_us, sending_us;
    int effort;
    int64_t roomy_reviews; /* How many in a row have found the link waiting for rows. */
};

Pace *pace_new(void)
{
    Pace *pace = g_new(Pace, 1);
    *pace = (Pace){PTHREAD_MUTEX_INITIALIZER, .began_us = g_get_monotonic_time(), .effort = CODEC_DEFAULT_EFFORT};
    return pace;
}

void pace_free(Pace *pace)
{
    g_free(pace);
}

void pace_set_limit(Pace *pace, uint64_t bytes_per_second)
{
    LOCKED(&pace->mutex);
    pace->limit = bytes_per_second;
}

/* Returns 0, or for how many milliseconds to wait before trying again. */
static int64_t try_to_spend(Pace *pace, size_t bytes)
{
    LOCKED(&pace->mutex);
    if (!pace->limit)
        return 0;
    int64_t now_us = g_get_monotonic_time();
    double per_us = (double)pace->limit / 1e6;
    pace->allowance = MIN(pace->allowance + (double)(now_us - pace->refilled_us) * per_us, SAVED_US * per_us);
    pace->refilled_us = now_us;
    if (pace->allowance < 0)
        return 1 + (int64_t)MIN(-pace->allowance / per_us / 1000, STOP_POLL_MS);
    pace->allowance -= (double)bytes * (100 + OVERHEAD_PERCENT) / 100 + OVERHEAD_BYTES;
    return 0;
}

bool pace_admit(Pace *pace, size_t bytes, const Stop *stop, GError **error)
{
    for (int64_t wait_ms; (wait_ms = try_to_spend(pace, bytes)) > 0;) {
        if (!stop_sleep(stop, wait_ms, error))
            return false;
    }
    return true;
}

void pace_account(Pace *pace, int64_t working_us, int64_t limited_us, int64_t sending_us)
{
    LOCKED(&pace->mutex);
    pace->working_us += working_us;
    pace->limited_us += limited_us;
    pace->sending_us += sending_us;
}

uint64_t pace_clock_us(const Pace *pace)
{
    return (uint64_t)(g_get_monotonic_time() - pace->began_us) + 1;
}

/* The least effort sends up to three times the bytes of the next, so it takes more to go there than to leave it. */
static int find_change(Pace *pace, const WireRenewRequest *target)
{
    int64_t waiting_us = pace->limited_us + pace->sending_us;
    if (pace->working_us == 0)
        return 0;
    bool link_has_room = !target->link_bound && waiting_us < WAIT_PER_WORK_TO_LOWER * pace->working_us;
    pace->roomy_reviews = link_has_room ? pace->roomy_reviews + 1 : 0;
    if (target->behind)
        return target->link_bound ? 0 : -2;
    if (link_has_room)
        return -(pace->roomy_reviews
                 >= (pace->effort > CODEC_MIN_EFFORT + 1 ? ROOMY_REVIEWS_TO_LOWER : ROOMY_REVIEWS_FOR_LEAST));
    return pace->effort == CODEC_MIN_EFFORT || waiting_us > WAIT_PER_WORK_TO_RAISE * pace->working_us;
}

void pace_review(Pace *pace, const WireRenewRequest *target, WireRenewResponse *times)
{
    LOCKED(&pace->mutex);
    int effort = pace->effort + find_change(pace, target);
    pace->effort = CLAMP(effort, CODEC_MIN_EFFORT, CODEC_MAX_EFFORT);
    times->working_us = (uint64_t)pace->working_us;
    times->limited_us = (uint64_t)pace->limited_us;
    times->sending_us = (uint64_t)pace->sending_us;
    pace->working_us = pace->limited_us = pace->sending_us = 0;
}

int pace_effort(Pace *pace)
{
    LOCKED(&pace->mutex);
    return pace->effort;
}
