#include "agent-target/link/backlog.h"

#include "common/rpc/messages.h"

/* The two clocks may run apart by this much. Each new call finds its connection empty, and corrects the allowance. */
static const double MAX_DRIFT = 1e-4;

uint64_t backlog_note(Backlog *backlog, uint64_t sent_us, int64_t now_us)
{
    LOCKED(&backlog->mutex);
    double delay_us = sent_us && sent_us <= INT64_MAX ? (double)now_us - (double)sent_us : 0;
    double allowed_us = backlog->quickest_us + MAX_DRIFT * (double)(now_us - backlog->noted_us);
    backlog->quickest_us = backlog->first_us ? MIN(allowed_us, delay_us) : delay_us;
    backlog->first_us = backlog->first_us ? backlog->first_us : now_us;
    backlog->noted_us = now_us;
    uint64_t queued_us = (uint64_t)(delay_us - backlog->quickest_us);
    backlog->most_us = MAX(backlog->most_us, queued_us);
    return queued_us;
}

uint64_t backlog_take_us(Backlog *backlog, int64_t now_us)
{
    LOCKED(&backlog->mutex);
    uint64_t most_us = backlog->most_us;
    bool early = !backlog->first_us || now_us - backlog->first_us < 2 * (int64_t)WIRE_LINK_BOUND_US;
    backlog->most_us = 0;
    return early ? MAX(most_us, WIRE_LINK_BOUND_US) : most_us;
}
