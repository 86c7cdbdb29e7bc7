/* The command limit: changes the rate limit of the running job, through its row of longhaul.Progress. */
#include <stdio.h>

#include "agent-target/ledger/store.h"
#include "agent-target/options.h"
#include "agent-target/sql.h"
#include "common/base/thread.h"
#include "common/display/figure.h"

enum {
    POLL_MS = 100,
    ANSWER_WAIT_MS = 30000,
};

static bool require_job(Session *session, GError **error)
{
    int pid;
    if (!store_holder(session, &pid, error))
        return false;
    if (pid)
        return true;
    error_set(error, ERROR_REFUSED, "no copy is running in this database");
    return error_set_hint(error, "To limit the next one, give it --limit-rate.");
}

/* `asked_at` is when the limit was last written, or NULL. A job that has only just started writes over it. */
static bool ask(Session *session, int64_t rate, char **asked_at, bool *taken, GError **error)
{
    bool exists;
    if (!store_exists(session, &exists, error))
        return false;
    if (!exists)
        return true;
    g_autoptr(PGresult) asked = session_query(session, SQL_WATCH_LIMIT, PARAMS(NUMBER(rate), *asked_at), error);
    if (!asked)
        return false;
    *taken = row_flag(first_row(asked), "taken");
    if (!*asked_at || row_flag(first_row(asked), "changed")) {
        g_free(*asked_at);
        *asked_at = row_copy(first_row(asked), "asked_at");
    }
    return true;
}

static bool hand_over(Session *session, int64_t rate, GError **error)
{
    g_autofree char *asked_at = NULL;
    for (int64_t deadline_ms = now_ms() + ANSWER_WAIT_MS; now_ms() < deadline_ms;) {
        bool taken = false;
        if (!require_job(session, error) || !ask(session, rate, &asked_at, &taken, error))
            return false;
        if (taken)
            return true;
        if (!stop_sleep(NULL, POLL_MS, error))
            return false;
    }
    error_set(error, ERROR_FAILED, "the running job has not taken up the limit within %d s", ANSWER_WAIT_MS / 1000);
    error_set_detail(error, "It may not have recorded its run yet, or the database may have no connection to spare.");
    return error_set_hint(error, "Try again once \"longhaul-target status\" shows its stage.");
}

ExitStatus limit_command(const TargetOptions *options, GError **error)
{
    g_autoptr(Session) session = session_open(options->db, SESSION_WRITING, NULL, error);
    if (!session || !hand_over(session, options->limit_rate, error))
        return error_exit_status(*error);
    if (options->limit_rate)
        printf("The running copy is now limited to %s.", figure_bit_rate((double)options->limit_rate).text);
    else
        printf("The running copy now has no rate limit.");
    printf(" If it is started again, its own --limit-rate applies.\n");
    return EXIT_EQUAL;
}
