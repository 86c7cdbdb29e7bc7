#include "common/base/pulse.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "common/base/thread.h"

static atomic_int_least64_t last_beat_ms;
static _Thread_local bool ignored;

void pulse_beat(void)
{
    if (!ignored)
        atomic_store_explicit(&last_beat_ms, now_ms(), memory_order_relaxed);
}

void pulse_ignore_this_thread(void)
{
    ignored = true;
}

int64_t pulse_age_ms(void)
{
    return now_ms() - last_beat_ms;
}
