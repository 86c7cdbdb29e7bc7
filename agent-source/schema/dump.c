#include "agent-source/schema/dump.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NEWER_VERSIONS_TRIED = 10,
    KEPT_MESSAGE_BYTES = 1500,
};

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

typedef struct {
    char **arguments, **environment;
    int input, output;
} Program;

/* The server's own version writes SQL that every target at least as new can run. Failing that, the path decides. */
static char *find_program(const char *name, int major_version)
{
    for (int version = major_version; version <= major_version + NEWER_VERSIONS_TRIED; version++) {
        g_autofree char *debian = g_strdup_printf("/usr/lib/postgresql/%d/bin/%s", version, name);
        g_autofree char *red_hat = g_strdup_printf("/usr/pgsql-%d/bin/%s", version, name);
        if (access(debian, X_OK) == 0)
            return g_steal_pointer(&debian);
        if (access(red_hat, X_OK) == 0)
            return g_steal_pointer(&red_hat);
    }
    return g_strdup(name);
}

static bool spawn(const Program *program, int messages, pid_t *pid, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, program->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, program->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure =
        posix_spawnp(pid, program->arguments[0], &actions, &attributes, program->arguments, program->environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        return true;
    error_set(error, ERROR_REFUSED, "could not run %s: %s", program->arguments[0], g_strerror(failure));
    return error_set_hint(error, "Install PostgreSQL's client programs there, in the version of the source database.");
}

/* Keeps the end of what the program says, until it has ended or the stop is raised. */
static void read_messages(int pipe, GString *messages, const Stop *stop)
{
    char buffer[4096];
    while (!stop_raised(stop)) {
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, STOP_POLL_MS) <= 0)
            continue;
        ssize_t size = read(pipe, buffer, sizeof buffer);
        if (size <= 0)
            return;
        g_string_append_len(messages, buffer, size);
        g_string_erase(messages, 0, (gssize)(messages->len - MIN(messages->len, KEPT_MESSAGE_BYTES)));
    }
}

static bool run(const Program *program, const Stop *stop, GError **error)
{
    int ends[2];
    if (program->input < 0 || program->output < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, ERROR_FAILED, "could not run %s: %s", program->arguments[0], g_strerror(errno));
    g_auto(Descriptor) pipe = ends[0];
    pid_t pid;
    bool spawned = spawn(program, ends[1], &pid, error);
    close(ends[1]);
    if (!spawned)
        return false;

    g_autoptr(GString) messages = g_string_new(NULL);
    read_messages(pipe, messages, stop);
    bool wanted = stop_check(stop, error);
    if (!wanted)
        kill(pid, SIGKILL);
    int status = -1;
    waitpid(pid, &status, 0);
    if (!wanted || status == 0)
        return wanted;
    error_set(error, ERROR_FAILED, "%s failed", program->arguments[0]);
    return error_set_detail(error, "%s", g_strchomp(messages->str));
}

/* Names the very server that the session reached, and leaves the password for the environment. */
static char *connection_argument(PGconn *connection)
{
    GString *argument = g_string_new("--dbname=");
    PQconninfoOption *options = PQconninfo(connection);
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        const char *value = g_str_equal(option->keyword, "host") ? PQhost(connection)
            : g_str_equal(option->keyword, "hostaddr")           ? PQhostaddr(connection)
            : g_str_equal(option->keyword, "port")               ? PQport(connection)
                                                                 : option->val;
        if (!value || !*value || *option->dispchar == '*' || g_str_equal(option->keyword, "options"))
            continue;
        g_autoptr(GString) escaped = g_string_new(value);
        g_string_replace(escaped, "\\", "\\\\", 0);
        g_string_replace(escaped, "'", "\\'", 0);
        g_string_append_printf(argument, "%s='%s' ", option->keyword, escaped->str);
    }
    PQconninfoFree(options);
    return g_string_free(argument, false);
}

/* Settings of the role or the database would change how the script is written. */
static char **dump_environment(PGconn *connection)
{
    PQconninfoOption *options = PQconninfo(connection);
    const PQconninfoOption *option = options;
    while (!g_str_equal(option->keyword, "options"))
        option++;
    g_autofree char *settings =
        g_strconcat(option->val ? option->val : "", " -c standard_conforming_strings=on -c quote_all_identifiers=off",
                    " -c statement_timeout=0 -c TimeZone=GMT -c lc_monetary=C -c bytea_output=hex -c jit=off", NULL);
    PQconninfoFree(options);
    char **environment = g_environ_setenv(g_get_environ(), "PGOPTIONS", settings, true);
    return *PQpass(connection) ? g_environ_setenv(environment, "PGPASSWORD", PQpass(connection), true) : environment;
}

static void add_argument(GStrvBuilder *arguments, char *argument)
{
    g_strv_builder_add(arguments, argument);
    g_free(argument);
}

static bool write_archive(PGconn *connection, const Snapshot *snapshot, int archive, const Stop *stop, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_argument(builder, find_program("pg_dump", PQserverVersion(connection) / 10000));
    add_argument(builder, connection_argument(connection));
    add_argument(builder, g_strconcat("--snapshot=", snapshot->id, NULL));
    add_argument(builder, g_strconcat("--encoding=", PQparameterStatus(connection, "client_encoding"), NULL));
    /* --schema-only would leave out the refreshes of materialized views. */
    g_strv_builder_add_many(builder, "--format=custom", "--section=pre-data", "--section=post-data", "--no-blobs",
                            "--no-subscriptions", "--exclude-schema=longhaul", "--no-password", NULL);
    for (size_t i = 0; i < snapshot->selection->relations->len; i++) {
        const Relation *relation = snapshot->selection->relations->pdata[i];
        if (relation_is_lockable(relation) && !selection_brings(snapshot->selection, relation))
            add_argument(builder, g_strconcat("--exclude-table=", relation->quoted, NULL));
    }
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_auto(GStrv) environment = dump_environment(connection);
    g_auto(Descriptor) nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return run(&(Program){arguments, environment, nothing, archive}, stop, error);
}

static char *read_section(PGconn *connection, int archive, const char *section, bool no_owner, const Stop *stop,
                          GError **error)
{
    g_autofree char *program = find_program("pg_restore", PQserverVersion(connection) / 10000);
    const char *arguments[] = {program,    "--verbose", "--file=-", section, no_owner ? "--no-owner" : NULL,
                               "--no-acl", NULL};
    g_auto(Descriptor) script = memfd_create("script", MFD_CLOEXEC);
    lseek(archive, 0, SEEK_SET);
    if (!run(&(Program){(char **)arguments, environ, archive, script}, stop, error))
        return NULL;

    GError *failure = NULL;
    g_autoptr(GMappedFile) text = g_mapped_file_new_from_fd(script, false, &failure);
    if (!text) {
        error_adopt(error, ERROR_FAILED, failure);
        return NULL;
    }
    return g_strndup(g_mapped_file_get_contents(text), g_mapped_file_get_length(text));
}

Dump *dump_schema(const Session *session, const Snapshot *snapshot, bool no_owner, const Stop *stop, GError **error)
{
    PGconn *connection = session_connection(session);
    g_auto(Descriptor) archive = memfd_create("archive", MFD_CLOEXEC);
    g_autoptr(Dump) dump = g_new0(Dump, 1);
    if (write_archive(connection, snapshot, archive, stop, error))
        dump->before_rows = read_section(connection, archive, "--section=pre-data", no_owner, stop, error);
    if (dump->before_rows)
        dump->after_rows = read_section(connection, archive, "--section=post-data", no_owner, stop, error);
    return dump->after_rows ? g_steal_pointer(&dump) : NULL;
}

void dump_free(Dump *dump)
{
    g_free(dump->before_rows);
    g_free(dump->after_rows);
    g_free(dump);
}
