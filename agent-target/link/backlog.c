#include "agent-target/link/backlog.h"

enum {
    /* A shorter delay may be a busy processor's doing. */
    QUEUED_US = 150000,
    /* A backlog takes this long to show. */
    EARLY_US = 2 * QUEUED_US,
};

/* The two clocks may run apart by this much. Each new call finds its connection empty, and corrects the allowance. */
static const double MAX_DRIFT = 1e-4;

static double find_queueing_us(Backlog *backlog, uint64_t sent_us, int64_t now_us)
{
    double delay_us = (double)now_us - (double)sent_us;
    double allowed_us = backlog->quickest_us + MAX_DRIFT * (double)(now_us - backlog->timed_us);
    backlog->quickest_us = backlog->timed_us ? MIN(allowed_us, delay_us) : delay_us;
    backlog->timed_us = now_us;
    return delay_us - backlog->quickest_us;
}

bool backlog_note(Backlog *backlog, uint64_t bytes, uint64_t sent_us, int64_t now_us)
{
    LOCKED(&backlog->mutex);
    backlog->first_us = backlog->first_us ? backlog->first_us : now_us;
    bool queued = sent_us && find_queueing_us(backlog, sent_us, now_us) > QUEUED_US;
    *(queued ? &backlog->queued_bytes : &backlog->prompt_bytes) += bytes;
    return queued;
}

bool backlog_review(Backlog *backlog, int64_t now_us)
{
    LOCKED(&backlog->mutex);
    bool queued = backlog->queued_bytes > backlog->prompt_bytes;
    backlog->queued_bytes = backlog->prompt_bytes = 0;
    return queued || !backlog->first_us || now_us - backlog->first_us < EARLY_US;
}
