/*
 * Tells when one connection is left carrying rows slowly while the link has room. TCP may take many seconds to claim
 * what the connections that have finished gave up, or may be held back by its own path.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How a leg has fared since a moment ago. It starts zeroed. */
typedef struct {
    int64_t since_us;
    uint64_t bytes;
    uint32_t pages_left;
} Stride;

/* How things stand when a leg gets a batch. */
typedef struct {
    int64_t now_us;
    uint64_t bytes;
    bool queued;         /* It has had to wait for the link. */
    uint32_t pages_left; /* Of the leg, or 0 if it cannot be divided. */
    uint64_t busy_lanes;
    double usual_bytes_per_us; /* Of all lanes together. */
} Arrival;

/* Returns whether the rest of the leg would come clearly sooner over several connections. */
bool stride_straggles(Stride *stride, Arrival arrival);
