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
    uint32_t busy_lanes, idle_lanes;
    double usual_bytes_per_us; /* Of all lanes together. */
} Arrival;

typedef struct {
    uint32_t legs; /* Into how many the rest of the leg is to be divided, or 0. */
    bool rejoins;  /* One of them is for the straggler's lane, over a new connection. */
} Handover;

/* Hands the rest of the leg over if it would come clearly sooner over several connections. */
Handover stride_review(Stride *stride, Arrival arrival);
