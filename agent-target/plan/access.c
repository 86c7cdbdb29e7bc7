#include "agent-target/plan/access.h"

#include <string.h>

bool access_read(Session *session, const Run *run, const char *relation, TableReader *read, void *data, GError **error)
{
    g_autoptr(GString) prelude = g_string_new("BEGIN;");
    g_autoptr(GError) denial = NULL;
    for (bool has_path = false;;) {
        g_autoptr(GError) failure = NULL;
        bool begun = session_run(session, prelude->str, &failure);
        bool done = begun && read(session, data, &failure);
        session_rollback(session);
        if (done)
            return true;
        if (!denial && error_has_sqlstate(failure, "42501")) {
            denial = g_steal_pointer(&failure);
            /* Other jobs may be reading parts of the table in the same way, and each needs it to itself. */
            g_string_insert(prelude, strlen("BEGIN"), " READ WRITE; SET LOCAL lock_timeout = '1h'");
            g_string_append_printf(prelude, "ALTER TABLE ONLY %s NO FORCE ROW LEVEL SECURITY;", relation);
        } else if (!has_path && error_has_sqlstate(failure, "42") && error_context(failure)) {
            g_autofree char *search_path = run_search_path_sql(run);
            g_string_append(prelude, search_path);
            has_path = true;
        } else {
            return error_pass(error, denial && !begun && error_is(failure, ERROR_FAILED) ? &denial : &failure);
        }
    }
}
