#include "agent-source/schema/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    NEWER_VERSIONS_TRIED = 10,
    KEPT_MESSAGE_BYTES = 1500,
};

typedef struct {
    char *const *arguments, *const *environment;
    int input, output;
} Program;

struct Running {
    char *name;
    pid_t pid; /* 0 once it has been waited for. */
    int output, messages;
};

static bool spawn(const Program *program, int messages, pid_t *pid, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (program->input >= 0)
        posix_spawn_file_actions_adddup2(&actions, program->input, STDIN_FILENO);
    else
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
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
        posix_spawn(pid, program->arguments[0], &actions, &attributes, program->arguments, program->environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return !failure
        || error_set(error, ERROR_FAILED, "could not run %s: %s", program->arguments[0], g_strerror(failure));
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

Running *programs_start(char *const *arguments, char *const *environment, int input, GError **error)
{
    g_autoptr(Running) running = g_new(Running, 1);
    *running = (Running){g_strdup(arguments[0]), 0, memfd_create("output", MFD_CLOEXEC), -1};
    int ends[2];
    if (running->output < 0 || pipe2(ends, O_CLOEXEC) != 0) {
        error_set(error, ERROR_FAILED, "could not run %s: %s", running->name, g_strerror(errno));
        return NULL;
    }
    running->messages = ends[0];
    g_auto(Descriptor) writing_end = ends[1];
    pid_t pid;
    if (!spawn(&(Program){arguments, environment, input, running->output}, writing_end, &pid, error))
        return NULL;
    running->pid = pid;
    return g_steal_pointer(&running);
}

void programs_free(Running *running)
{
    if (running->pid) {
        kill(running->pid, SIGKILL);
        waitpid(running->pid, NULL, 0);
    }
    if (running->output >= 0)
        close(running->output);
    if (running->messages >= 0)
        close(running->messages);
    g_free(running->name);
    g_free(running);
}

Descriptor programs_finish(Running *running, const Stop *stop, GError **error)
{
    g_autoptr(GString) messages = g_string_new(NULL);
    read_messages(running->messages, messages, stop);
    if (!stop_check(stop, error))
        return -1;
    int status = -1;
    waitpid(running->pid, &status, 0);
    running->pid = 0;
    if (status == 0)
        return g_steal_fd(&running->output);
    error_set(error, ERROR_FAILED, "%s failed", running->name);
    error_set_detail(error, "%s", g_strchomp(messages->str));
    return -1;
}

char *programs_read(char *const *arguments, int input, const Stop *stop, GError **error)
{
    g_autoptr(Running) running = programs_start(arguments, environ, input, error);
    g_auto(Descriptor) output = running ? programs_finish(running, stop, error) : -1;
    GError *failure = NULL;
    g_autoptr(GMappedFile) text = output >= 0 ? g_mapped_file_new_from_fd(output, false, &failure) : NULL;
    if (failure)
        error_adopt(error, ERROR_FAILED, failure);
    if (!text)
        return NULL;
    size_t size = g_mapped_file_get_length(text);
    return g_strndup(size ? g_mapped_file_get_contents(text) : "", size);
}

static bool has_programs(const char *folder)
{
    g_autofree char *dump = g_build_filename(folder, "pg_dump", NULL);
    g_autofree char *restore = g_build_filename(folder, "pg_restore", NULL);
    return g_path_is_absolute(folder) && access(dump, X_OK) == 0 && access(restore, X_OK) == 0;
}

static char *find_packaged(int version)
{
    g_autofree char *debian = g_strdup_printf("/usr/lib/postgresql/%d/bin", version);
    g_autofree char *red_hat = g_strdup_printf("/usr/pgsql-%d/bin", version);
    return has_programs(debian) ? g_steal_pointer(&debian) : has_programs(red_hat) ? g_steal_pointer(&red_hat) : NULL;
}

/* The major version of the folder's programs, or 0. */
static int version_in(const char *folder, const Stop *stop)
{
    static const char LABEL[] = "(PostgreSQL) ";
    g_autofree char *program = g_build_filename(folder, "pg_dump", NULL);
    g_autofree char *answer =
        has_programs(folder) ? programs_read((char *[]){program, (char *)"--version", NULL}, -1, stop, NULL) : NULL;
    const char *label = answer ? strstr(answer, LABEL) : NULL;
    return label ? (int)g_ascii_strtoll(label + strlen(LABEL), NULL, 10) : 0;
}

/* pg_dump must not be older than the server. The closer it is, the older a target can run what it writes. */
char *programs_find(Session *session, const Stop *stop, GError **error)
{
    int wanted = PQserverVersion(session_connection(session)) / 10000, best_version = wanted;
    char *best = find_packaged(wanted);
    while (!best && best_version < wanted + NEWER_VERSIONS_TRIED)
        best = find_packaged(++best_version);
    if (best_version == wanted)
        return best;

    /* Only a superuser is told where the server's own programs are. */
    g_autoptr(PGresult) own =
        session_query(session, "SELECT setting FROM pg_config WHERE name = 'BINDIR'", NO_PARAMS, NULL);
    g_autofree char *path =
        g_strconcat(PQntuples(own) ? row_text(first_row(own), "setting") : "", ":", g_getenv("PATH"), NULL);
    g_auto(GStrv) folders = g_strsplit(path, ":", -1);
    for (char **folder = folders; *folder && best_version > wanted; folder++) {
        int version = version_in(*folder, stop);
        if (version >= wanted && (!best || version < best_version)) {
            g_free(best);
            best = g_strdup(*folder);
            best_version = version;
        }
    }
    if (!best && stop_check(stop, error)) {
        error_set(error, ERROR_REFUSED, "there is no pg_dump for PostgreSQL %d", wanted);
        error_set_hint(error,
                       "Install the client programs of version %d there (postgresql-client-%d), or put their "
                       "folder on the agent's PATH.",
                       wanted, wanted);
    }
    return best;
}
