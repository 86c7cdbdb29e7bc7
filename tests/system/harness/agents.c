#include "tests/system/harness/agents.h"

#include "tests/system/harness/database.h"
#include "tests/system/harness/link.h"
#include "tests/system/harness/port.h"
#include "tests/system/harness/test.h"
#include "tests/system/harness/tripwire.h"

static Program *serve;
static const char *target_role = "postgres";

char *certificates_make(const char *name)
{
    char *folder = test_path(name);
    Program *pair = program_run("longhaul-source pair --host 127.0.0.1 --out '%s'", folder);
    require(program_wait(pair) == 0, "could not make certificates");
    return folder;
}

const char *certificates(void)
{
    static const char *folder;
    if (!folder)
        folder = certificates_make("certificates");
    return folder;
}

static bool needs_flag(const GString *command, const char *flag)
{
    return text_count(command->str, text(" (%s|--config)([ =]|$)", flag)) == 0;
}

int serve_port(void)
{
    static int port;
    if (port == 0)
        port = port_reserve();
    return port;
}

Program *serve_start(const char *flags)
{
    GString *command = g_string_new(text("longhaul-source serve %s", flags));
    if (needs_flag(command, "--db"))
        g_string_append_printf(command, " --db %s", database_uri(SOURCE));
    if (needs_flag(command, "--listen"))
        g_string_append_printf(command, " --listen 127.0.0.1:%d", serve_port());
    if (needs_flag(command, "--tls"))
        g_string_append_printf(command, " --tls '%s/source'", certificates());
    serve = program_start("%s", command->str);
    program_wait_for(serve, "serving export \".*\" on ");
    return serve;
}

Program *serve_program(void)
{
    return serve ? serve : serve_start("");
}

int serve_stop(int signal_number)
{
    return program_stop(serve_program(), signal_number);
}

const char *set_file(void)
{
    g_mkdir_with_parents(test_path("sets"), 0700);
    return test_path("sets/test.lhset");
}

Program *extract_start(const char *format, ...)
{
    GString *command = g_string_new(text("longhaul-source extract %s", FORMATTED(format)));
    if (needs_flag(command, "--db"))
        g_string_append_printf(command, " --db %s", database_uri(SOURCE));
    if (!strstr(command->str, " --out "))
        g_string_append_printf(command, " --out '%s'", set_file());
    return program_start("%s --log-dir '%s'", command->str, test_path("logs"));
}

void extract(const char *flags)
{
    require(program_wait(extract_start("%s", flags)) == 0, "could not extract");
}

Program *from_file_run(const char *command)
{
    return target_run("%s --from-file '%s'", command, set_file());
}

static void add_source_flags(GString *command)
{
    if (needs_flag(command, "--from|--from-file|--direct")) {
        serve_program();
        g_string_append_printf(command, " --from 127.0.0.1:%d", link_port() ? link_port() : serve_port());
    }
    if (needs_flag(command, "--tls|--from-file|--direct"))
        g_string_append_printf(command, " --tls '%s/target'", certificates());
    if (needs_flag(command, "--log-dir"))
        g_string_append_printf(command, " --log-dir '%s'", test_path("logs"));
}

/* A port among a URI's parameters overrides the one after its host. The tripwire reads plain text only. */
static char *target_uri(void)
{
    char *uri = database_uri_as(TARGET, target_role);
    return tripwire_port() ? text("%s?port=%d&sslmode=disable&gssencmode=disable", uri, tripwire_port()) : uri;
}

Program *target_start(const char *format, ...)
{
    GString *command = g_string_new(text("longhaul-target %s", FORMATTED(format)));
    if (needs_flag(command, "--db"))
        g_string_append_printf(command, " --db '%s'", target_uri());
    if (text_count(command->str, "^longhaul-target (copy|retry|check|verify|sync)\\b") > 0)
        add_source_flags(command);
    Program *target = program_start("%s", command->str);
    tripwire_watch(program_pid(target));
    return target;
}

Program *target_run(const char *format, ...)
{
    Program *target = target_start("%s", FORMATTED(format));
    program_wait(target);
    return target;
}

void target_kill_at(const char *pattern, const char *command)
{
    tripwire_set((Trip){.nth = 1, .pattern = pattern, .action = TRIP_KILL});
    require(program_wait(target_run("%s", command)) == KILLED_BY(SIGKILL), "%s never sent \"%s\"", command, pattern);
}

void target_use_role(const char *role)
{
    target_role = role;
}

char *table_log(const char *table)
{
    return text_of_file(test_path(text("logs/%s.log", table)));
}

void agents_finish(void)
{
    if (serve)
        program_stop(serve, SIGTERM);
}
