#include "tests/system/harness/standby.h"

#include "tests/system/harness/harness.h"

static Program *server;
static const char *uri;

const char *standby_start(const char *options)
{
    const char *folder = run_path(text("clusters/standby-%s", database_name()));
    assert_exit(program_start_server("pg_basebackup --write-recovery-conf --checkpoint=fast --no-sync --create-slot "
                                     "--slot=standby -D '%s' -d %s",
                                     folder, database_uri(SOURCE)),
                0);
    int port = port_reserve();
    server = program_start_server("postgres -D '%s' -p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories= "
                                  "-c fsync=off -c dynamic_shared_memory_type=mmap %s",
                                  folder, port, options);
    program_wait_for(server, "ready to accept read.only connections");
    uri = text("postgresql://postgres@127.0.0.1:%d/%s", port, database_name());
    return uri;
}

char *standby_value(const char *statement)
{
    Program *psql = program_run("psql -qAtX -c %s %s", g_shell_quote(statement), uri);
    assert_exit(psql, 0);
    return g_strchomp(program_out(psql));
}

void standby_catch_up(void)
{
    /* A commit makes the source flush, and so send, all that came before it. */
    sql(SOURCE, "SELECT pg_logical_emit_message(true, '', '')");
    const char *replayed =
        text("SELECT pg_last_wal_replay_lsn() >= '%s'", sql_value(SOURCE, "SELECT pg_current_wal_flush_lsn()"));
    wait_until(g_str_equal(standby_value(replayed), "t"));
}

char *standby_log(void)
{
    return program_err(server);
}
