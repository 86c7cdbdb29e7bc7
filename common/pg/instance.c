#include "common/pg/instance.h"

#include "common/pg/sql.h"

char *instance_describe(Session *session, GError **error)
{
    g_autoptr(PGresult) rows = session_query(session, SQL_INSTANCE, NO_PARAMS, error);
    return rows ? row_copy(first_row(rows), row_flag(first_row(rows), "standby") ? "lineage" : "itself") : NULL;
}

bool instance_feeds(Session *session, const char *described, bool *feeds, GError **error)
{
    g_autoptr(PGresult) rows = session_query(session, SQL_INSTANCE, NO_PARAMS, error);
    *feeds = rows
        && (g_str_equal(described, row_text(first_row(rows), "itself"))
            || g_str_equal(described, row_text(first_row(rows), "lineage")));
    return rows != NULL;
}
