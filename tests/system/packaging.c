/* What the packages hold besides the programs: manual pages, completion, sample files and units. */
#include "tests/system/harness/harness.h"

#define FLAG_IN_HELP "^  --([a-z-]+)"

static const char *const AGENTS[] = {"source", "target"};

static char *output_of(Program *program)
{
    assert_exit(program, 0);
    return program_out(program);
}

/* The first group of each match, joined by spaces. */
static char *captures(const char *subject, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *found = g_string_new(NULL);
    for (g_regex_match(regex, subject, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_string_append_printf(found, "%s%s", found->len ? " " : "", g_match_info_fetch(match, 1));
    cr_assert(found->len > 0, "nothing matches %s in:\n%s", pattern, subject);
    return g_string_free(found, false);
}

static char *commands_of(const char *agent)
{
    char *help = output_of(program_run("longhaul-%s --help", agent));
    return captures(text_capture(help, "(?s)^Commands:\n(.*?)\n\n"), "^  ([a-z]+)");
}

static char *flags_of(const char *agent, const char *command)
{
    return captures(output_of(program_run("longhaul-%s %s --help", agent, command)), FLAG_IN_HELP);
}

SystemTest(packaging, manual_pages_render_cleanly_with_the_flags_of_every_command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(AGENTS); i++) {
        char *page = test_file(text("%s.1", AGENTS[i]), output_of(program_run("longhaul-%s --manual", AGENTS[i])));
        Program *groff = program_run("groff -man -ww -Tascii -P-cbou %s", page);
        char *manual = output_of(groff);
        assert_text(program_err(groff), "");
        assert_lacks(manual, g_get_user_state_dir());
        for (char **command = g_strsplit(commands_of(AGENTS[i]), " ", -1); *command; command++) {
            char *section = text_capture(manual, text("(?s)^   %s\n(.*?)For example:", *command));
            assert_text(text("%s config help", captures(section, "(?<=\n\n) {7}--([a-z-]+)")),
                        flags_of(AGENTS[i], *command));
        }
    }
}

/* What bash offers for the last word of `line`. */
static char *complete(const char *agent, const char *line)
{
    char *script = test_file(text("complete-%s", agent),
                             text("source <(longhaul-%s --completion)\n"
                                  "compopt() { echo \"$2\"; }\n"
                                  "COMP_WORDS=(longhaul-%s \"$@\") COMP_CWORD=$#\n"
                                  "_longhaul_%s - \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\n"
                                  "echo \"${COMPREPLY[*]#--}\"\n",
                                  agent, agent, agent));
    return g_strchomp(output_of(program_run("bash %s %s", script, line)));
}

SystemTest(packaging, completion_offers_the_commands_and_flags_that_help_lists)
{
    for (size_t i = 0; i < G_N_ELEMENTS(AGENTS); i++) {
        assert_text(complete(AGENTS[i], "''"), text("%s help version", commands_of(AGENTS[i])));
        for (char **command = g_strsplit(commands_of(AGENTS[i]), " ", -1); *command; command++)
            assert_text(complete(AGENTS[i], text("%s --", *command)), flags_of(AGENTS[i], *command));
    }
    assert_text(complete("target", "copy --db x --tr"), "truncate");
    assert_text(complete("target", "copy --tls ''"), "dirnames");
    assert_text(complete("target", "copy --jobs ''"), "");
}

/* The sample with every key turned on. */
static char *sample_of(const char *agent)
{
    g_autoptr(GRegex) disabled = g_regex_new("^#(?=[a-z]|  )", G_REGEX_MULTILINE, 0, NULL);
    char *sample = text_of_file(text(PROJECT_DIR "/deploy/config/%s.yaml", agent));
    return g_regex_replace_literal(disabled, sample, -1, 0, "", 0, NULL);
}

static void assert_sample_covers(const char *agent, const char *command, const char *left_out)
{
    char *keys = text(" %s %s config help ", captures(sample_of(agent), "^([a-z-]+):"), left_out);
    for (char **flag = g_strsplit(flags_of(agent, command), " ", -1); *flag; flag++)
        assert_contains(keys, text(" %s ", *flag));
}

SystemTest(packaging, sample_files_show_every_setting_of_the_services)
{
    assert_sample_covers("source", "serve", "");
    assert_sample_covers("target", "copy", "dry-run log-dir from-file direct load-config plan");
}

static char *replaced(const char *subject, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    assert_matches(subject, pattern);
    return g_regex_replace_literal(regex, subject, -1, 0, replacement, 0, NULL);
}

/* The sample, with this test's databases, ports and certificates in place of its own. */
static char *adapt_sample(const char *agent, Side side)
{
    char *sample = replaced(sample_of(agent), "postgresql:///shop", database_uri(side));
    sample = replaced(sample, "/etc/longhaul/tls", certificates());
    return replaced(sample, "(localhost|0\\.0\\.0\\.0|db\\.example\\.org):[0-9]+", "127.0.0.1:0");
}

SystemTest(packaging, sample_files_make_a_copy_with_every_key_turned_on)
{
    sql(SOURCE, "CREATE TABLE orders AS SELECT 7 AS id; CREATE TABLE audit_log (); CREATE TABLE customers ()");
    char *source = test_file("source.yaml", replaced(adapt_sample("source", SOURCE), "^(db|subset): .*", ""));
    char *job = test_file("job.yaml", adapt_sample("target", TARGET));
    serve_start(text("--config %s --listen 127.0.0.1:%d", source, serve_port()));
    assert_exit(target_run("copy --config %s --from 127.0.0.1:%d --log-dir %s", job, serve_port(), test_path("logs")),
                0);
    assert_value(TARGET, "7|", "SELECT id, to_regclass('audit_log') FROM orders");
}

SystemTest(packaging, sample_files_as_installed_ask_for_what_is_missing)
{
    Program *copy = program_run("longhaul-target copy --config " PROJECT_DIR "/deploy/config/target.yaml");
    assert_exit(copy, 2);
    assert_contains(program_err(copy), "needs --from HOST:PORT --db URI");
    Program *serve = program_run(
        "longhaul-source serve --config " PROJECT_DIR "/deploy/config/source.yaml --tls %s/source", certificates());
    assert_exit(serve, 2);
    assert_contains(program_err(serve), "needs --db URI");
}

/* systemd-analyze wants to find the programs, so this copy of a unit names the ones that were built. */
static char *stage_unit(const char *name)
{
    GString *unit = g_string_new(text_of_file(text(PROJECT_DIR "/deploy/systemd/%s", name)));
    g_string_replace(unit, "/usr/bin/longhaul-", PROGRAM_DIR "/longhaul-", 0);
    return test_file(name, unit->str);
}

SystemTest(packaging, units_pass_verification_without_a_warning)
{
    Program *verify = program_run("systemd-analyze verify --man=no --recursive-errors=no %s %s %s",
                                  stage_unit("longhaul-source.service"), stage_unit("longhaul-target@.service"),
                                  stage_unit("longhaul-target@.timer"));
    assert_exit(verify, 0);
    assert_lacks(program_err(verify), "longhaul");
}

SystemTest(packaging, services_have_an_exposure_of_at_most_2)
{
    const char *services[] = {"longhaul-source.service", "longhaul-target@.service"};
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
        char *report = output_of(program_run("systemd-analyze security --offline=true %s", stage_unit(services[i])));
        cr_assert_leq(g_ascii_strtod(text_capture(report, "exposure level for .*: ([0-9.]+)"), NULL), 2.0, "%s",
                      report);
    }
}
