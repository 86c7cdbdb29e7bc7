#include "common/config/help.h"

#include <inttypes.h>
#include <string.h>

#include "common/config/setting.h"

enum {
    PAGE_WIDTH = 80,
    COMMAND_COLUMN = 12,
    PROGRAM_FLAG_COLUMN = 16,
    FLAG_COLUMN = 28,
    STATUS_COLUMN = 5,
};

const char HELP_FOR_CONFIG[] = "A YAML file whose keys are these flags' names, without the leading dashes. A flag "
                               "that may be repeated takes a list there. Flags beat the file.";

/* Adds `term`, and then `text` wrapped between `column` and the edge of the page. */
static void append_entry(GString *page, const char *term, int column, const char *text)
{
    size_t line_start = page->len;
    g_string_append_printf(page, "%s%-*s", *term ? "  " : "", *term ? column - 2 : column, term);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (size_t i = 0; words[i]; i++) {
        if (i > 0 && page->len - line_start + 1 + strlen(words[i]) > PAGE_WIDTH) {
            line_start = page->len + 1;
            g_string_append_printf(page, "\n%*s", column, "");
        } else if (page->len - line_start > (size_t)column) {
            g_string_append_c(page, ' ');
        }
        g_string_append(page, words[i]);
    }
    g_string_append_c(page, '\n');
}

static void append_exit_statuses(GString *page, const Program *program)
{
    g_string_append(page, "\nExit status:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(program->exit_statuses); i++) {
        g_autofree char *status = g_strdup_printf("%zu", i);
        if (program->exit_statuses[i])
            append_entry(page, status, STATUS_COLUMN, program->exit_statuses[i]);
    }
}

char *help_for_program(const Program *program)
{
    GString *page = g_string_new(NULL);
    g_string_append_printf(page, "Usage: %s COMMAND [FLAG]...\n\n", program->name);
    append_entry(page, "", 0, program->description);

    g_string_append(page, "\nCommands:\n");
    for (const Command *command = program->commands; command->name; command++)
        append_entry(page, command->name, COMMAND_COLUMN, command->summary);

    g_string_append(page, "\nFlags:\n");
    append_entry(page, "--help", PROGRAM_FLAG_COLUMN, "Show this help or, after a command, that command's flags.");
    append_entry(page, "--version", PROGRAM_FLAG_COLUMN, "Show the version.");
    append_entry(page, "--manual", PROGRAM_FLAG_COLUMN, "Print the manual page, for \"man -l -\".");
    append_entry(page, "--completion", PROGRAM_FLAG_COLUMN,
                 "Print the script that makes bash complete commands and flags.");

    g_string_append(page, "\nExamples:\n");
    for (const Command *command = program->commands; command->name; command++)
        g_string_append_printf(page, "  %s %s %s\n", program->name, command->name, command->examples[0]);
    append_exit_statuses(page, program);
    return g_string_free(page, false);
}

char *help_format_flag(const Setting *setting)
{
    if (!setting->placeholder)
        return g_strconcat("--", setting->name, NULL);
    return g_strconcat("--", setting->name, " ", setting->placeholder, setting->takes_several ? "..." : "", NULL);
}

char *help_describe(const Setting *setting, const char *preset)
{
    GString *text = g_string_new(setting->help);
    if (setting->kind == SETTING_LIST)
        g_string_append(text, " May be repeated.");
    if (setting->flag_only)
        g_string_append(text, " It has no key in the file of --config.");
    if (setting->kind == SETTING_NUMBER)
        g_string_append_printf(text, " From %" PRId64 " to %" PRId64 ".", setting->min, setting->max);
    if (setting->kind == SETTING_DURATION)
        g_string_append(text, " In ms, s, min or h.");
    if (preset)
        g_string_append_printf(text, " (default: %s)", preset);
    return g_string_free(text, false);
}

static void append_setting(GString *page, const Setting *setting)
{
    g_autofree char *flag = help_format_flag(setting);
    g_autofree char *preset = setting_preset(setting);
    g_autofree char *text = help_describe(setting, preset);
    append_entry(page, flag, FLAG_COLUMN, text);
}

char *help_synopsis(const Program *program, const Command *command)
{
    GString *words = g_string_new(NULL);
    if (command->action)
        g_string_append_printf(words, "%s ", command->action);
    for (const Setting *setting = program->settings; setting->name; setting++) {
        g_autofree char *flag = help_format_flag(setting);
        if (setting->required && program_offers(program, command, setting))
            g_string_append_printf(words, "%s ", flag);
    }
    g_string_append(words, "[FLAG]...");
    if (command->argument)
        g_string_append_printf(words, " [%s]", command->argument);
    return g_string_free(words, false);
}

char *help_for_command(const Program *program, const Command *command)
{
    GString *page = g_string_new(NULL);
    g_autofree char *synopsis = help_synopsis(program, command);
    g_string_append_printf(page, "Usage: %s %s %s\n\n", program->name, command->name, synopsis);
    append_entry(page, "", 0, command->description);

    g_string_append(page, "\nFlags:\n");
    for (const Setting *setting = program->settings; setting->name; setting++) {
        if (program_offers_flag(program, command, setting))
            append_setting(page, setting);
    }
    append_entry(page, "--config FILE", FLAG_COLUMN, HELP_FOR_CONFIG);
    append_entry(page, "--help", FLAG_COLUMN, "Show this help.");

    g_string_append(page, "\nExamples:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(command->examples) && command->examples[i]; i++)
        g_string_append_printf(page, "  %s %s %s\n", program->name, command->name, command->examples[i]);
    append_exit_statuses(page, program);
    return g_string_free(page, false);
}
