#include "agent-source/leases.h"

#include <inttypes.h>

#include "common/base/thread.h"

enum {
    MAX_ENDED = 8,
    /* A target renews more often than this. */
    ORPHAN_MS = 15000,
    ANTICIPATION_MS = 1000,
};

struct Leases {
    const SourceOptions *options;
    pthread_mutex_t mutex;
    GPtrArray *all; /* Oldest first. */
    int64_t being_taken;
    pthread_cond_t announced;
};

Leases *leases_new(const SourceOptions *options)
{
    Leases *leases = g_new0(Leases, 1);
    leases->options = options;
    leases->all = g_ptr_array_new_with_free_func((GDestroyNotify)lease_unref);
    pthread_mutex_init(&leases->mutex, NULL);
    pthread_cond_init(&leases->announced, NULL);
    return leases;
}

void leases_free(Leases *leases)
{
    g_ptr_array_unref(leases->all);
    g_free(leases);
}

/* A target that dies before it has written its lease down will never come back for it. */
static bool reserve(Leases *leases, GError **error)
{
    LOCKED(&leases->mutex);
    int64_t live = leases->being_taken, ended = 0;
    Lease *orphan = NULL;
    for (guint i = leases->all->len; i-- > 0;) {
        Lease *lease = leases->all->pdata[i];
        if (!stop_raised(lease_stop(lease))) {
            live++;
            orphan = lease_is_orphan(lease, ORPHAN_MS) ? lease : orphan;
        } else if (++ended > MAX_ENDED) {
            g_ptr_array_remove_index(leases->all, i);
        }
    }
    if (live >= leases->options->max_leases && !orphan) {
        error_set(error, ERROR_BUSY, "too many leases: the limit is %" PRId64, leases->options->max_leases);
        return error_set_hint(error, "Wait for another copy to end, or raise the source agent's --max-leases.");
    }
    if (live >= leases->options->max_leases)
        lease_end(orphan, "it was never used, and another target needed its place");
    leases->being_taken++;
    return true;
}

Lease *leases_take(Leases *leases, Export *export, Session *session, const WireOpenRequest *request, GError **error)
{
    if (!reserve(leases, error)) {
        session_close(session);
        return NULL;
    }
    Lease *lease = lease_take(leases->options, export, session, request, error);
    LOCKED(&leases->mutex);
    leases->being_taken--;
    if (lease)
        g_ptr_array_add(leases->all, lease_ref(lease));
    return lease;
}

void leases_review_one(Lease *lease, Exports *exports)
{
    if (exports_have_narrowed(exports, lease_export(lease)))
        lease_lose(lease, "its export no longer offers all that it did");
}

void leases_review(Leases *leases, Exports *exports)
{
    LOCKED(&leases->mutex);
    for (size_t i = 0; i < leases->all->len; i++)
        leases_review_one(leases->all->pdata[i], exports);
}

Lease *leases_find(Leases *leases, const char *id, GError **error)
{
    LOCKED(&leases->mutex);
    for (size_t i = 0; i < leases->all->len; i++) {
        if (g_str_equal(lease_id(leases->all->pdata[i]), id))
            return lease_ref(leases->all->pdata[i]);
    }
    error_set(error, ERROR_LEASE_LOST, "the lease ended long ago, or the agent was restarted");
    return NULL;
}

void leases_announce(Leases *leases, Lease *lease, const char *ticket)
{
    LOCKED(&leases->mutex);
    lease_set_ticket(lease, ticket);
    pthread_cond_broadcast(&leases->announced);
}

char *leases_await(Leases *leases, const char *ticket, const Stop *stop)
{
    for (int64_t deadline_ms = now_ms() + ANTICIPATION_MS; now_ms() < deadline_ms && !stop_raised(stop);) {
        LOCKED(&leases->mutex);
        for (size_t i = 0; i < leases->all->len; i++) {
            if (lease_has_ticket(leases->all->pdata[i], ticket))
                return g_strdup(lease_id(leases->all->pdata[i]));
        }
        deadline_ms = leases->being_taken ? now_ms() + ANTICIPATION_MS : deadline_ms;
        thread_wait(&leases->announced, &leases->mutex, STOP_POLL_MS);
    }
    return NULL;
}

size_t leases_count(Leases *leases, const char *export_name, int64_t *oldest_ms)
{
    LOCKED(&leases->mutex);
    size_t count = 0;
    *oldest_ms = 0;
    for (size_t i = 0; i < leases->all->len; i++) {
        const Lease *lease = leases->all->pdata[i];
        if (stop_raised(lease_stop(lease)) || (export_name && !g_str_equal(lease_export(lease)->name, export_name)))
            continue;
        count++;
        *oldest_ms = MAX(*oldest_ms, lease_age_ms(lease));
    }
    return count;
}
