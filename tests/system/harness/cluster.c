#include "tests/system/harness/cluster.h"

#include <sys/stat.h>

#include "tests/system/harness/port.h"
#include "tests/system/harness/program.h"
#include "tests/system/harness/test.h"
#include "tests/system/harness/text.h"

static const char SETTINGS[] = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off "
                               "-c full_page_writes=off -c dynamic_shared_memory_type=mmap";

/* Those that a test may override. */
static const char DEFAULTS[] = "autovacuum = off\njit = off\nshared_buffers = 64MB\nmax_connections = 200\n"
                               "max_wal_size = 512MB\nwal_init_zero = off\nlog_checkpoints = off\n";

typedef struct {
    const char *name, *port_variable;
    char *folder; /* NULL unless this process owns the server. */
    int port;
    Program *server;
} Cluster;

static Cluster clusters[] = {
    [SOURCE] = {"source", "LONGHAUL_TEST_SOURCE_PORT"},
    [TARGET] = {"target", "LONGHAUL_TEST_TARGET_PORT"},
};

/* The folders of all clusters lie in one that the servers' user may write to. */
static char *cluster_folder(const char *name)
{
    return run_path(text("clusters/%s", name));
}

static void require_success(Program *program)
{
    require(program_wait(program) == 0, "could not make a cluster:\n%s", program_err(program));
}

static Cluster *own_cluster(Side side)
{
    require(clusters[side].folder, "the test must call cluster_use_private first");
    return &clusters[side];
}

void cluster_start(Side side)
{
    Cluster *cluster = own_cluster(side);
    cluster->server = program_start_server("postgres -D '%s' -p %d %s", cluster->folder, cluster->port, SETTINGS);
    program_wait_for(cluster->server, "ready to accept (read-only )?connections");
}

void cluster_use_private(Side side, const char *settings)
{
    Cluster *cluster = &clusters[side];
    require(cluster->port == 0, "cluster_use_private must come before any other use of the %s", cluster->name);
    cluster->port = port_reserve();
    cluster->folder = cluster_folder(text("%s-%s", cluster->name, g_uuid_string_random()));
    require_success(program_start_server("cp -a '%s' '%s'", cluster_folder(cluster->name), cluster->folder));

    const char *path = text("%s/postgresql.conf", cluster->folder);
    const char *contents = text("%s%s%s\n", text_of_file(path), DEFAULTS, settings);
    require(g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL), "could not write %s",
            path);
    cluster_start(side);
}

void cluster_crash(Side side)
{
    program_stop(own_cluster(side)->server, SIGQUIT);
}

void cluster_stop(Side side)
{
    program_stop(own_cluster(side)->server, SIGINT);
}

int cluster_port(Side side)
{
    Cluster *cluster = &clusters[side];
    if (cluster->port == 0)
        cluster->port = (int)g_ascii_strtoll(g_getenv(cluster->port_variable), NULL, 10);
    return cluster->port;
}

static Program *start_initdb(Side side)
{
    return program_start_server("initdb --no-sync -A trust -U postgres -E UTF8 --locale=C.UTF-8 --wal-segsize=1 '%s'",
                                cluster_folder(clusters[side].name));
}

void cluster_start_shared(void)
{
    const char *folder = run_path("clusters");
    require(mkdir(folder, 0700) == 0 && chmod(folder, 01777) == 0, "could not create %s", folder);

    Program *source = start_initdb(SOURCE), *target = start_initdb(TARGET);
    require_success(source);
    require_success(target);
    require_success(program_start_server("pg_resetwal --next-oid=5000000 '%s'", cluster_folder("target")));

    for (Side side = SOURCE; side <= TARGET; side++) {
        cluster_use_private(side, "");
        g_setenv(clusters[side].port_variable, text("%d", clusters[side].port), true);
    }
}
