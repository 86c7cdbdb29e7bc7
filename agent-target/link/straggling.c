#include "agent-target/link/straggling.h"

#include <glib.h>

enum {
    STRIDE_US = 400000,
    /* Dividing costs a round trip, the bytes in flight, and what the codec has learnt. */
    MIN_LEFT_US = 1000000,
    /* A new connection must shake hands and gather speed, and would straggle in its turn with a shorter share. */
    MIN_SHARE_TO_REJOIN_US = 4000000,
};

/* Of its usual rate, the most that the link would carry if every busy lane were as slow as a straggler. */
static const double SLOW_SHARE = 0.7;

/* For how long the leg would straggle on, or 0 if it does not. */
static double straggling_us(Stride *stride, Arrival arrival)
{
    stride->bytes += arrival.bytes;
    if (stride->since_us && arrival.now_us - stride->since_us < STRIDE_US)
        return 0;
    Stride past = *stride;
    *stride = (Stride){arrival.now_us, 0, arrival.pages_left};
    if (!past.since_us || past.pages_left <= arrival.pages_left || !arrival.queued)
        return 0;
    double taken_us = (double)(arrival.now_us - past.since_us);
    bool slow = (double)(past.bytes * arrival.busy_lanes) / taken_us < SLOW_SHARE * arrival.usual_bytes_per_us;
    return slow ? taken_us * arrival.pages_left / (past.pages_left - arrival.pages_left) : 0;
}

Handover stride_review(Stride *stride, Arrival arrival)
{
    double left_us = straggling_us(stride, arrival);
    bool rejoins = left_us / (arrival.idle_lanes + 1) > MIN_SHARE_TO_REJOIN_US;
    uint32_t legs = MIN(arrival.idle_lanes + rejoins, arrival.pages_left);
    return left_us > MIN_LEFT_US && legs > 1 ? (Handover){legs, rejoins} : (Handover){0};
}
