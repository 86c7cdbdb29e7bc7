#include "agent-target/link/straggling.h"

enum {
    STRIDE_US = 400000,
    /* Dividing costs a round trip, the bytes in flight, and what the codec has learnt. */
    MIN_LEFT_US = 1000000,
};

/* Of its usual rate, the most that the link would carry if every busy lane were as slow as a straggler. */
static const double SLOW_SHARE = 0.7;

bool stride_straggles(Stride *stride, Arrival arrival)
{
    stride->bytes += arrival.bytes;
    if (stride->since_us && arrival.now_us - stride->since_us < STRIDE_US)
        return false;
    Stride past = *stride;
    *stride = (Stride){arrival.now_us, 0, arrival.pages_left};
    if (!past.since_us || past.pages_left <= arrival.pages_left || !arrival.queued)
        return false;
    double taken_us = (double)(arrival.now_us - past.since_us);
    return taken_us * arrival.pages_left / (past.pages_left - arrival.pages_left) > MIN_LEFT_US
        && (double)(past.bytes * arrival.busy_lanes) / taken_us < SLOW_SHARE * arrival.usual_bytes_per_us;
}
