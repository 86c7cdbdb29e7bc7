#include "agent-target/compare/rosters.h"

Rosters *rosters_begin(Session *session, GError **error)
{
    g_autoptr(PGresult) oldest =
        session_query(session, "SELECT pg_snapshot_xmin(pg_current_snapshot())::xid AS horizon", NO_PARAMS, error);
    if (!oldest)
        return NULL;
    Rosters rosters = {roster_file_new(), row_copy(first_row(oldest), "horizon")};
    return g_memdup2(&rosters, sizeof rosters);
}

void rosters_free(Rosters *rosters)
{
    roster_file_free(rosters->file);
    g_free(rosters->horizon);
    g_free(rosters);
}
