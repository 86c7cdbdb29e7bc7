#include "agent-source/pace.h"

#include "common/base/thread.h"
#include "common/codec/codec.h"

enum {
    /* What HTTP/2, TLS, TCP and IP add, with the acknowledgements. */
    OVERHEAD_PERCENT = 5,
    OVERHEAD_BYTES = 200,
    /* Unused allowance is kept for this long, which evens out late wake-ups without allowing bursts. */
    SAVED_US = 100000,
    /* A step of effort about doubles the work, and the last may multiply it by ten. The link must allow for that. */
    WAIT_PER_WORK_TO_RAISE = 6,
    WAIT_PER_WORK_FOR_MOST = 12,
    WAIT_PER_WORK_TO_LOWER = 1,
    ROOMY_REVIEWS_TO_LOWER = 2,
    PATIENCE_GROWTH = 3,
    MAX_PATIENCE = 60,
    /* A new connection is slow on any link. It has shown what it can carry once it has stopped growing by this much. */
    GROWTH_PERCENT = 125,
    STEADY_REVIEWS_TO_RAISE = 3,
};

struct Pace {
    pthread_mutex_t mutex;
    uint64_t limit;
    double allowance; /* Bytes. It goes below zero when a response is sent. */
    int64_t began_us, refilled_us, reviewed_us;
    Spending spent; /* Since the last review. */
    double best_bytes_per_us;
    int effort;
    int64_t roomy_reviews;  /* How many in a row have found the link waiting for rows. */
    int64_t patience;       /* How many of those it takes to try the least effort. */
    int64_t steady_reviews; /* How many in a row have found it no faster than before. */
};

Pace *pace_new(void)
{
    Pace *pace = g_new(Pace, 1);
    int64_t now_us = g_get_monotonic_time();
    *pace = (Pace){PTHREAD_MUTEX_INITIALIZER, .began_us = now_us, .reviewed_us = now_us, .effort = CODEC_DEFAULT_EFFORT,
                   .patience = ROOMY_REVIEWS_TO_LOWER};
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

void pace_account(Pace *pace, Spending spent)
{
    LOCKED(&pace->mutex);
    pace->spent.bytes += spent.bytes;
    pace->spent.working_us += spent.working_us;
    pace->spent.limited_us += spent.limited_us;
    pace->spent.sending_us += spent.sending_us;
}

uint64_t pace_clock_us(const Pace *pace)
{
    return (uint64_t)(g_get_monotonic_time() - pace->began_us) + 1;
}

static void watch_growth(Pace *pace, int64_t now_us)
{
    double bytes_per_us = (double)pace->spent.bytes / (double)MAX(now_us - pace->reviewed_us, 1);
    bool grown = bytes_per_us * 100 > pace->best_bytes_per_us * GROWTH_PERCENT;
    pace->steady_reviews = grown ? 0 : pace->steady_reviews + 1;
    pace->best_bytes_per_us = MAX(pace->best_bytes_per_us, bytes_per_us);
}

/* The least effort sends up to three times the bytes of the next, so each try that the link cannot carry delays the
 * next. */
static int choose_effort(Pace *pace, const WireRenewRequest *target)
{
    int64_t working_us = pace->spent.working_us, waiting_us = pace->spent.limited_us + pace->spent.sending_us;
    bool link_has_room = !target->link_bound && waiting_us < WAIT_PER_WORK_TO_LOWER * working_us;
    pace->roomy_reviews = link_has_room ? pace->roomy_reviews + 1 : 0;
    if (target->behind)
        return target->link_bound ? pace->effort : pace->effort - 2;
    if (link_has_room) {
        bool tries_least = pace->effort <= CODEC_DEFAULT_EFFORT && pace->roomy_reviews >= pace->patience;
        return tries_least
            ? CODEC_MIN_EFFORT
            : pace->effort - (pace->effort > CODEC_MIN_EFFORT + 1 && pace->roomy_reviews >= ROOMY_REVIEWS_TO_LOWER);
    }
    if (pace->effort == CODEC_MIN_EFFORT) {
        pace->patience = MIN(PATIENCE_GROWTH * pace->patience, MAX_PATIENCE);
        return CODEC_MIN_EFFORT + 1;
    }
    int wait_per_work = pace->effort + 1 < CODEC_MAX_EFFORT ? WAIT_PER_WORK_TO_RAISE : WAIT_PER_WORK_FOR_MOST;
    return pace->effort + (pace->steady_reviews >= STEADY_REVIEWS_TO_RAISE && waiting_us > wait_per_work * working_us);
}

void pace_review(Pace *pace, const WireRenewRequest *target, int64_t now_us, WireRenewResponse *times)
{
    LOCKED(&pace->mutex);
    if (pace->spent.working_us > 0) {
        watch_growth(pace, now_us);
        int effort = choose_effort(pace, target);
        pace->effort = CLAMP(effort, CODEC_MIN_EFFORT, CODEC_MAX_EFFORT);
    }
    times->working_us = (uint64_t)pace->spent.working_us;
    times->limited_us = (uint64_t)pace->spent.limited_us;
    times->sending_us = (uint64_t)pace->spent.sending_us;
    pace->spent = (Spending){0};
    pace->reviewed_us = now_us;
}

int pace_effort(Pace *pace)
{
    LOCKED(&pace->mutex);
    return pace->effort;
}
