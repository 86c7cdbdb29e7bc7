#include "agent-target/watch/progress.h"

#include "agent-target/sql.h"
#include "common/pg/session.h"

struct Progress {
    char *conninfo;
    Session *session;
    /* As last recorded. */
    int run_id;
    uint64_t wire_bytes;
};

Progress *progress_new(const char *conninfo)
{
    Progress *progress = g_new0(Progress, 1);
    progress->conninfo = g_strdup(conninfo);
    return progress;
}

void progress_free(Progress *progress)
{
    g_clear_pointer(&progress->session, session_close);
    g_free(progress->conninfo);
    g_free(progress);
}

bool progress_is_connected(const Progress *progress)
{
    return progress->session != NULL;
}

/* Giving up on a lock sooner than deadlock_timeout's default means that the job is never the one to lose. */
static Session *open_session(const char *conninfo)
{
    g_autoptr(Session) session = session_open(conninfo, SESSION_WRITING, NULL, NULL);
    return session && session_run(session, "SET lock_timeout = '500ms'", NULL) ? g_steal_pointer(&session) : NULL;
}

bool progress_record(Progress *progress, const ProgressFigures *figures, ProgressAnswer *answer)
{
    if (!progress->session)
        progress->session = open_session(progress->conninfo);
    if (!progress->session)
        return false;

    const Totals *totals = &figures->totals;
    g_autoptr(PGresult) recorded = session_query_often(
        progress->session, SQL_WATCH_RECORD,
        PARAMS(NUMBER(figures->run_id), figures->stage, NUMBER(figures->wire_bytes - progress->wire_bytes),
               NUMBER(totals->wire_bytes_per_s), NUMBER(totals->rows_per_s),
               totals->left_ms < 0 ? NULL : NUMBER((totals->left_ms + 999) / 1000),
               progress_bottleneck_name(figures->bottleneck), BOOLEAN(figures->link_down), NUMBER(figures->rate_limit),
               BOOLEAN(figures->run_id != progress->run_id)),
        NULL);
    if (!recorded)
        g_clear_pointer(&progress->session, session_close);
    if (PQntuples(recorded) == 0)
        return false;
    progress->run_id = figures->run_id;
    progress->wire_bytes = figures->wire_bytes;
    *answer = (ProgressAnswer){(uint64_t)row_number(first_row(recorded), "LimitRate"),
                               row_number(first_row(recorded), "leased_at_s")};
    return true;
}

const char *progress_bottleneck_name(Bottleneck bottleneck)
{
    static const char *const NAMES[] = {
        [BOTTLENECK_LINK] = "link",
        [BOTTLENECK_RATE_LIMIT] = "rate limit",
        [BOTTLENECK_SOURCE] = "source",
        [BOTTLENECK_TARGET] = "target",
    };
    return NAMES[bottleneck];
}
