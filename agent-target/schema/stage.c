#include "agent-target/schema/stage.h"

#include "common/base/log.h"

bool stage_run(Session *session, const char *before, const char *statement, const char *after, GError **error)
{
    g_autoptr(GError) failure = NULL;
    int64_t began_us = g_get_monotonic_time();
    bool done = session_runf(session, &failure, "%s %s\n;%s", before, statement, after);
    log_statement(statement, began_us, failure);
    return done || error_pass(error, &failure);
}
