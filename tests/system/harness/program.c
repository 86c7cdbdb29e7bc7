#include "tests/system/harness/program.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/system/harness/test.h"
#include "tests/system/harness/text.h"

enum {
    SHOWN_PROGRAMS = 8,
    SHOWN_BYTES = 5000,
    EXIT_NOT_STARTED = 127,
};

/* The Nth program that a test starts has the files N.command, N.out and N.err in the test's folder. */
struct Program {
    char *command, *stem;
    pid_t pid, parent;
    bool is_server, ended;
    const struct passwd *user; /* NULL to stay the same user. */
    int status;
};

static GPtrArray *programs;

static const struct passwd *server_user(void)
{
    if (geteuid() != 0)
        return NULL;
    const struct passwd *user = getpwnam("postgres");
    user = user ? user : getpwnam("nobody");
    require(user, "there is neither a user postgres nor a user nobody to run PostgreSQL as");
    return user;
}

/* Runs between fork and exec. Changing the user clears the death signal, so that comes last. */
static void prepare_child(void *data)
{
    const Program *program = data;
    const struct passwd *user = program->user;
    if (user && (setgroups(0, NULL) != 0 || setgid(user->pw_gid) != 0 || setuid(user->pw_uid) != 0))
        _exit(EXIT_NOT_STARTED);
    /* SIGQUIT lets a server take its children and its shared memory with it. */
    if (prctl(PR_SET_PDEATHSIG, program->is_server ? SIGQUIT : SIGKILL) != 0 || getppid() != program->parent)
        _exit(EXIT_NOT_STARTED);
}

static int create_output(const Program *program, const char *extension)
{
    const char *path = text("%s.%s", program->stem, extension);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    require(fd >= 0, "could not create %s", path);
    return fd;
}

static Program *start(char *command, bool is_server)
{
    if (!programs)
        programs = g_ptr_array_new();
    Program *program = g_new0(Program, 1);
    program->command = command;
    program->stem = test_path(text("%u", programs->len));
    program->parent = getpid();
    program->is_server = is_server;
    program->user = is_server ? server_user() : NULL;
    test_file(text("%u.command", programs->len), command);

    GError *error = NULL;
    GStrv words = NULL;
    int out = create_output(program, "out"), err = create_output(program, "err");
    require(g_shell_parse_argv(command, NULL, &words, &error)
                && g_spawn_async_with_fds(test_path("."), words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                          prepare_child, program, &program->pid, -1, out, err, &error),
            "could not start %s: %s", command, error->message);
    close(out);
    close(err);
    g_ptr_array_add(programs, program);
    return program;
}

Program *program_start(const char *format, ...)
{
    return start(FORMATTED(format), false);
}

Program *program_start_server(const char *format, ...)
{
    return start(FORMATTED(format), true);
}

Program *program_run(const char *format, ...)
{
    Program *program = start(FORMATTED(format), false);
    program_wait(program);
    return program;
}

bool program_is_running(Program *program)
{
    int status = 0;
    if (!program->ended && waitpid(program->pid, &status, WNOHANG) == program->pid) {
        program->ended = true;
        program->status = WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY(WTERMSIG(status));
        const char *err = program_err(program);
        require(text_count(err, "(ERROR|WARNING): \\w+Sanitizer|: runtime error: |-CRITICAL \\*\\*") == 0,
                "%s reported a fault:\n%s", program->command, err);
    }
    return !program->ended;
}

int program_wait(Program *program)
{
    /* The test's own deadline bounds this wait. */
    siginfo_t ignored;
    while (program_is_running(program))
        waitid(P_PID, (id_t)program->pid, &ignored, WEXITED | WNOWAIT);
    return program->status;
}

pid_t program_pid(const Program *program)
{
    return program->pid;
}

int program_stop(Program *program, int signal_number)
{
    if (program_is_running(program)) {
        kill(program->pid, signal_number);
        kill(program->pid, SIGCONT); /* In case the test has frozen it. */
    }
    return program_wait(program);
}

char *program_out(const Program *program)
{
    return text_of_file(text("%s.out", program->stem));
}

char *program_err(const Program *program)
{
    return text_of_file(text("%s.err", program->stem));
}

void program_wait_for(Program *program, const char *pattern)
{
    for (gint64 began_us = g_get_monotonic_time();;) {
        bool was_running = program_is_running(program);
        g_autofree char *err = program_err(program);
        if (text_count(err, pattern) > 0)
            return;
        require(was_running && wait_a_moment(began_us), "%s did not say \"%s\":\n%s", program->command, pattern, err);
    }
}

void program_finish_all(void)
{
    for (guint i = 0; programs && i < programs->len; i++) {
        Program *program = programs->pdata[i];
        if (!program->is_server)
            program_stop(program, SIGKILL);
    }
}

static void show_end(const char *path)
{
    const char *contents = text_of_file(path);
    size_t size = strlen(contents);
    if (size > SHOWN_BYTES)
        fprintf(stderr, "[...]%s", contents + size - SHOWN_BYTES);
    else
        fputs(contents, stderr);
}

void program_show_all(const char *folder)
{
    int count = 0;
    while (g_file_test(text("%s/%d.command", folder, count), G_FILE_TEST_EXISTS))
        count++;
    for (int i = 0; i < count; i++) {
        const char *command = text_of_file(text("%s/%d.command", folder, i));
        if (i < count - SHOWN_PROGRAMS && !g_str_has_prefix(command, "longhaul-source serve"))
            continue;
        fprintf(stderr, "$ %s\n", command);
        show_end(text("%s/%d.err", folder, i));
        show_end(text("%s/%d.out", folder, i));
    }
}
