/* The command forget: brings back what is suspended, and removes the bookkeeping of every run. */
#include <inttypes.h>
#include <stdio.h>

#include "agent-target/ledger/store.h"
#include "agent-target/options.h"
#include "agent-target/schema/suspension.h"
#include "agent-target/sql.h"
#include "common/base/log.h"

static bool forget(Session *session, bool force, size_t *unfinished, GError **error)
{
    g_autoptr(PGresult) summary = session_query(session, SQL_FORGET_SUMMARY, NO_PARAMS, error);
    if (!summary)
        return false;
    Row row = first_row(summary);
    if (row_number(row, "queued") > 0 && !force) {
        error_set(error, ERROR_REFUSED, "ReplQueue still has rows that were never loaded: %" PRId64,
                  row_number(row, "queued"));
        return error_set_hint(error, "Load them with \"longhaul-target retry\", or add --force to forget them too.");
    }
    /* A key that cannot come back whole keeps its record, which may be all that is left of it. */
    if (!suspension_end(session, unfinished, error)
        || !session_run(session, "BEGIN; DELETE FROM longhaul.Run; DELETE FROM longhaul.LargeObject", error)
        || !store_commit_durably(session, error))
        return false;
    if (row_number(row, "pending") > 0)
        log_warning("%" PRId64
                    " schema steps, such as indexes and keys, were never run. A new copy takes tables that exist "
                    "as they are, so drop them to get these.",
                    row_number(row, "pending"));
    printf("Runs forgotten: %" PRId64 ". The tables, the plans and ReplProperties are as they were.\n",
           row_number(row, "runs"));
    return true;
}

ExitStatus forget_command(const TargetOptions *options, GError **error)
{
    bool exists = false;
    size_t unfinished = 0;
    g_autoptr(Session) session = session_open(options->db, SESSION_WRITING, NULL, error);
    if (!session || !store_lock(session, 0, 0, error) || !store_exists(session, &exists, error)
        || (exists && !forget(session, options->force, &unfinished, error)))
        return error_exit_status(*error);
    if (!exists)
        printf("Longhaul has no records in this database.\n");
    return unfinished ? EXIT_INCOMPLETE : EXIT_EQUAL;
}
