#include "common/config/invocation.h"

#include <stdio.h>

#include "common/base/log.h"
#include "common/config/completion.h"
#include "common/config/config_file.h"
#include "common/config/flags.h"
#include "common/config/help.h"
#include "common/config/manual.h"
#include "common/config/setting.h"
#include "common/config/typo.h"

static bool list_commands(const Program *program, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Command *command = program->commands; command->name; command++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", command->name);
    return error_set_hint(error, "Begin with one of the commands: %s. \"%s --help\" describes them.", names->str,
                          program->name);
}

static const Command *find_command(const Program *program, const char *name, GError **error)
{
    Typo typo = {name};
    for (const Command *command = program->commands; command->name; command++) {
        if (g_str_equal(command->name, name))
            return command;
        typo_offer(&typo, command->name);
    }
    typo_offer(&typo, "--help");
    typo_offer(&typo, "--version");

    g_autofree char *shown = typo_redact(name);
    error_set(error, ERROR_REFUSED, name[0] == '-' ? "expected a command, not \"%s\"" : "unknown command \"%s\"",
              shown);
    if (typo.nearest)
        error_set_hint(error, "Did you mean \"%s\"?", typo.nearest);
    else
        list_commands(program, error);
    return NULL;
}

static bool apply_flag(const Setting *setting, const GPtrArray *values, void *options, GError **error)
{
    if (values->len > 0 && setting->kind == SETTING_LIST && !setting->extends_file)
        setting_empty_list(setting, options);
    for (size_t i = 0; i < values->len; i++) {
        if (!setting_store(setting, options, values->pdata[i], error))
            return error_wrap(error, "--%s", setting->name);
    }
    return true;
}

static bool is_needed(const Program *program, const Setting *setting, void *options)
{
    for (size_t i = 0; i < G_N_ELEMENTS(setting->unless) && setting->unless[i]; i++) {
        if (!setting_is_missing(flags_find_setting(program, setting->unless[i]), options))
            return false;
    }
    return setting->required;
}

static bool check_required(const Program *program, const Command *command, void *options, GError **error)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    for (const Setting *setting = program->settings; setting->name; setting++) {
        if (program_offers(program, command, setting) && is_needed(program, setting, options)
            && setting_is_missing(setting, options))
            g_string_append_printf(missing, " --%s %s", setting->name, setting->placeholder);
    }
    if (missing->len == 0)
        return true;
    error_set(error, ERROR_REFUSED, "%s needs%s", command->name, missing->str);
    return error_set_hint(error, "Give each as a flag, or as a key in the file of --config. For example:\n%s %s %s",
                          program->name, command->name, command->examples[0]);
}

static bool read_options(Invocation *invocation, const Command *command, int count, char **words, GError **error)
{
    const Program *program = invocation->program;
    g_autoptr(Flags) flags = flags_parse(program, command, count, words, error);
    if (!flags)
        return false;
    invocation->command = (size_t)(command - program->commands);
    for (size_t i = 0; i < G_N_ELEMENTS(flags->arguments); i++)
        invocation->arguments[i] = g_strdup(flags->arguments[i]);

    for (const Setting *setting = program->settings; setting->name; setting++)
        setting_init(setting, invocation->options);
    if (flags->config_path && !config_file_apply(flags->config_path, program, command, invocation->options, error))
        return false;
    for (size_t i = 0; i < flags->values->len; i++) {
        if (!apply_flag(&program->settings[i], flags->values->pdata[i], invocation->options, error))
            return false;
    }
    return check_required(program, command, invocation->options, error);
}

static bool has_word(char **words, const char *word)
{
    return g_strv_contains((const char *const *)words, word);
}

static bool interpret(Invocation *invocation, int count, char **words, GError **error)
{
    static const char *const HELP[] = {"help", "--help", "-h", NULL};
    const Program *program = invocation->program;
    if (count < 1) {
        error_set(error, ERROR_REFUSED, "no command was given");
        return list_commands(program, error);
    }
    if (has_word(words, "--version")) {
        invocation->answer = g_strdup_printf("%s %s\n", program->name, LONGHAUL_VERSION);
        return true;
    }
    if (g_str_equal(words[0], "--manual")) {
        invocation->answer = manual_page(program);
        return true;
    }
    if (g_str_equal(words[0], "--completion")) {
        invocation->answer = completion_script(program);
        return true;
    }
    bool help_first = g_strv_contains(HELP, words[0]);
    if (help_first && (count == 1 || g_strv_contains(HELP, words[1]))) {
        invocation->answer = help_for_program(program);
        return true;
    }

    const Command *command = find_command(program, words[help_first ? 1 : 0], error);
    if (command && (help_first || has_word(words, "--help") || has_word(words, "-h"))) {
        invocation->answer = help_for_command(program, command);
        return true;
    }
    return command && read_options(invocation, command, count, words, error);
}

Invocation *invocation_parse(const Program *program, void *options, int argc, char **argv, GError **error)
{
    g_autoptr(Invocation) invocation = g_new0(Invocation, 1);
    invocation->program = program;
    invocation->words = g_strdupv(argv);
    invocation->options = options;
    return interpret(invocation, argc - 1, argv + 1, error) ? g_steal_pointer(&invocation) : NULL;
}

Invocation *invocation_repeat(const Invocation *invocation, void *options, GError **error)
{
    int count = (int)g_strv_length(invocation->words);
    return invocation_parse(invocation->program, options, count, invocation->words, error);
}

void invocation_free(Invocation *invocation)
{
    for (const Setting *setting = invocation->program->settings; setting->name; setting++)
        setting_clear(setting, invocation->options);
    for (char **argument = invocation->arguments; *argument; argument++)
        g_free(*argument);
    g_strfreev(invocation->words);
    g_free(invocation->answer);
    g_free(invocation);
}

int invocation_main(const Program *program, void *options, int argc, char **argv, InvocationRun *run)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Invocation) invocation = invocation_parse(program, options, argc, argv, &error);
    ExitStatus status = EXIT_REFUSED;
    if (invocation && invocation->answer)
        status = fputs(invocation->answer, stdout) == EOF ? EXIT_INTERRUPTED : EXIT_EQUAL;
    else if (invocation)
        status = run(invocation, &error);
    if (error)
        log_error(error);
    return (int)status;
}
