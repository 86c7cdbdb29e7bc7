/*
 * How fast a lease's calls send, and how hard they compress: effort rises while the link holds the rows up, and
 * falls while a processor does, at either end. Any thread may call these.
 */
#pragma once

#include "common/base/stop.h"
#include "common/rpc/messages.h"

typedef struct Pace Pace;

Pace *pace_new(void);
void pace_free(Pace *pace);

/* Bytes a second over all calls, or 0 for no limit. */
void pace_set_limit(Pace *pace, uint64_t bytes_per_second);

/* Waits until a response of this size is within the limit. */
MUST_CHECK bool pace_admit(Pace *pace, size_t bytes, const Stop *stop, GError **error);

/* The time that responses took to make, to wait for the limit, and to hand to the link. */
typedef struct {
    uint64_t bytes;
    int64_t working_us, limited_us, sending_us;
} Spending;

void pace_account(Pace *pace, Spending spent);

/* For GetResponse.sent_us. */
uint64_t pace_clock_us(const Pace *pace);

/* Reports the time since the last review, and adjusts the effort to it and to what the target says. */
void pace_review(Pace *pace, const WireRenewRequest *target, int64_t now_us, WireRenewResponse *times);

int pace_effort(Pace *pace);
