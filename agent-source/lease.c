#include "agent-source/lease.h"

#include <inttypes.h>
#include <sys/random.h>

#include "agent-source/schema/programs.h"
#include "agent-source/sql.h"
#include "common/base/log.h"
#include "common/base/pulse.h"
#include "common/base/thread.h"

enum {
    WATCH_INTERVAL_MS = 500
};

struct Lease {
    const SourceOptions *options;
    Export *export;
    Pace *pace;
    Recollection *recollection;
    int64_t taken_ms;
    char *id;
    Snapshot *snapshot;
    Catalog *catalog;
    Subset *subset;
    Stop stop;
    pthread_t keeper;

    pthread_mutex_t holder_mutex;
    Session *holder; /* The session with the snapshot and the locks. NULL once it has been closed. */

    pthread_mutex_t mutex; /* For all that follows. */
    pthread_cond_t ended;
    char *fate; /* Why it ended. */
    char *ticket;
    int64_t touched_ms;
    bool used;
    DumpFile *dump;
    GQueue idle_sessions;
    GHashTable *readers; /* Each session that is borrowed, with its server process. */
    WireCloseResponse *answer;
};

/* The session that has been waiting for the lease's locks. */
typedef struct {
    int64_t pid, since_ms;
} Waiter;

static void end_for(Lease *lease, char *reason)
{
    lease_lose(lease, reason);
    g_free(reason);
}

/* Ends the lease if its session is gone. */
static PGresult *ask_holder(Lease *lease, const char *sql, Parameters parameters)
{
    g_autoptr(GError) error = NULL;
    LOCKED(&lease->holder_mutex);
    PGresult *rows = lease->holder ? session_query(lease->holder, sql, parameters, &error) : NULL;
    if (error)
        lease_lose(lease, error->message);
    return rows;
}

/* They lock indexes too. */
static char *list_readers(Lease *lease)
{
    GString *pids = g_string_new("{}");
    LOCKED(&lease->mutex);
    GHashTableIter readers;
    g_hash_table_iter_init(&readers, lease->readers);
    for (void *pid; g_hash_table_iter_next(&readers, NULL, &pid);)
        sql_array_add(pids, NUMBER(GPOINTER_TO_INT(pid)));
    return g_string_free(pids, false);
}

/* DDL that waits for the lease holds up everything behind it, the lease's own readers included. */
static void yield_to_waiter(Lease *lease, Waiter *waiter)
{
    g_autofree char *readers = list_readers(lease);
    g_autoptr(PGresult) blocked = ask_holder(lease, SQL_BLOCKED, PARAMS(readers));
    FOR_ROWS(row, blocked) {
        if (row_number(row, "pid") != waiter->pid)
            continue;
        if (now_ms() - waiter->since_ms + WATCH_INTERVAL_MS >= lease->options->max_blocking_ms)
            end_for(lease,
                    g_strdup_printf("process %" PRId64 " waited for its lock on %s for as long as "
                                    "--max-blocking allows (%g s)",
                                    waiter->pid, row_text(row, "relation"),
                                    (double)lease->options->max_blocking_ms / 1000));
        return;
    }
    *waiter = (Waiter){PQntuples(blocked) ? row_number(first_row(blocked), "pid") : 0, now_ms() - WATCH_INTERVAL_MS};
}

/* Returns for how long no call has come. */
static int64_t pause_keeper(Lease *lease)
{
    LOCKED(&lease->mutex);
    if (!lease->fate)
        thread_wait(&lease->ended, &lease->mutex, WATCH_INTERVAL_MS);
    return now_ms() - lease->touched_ms;
}

static void *keep(void *data)
{
    Lease *lease = data;
    Waiter waiter = {0};
    pulse_ignore_this_thread();
    while (!stop_raised(&lease->stop)) {
        if (pause_keeper(lease) > lease->options->lease_timeout_ms)
            end_for(lease,
                    g_strdup_printf("no call came within --lease-timeout (%g s)",
                                    (double)lease->options->lease_timeout_ms / 1000));
        if (!stop_raised(&lease->stop))
            yield_to_waiter(lease, &waiter);
    }
    LOCKED(&lease->holder_mutex);
    g_clear_pointer(&lease->holder, session_close);
    return NULL;
}

/* Whoever knows a lease's name can read with it, so it cannot be guessed. */
static char *make_id(void)
{
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0)
        g_error("could not get random bytes");
    return g_strdup_printf("%016" PRIx64 "%016" PRIx64, random[0], random[1]);
}

Lease *lease_take(const SourceOptions *options, Export *export, Session *session, const WireOpenRequest *request,
                  GError **error)
{
    g_autoptr(Session) holder = session;
    /* Whatever keeps pg_dump from a head start, GetSchema meets again and reports. */
    g_autofree char *programs = request->schema_follows ? programs_find(holder, NULL, NULL) : NULL;
    g_autoptr(Snapshot) snapshot = snapshot_take(holder, export, request, error);
    g_autoptr(DumpFile) dump =
        programs && snapshot && snapshot->problems->len == 0 ? dump_file_start(holder, snapshot, programs, NULL) : NULL;
    g_autoptr(Catalog) catalog = snapshot ? catalog_read(holder, snapshot, error) : NULL;
    if (!catalog || (!request->survey && !snapshot_check_sound(snapshot, error)))
        return NULL;

    Lease *lease = g_atomic_rc_box_new0(Lease);
    lease->options = options;
    lease->id = make_id();
    lease->snapshot = g_steal_pointer(&snapshot);
    lease->catalog = g_steal_pointer(&catalog);
    lease->subset = export->subset ? subset_new(lease->snapshot) : NULL;
    lease->dump = g_steal_pointer(&dump);
    lease->holder = g_steal_pointer(&holder);
    lease->export = export_ref(export);
    lease->pace = pace_new();
    lease->recollection = recollection_new();
    lease->readers = g_hash_table_new(NULL, NULL);
    lease->taken_ms = lease->touched_ms = now_ms();
    pthread_mutex_init(&lease->holder_mutex, NULL);
    pthread_mutex_init(&lease->mutex, NULL);
    pthread_cond_init(&lease->ended, NULL);
    session_set_stop(lease->holder, &lease->stop);
    lease->keeper = thread_start(keep, lease);
    return lease;
}

Lease *lease_ref(Lease *lease)
{
    return g_atomic_rc_box_acquire(lease);
}

static void lease_clear(void *data)
{
    Lease *lease = data;
    lease_end(lease, "the agent stopped");
    pthread_join(lease->keeper, NULL);
    wire_free(lease->answer);
    catalog_free(lease->catalog);
    g_clear_pointer(&lease->subset, subset_free);
    snapshot_free(lease->snapshot);
    pace_free(lease->pace);
    recollection_free(lease->recollection);
    g_hash_table_unref(lease->readers);
    export_unref(lease->export);
    g_free(lease->fate);
    g_free(lease->ticket);
    g_free(lease->id);
}

void lease_unref(Lease *lease)
{
    g_atomic_rc_box_release_full(lease, lease_clear);
}

Subset *lease_subset(const Lease *lease)
{
    return lease->subset;
}

bool lease_apply_rules(Lease *lease, Session *session, SubsetRules *rules, const Stop *stop, GError **error)
{
    Session *second = lease_borrow_session(lease, stop, error);
    if (!second)
        return false;
    const Choice *choice = subset_attempt(lease->subset, session, second, rules, error);
    lease_return_session(lease, second);
    bool applied = choice && catalog_restrict(lease->catalog, &(Inquiry){session, lease->snapshot}, choice, error);
    subset_settle(lease->subset, applied ? NULL : *error);
    return applied;
}

SubsetCounts *lease_counts(const Lease *lease)
{
    return subset_counts(lease->subset);
}

const char *lease_id(const Lease *lease)
{
    return lease->id;
}

const Export *lease_export(const Lease *lease)
{
    return lease->export;
}

Pace *lease_pace(const Lease *lease)
{
    return lease->pace;
}

Recollection *lease_recollection(const Lease *lease)
{
    return lease->recollection;
}

int64_t lease_age_ms(const Lease *lease)
{
    return now_ms() - lease->taken_ms;
}

const Snapshot *lease_snapshot(const Lease *lease)
{
    return lease->snapshot;
}

const Catalog *lease_catalog(const Lease *lease)
{
    return lease->catalog;
}

DumpFile *lease_take_dump(Lease *lease)
{
    LOCKED(&lease->mutex);
    return g_steal_pointer(&lease->dump);
}

const Stop *lease_stop(const Lease *lease)
{
    return &lease->stop;
}

bool lease_touch(Lease *lease, GError **error)
{
    LOCKED(&lease->mutex);
    lease->touched_ms = now_ms();
    return !lease->fate || error_set(error, ERROR_LEASE_LOST, "the lease ended: %s", lease->fate);
}

bool lease_probe(Lease *lease, GError **error)
{
    PQclear(ask_holder(lease, "SELECT", NO_PARAMS));
    return lease_touch(lease, error);
}

bool lease_is_orphan(Lease *lease, int64_t idle_ms)
{
    LOCKED(&lease->mutex);
    return !lease->used && now_ms() - lease->touched_ms >= idle_ms;
}

void lease_mark_used(Lease *lease)
{
    LOCKED(&lease->mutex);
    lease->used = true;
}

void lease_set_ticket(Lease *lease, const char *ticket)
{
    LOCKED(&lease->mutex);
    lease->ticket = g_strdup(ticket);
}

bool lease_has_ticket(Lease *lease, const char *ticket)
{
    LOCKED(&lease->mutex);
    return *ticket && g_strcmp0(lease->ticket, ticket) == 0;
}

void lease_end(Lease *lease, const char *reason)
{
    LOCKED(&lease->mutex);
    if (lease->fate)
        return;
    lease->fate = g_strdup(reason);
    stop_raise(&lease->stop);
    pthread_cond_signal(&lease->ended);
    g_clear_pointer(&lease->dump, dump_file_free);
    recollection_discard(lease->recollection);
    g_queue_clear_full(&lease->idle_sessions, (GDestroyNotify)session_close);
    log_info("lease %.8s ended: %s", lease->id, reason);
}

void lease_lose(Lease *lease, const char *reason)
{
    lease->export->counters->leases_lost += !stop_raised(&lease->stop);
    lease_end(lease, reason);
}

Session *lease_borrow_session(Lease *lease, const Stop *stop, GError **error)
{
    pthread_mutex_lock(&lease->mutex);
    Session *session = g_queue_pop_head(&lease->idle_sessions);
    pthread_mutex_unlock(&lease->mutex);
    if (!session)
        session = session_open(lease->export->options->db, SESSION_READING, stop, error);
    if (!session)
        return NULL;
    session_set_stop(session, stop);
    LOCKED(&lease->mutex);
    g_hash_table_insert(lease->readers, session, GINT_TO_POINTER(PQbackendPID(session_connection(session))));
    return session;
}

void lease_return_session(Lease *lease, Session *session)
{
    /* One in the middle of a COPY is not worth draining. */
    PGconn *connection = session_connection(session);
    if (PQtransactionStatus(connection) != PQTRANS_ACTIVE)
        session_rollback(session);
    session_set_stop(session, NULL);

    LOCKED(&lease->mutex);
    g_hash_table_remove(lease->readers, session);
    if (!lease->fate && PQtransactionStatus(connection) == PQTRANS_IDLE)
        g_queue_push_head(&lease->idle_sessions, session);
    else
        session_close(session);
}

const WireCloseResponse *lease_keep_answer(Lease *lease, WireCloseResponse *answer)
{
    LOCKED(&lease->mutex);
    if (lease->answer)
        wire_free(answer);
    else
        lease->answer = answer;
    return lease->answer;
}

const WireCloseResponse *lease_answer(Lease *lease)
{
    LOCKED(&lease->mutex);
    return lease->answer;
}
