#include "agent-source/lease_call.h"

#include "agent-source/sequences.h"
#include "common/base/log.h"

bool lease_call_run(LeaseCall call, LeaseHandler *handle, const void *request, GError **error)
{
    if (!lease_touch(call.lease, error))
        return false;
    call.stop->parent = lease_stop(call.lease);
    g_autoptr(GError) failure = NULL;
    call.session = lease_borrow_session(call.lease, call.stop, &failure);
    bool handled = call.session && handle(&call, request, &failure);
    if (call.session)
        lease_return_session(call.lease, call.session);
    call.stop->parent = NULL;
    if (handled)
        return true;

    /* On a standby, class 40 is a conflict with recovery. */
    if (error_is(failure, ERROR_LEASE_LOST) || error_has_sqlstate(failure, "40"))
        lease_lose(call.lease, failure->message);
    else if (call.exchange && !error_is(failure, ERROR_STOPPED))
        log_warning("a call from %s failed: %s", rpc_peer(call.exchange), failure->message);
    return lease_probe(call.lease, error) && error_pass(error, &failure);
}

bool lease_call_confirm(const LeaseCall *call, const void *request, GError **error)
{
    (void)request;
    const Snapshot *snapshot = lease_snapshot(call->lease);
    g_autoptr(WireCloseResponse) answer = wire_close_response_new();
    if (!snapshot_check_sound(snapshot, error) || !snapshot_confirm_names(snapshot, call->session, error)
        || !sequences_read(snapshot->selection, call->session, answer, error) || !lease_probe(call->lease, error))
        return false;
    lease_keep_answer(call->lease, g_steal_pointer(&answer));
    return true;
}

typedef struct {
    Lease *lease;
    const Stop *stop;
} Vigil;

/* Work that sends nothing for a long time must not let the lease expire. */
static bool keep_vigil(void *data)
{
    const Vigil *vigil = data;
    return !lease_touch(vigil->lease, NULL) || stop_raised(vigil->stop);
}

static bool run_with_vigil(Lease *lease, const Stop *stop, LeaseHandler *handle, const void *request, GError **error)
{
    Stop own = {.probe = keep_vigil, .probe_data = &(Vigil){lease, stop}};
    return lease_call_run((LeaseCall){.lease = lease, .stop = &own}, handle, request, error);
}

static bool choose(const LeaseCall *call, const void *rules, GError **error)
{
    return lease_apply_rules(call->lease, call->session, (SubsetRules *)rules, call->stop, error);
}

bool lease_choose(Lease *lease, SubsetRules *rules, const Stop *stop, GError **error)
{
    return run_with_vigil(lease, stop, choose, rules, error);
}

static bool count_tables(const LeaseCall *call, const void *request, GError **error)
{
    (void)request;
    return subset_count_tables(lease_subset(call->lease), call->session, error);
}

bool lease_count_tables(Lease *lease, const Stop *stop, GError **error)
{
    return run_with_vigil(lease, stop, count_tables, NULL, error);
}
