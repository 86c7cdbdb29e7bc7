#include "common/config/manual.h"

#include "common/config/help.h"

/* Adds a line of text that roff shows as it is, so that flags and quoted examples can be pasted into a shell. */
static void append_text(GString *page, const char *text)
{
    g_autoptr(GString) line = g_string_new(text);
    g_string_replace(line, "\\", "\\e", 0);
    g_string_replace(line, "-", "\\-", 0);
    g_string_replace(line, "'", "\\(aq", 0);
    g_string_replace(line, "\"", "\\(dq", 0);
    g_string_append_printf(page, "\\&%s\n", line->str);
}

static void append_entry(GString *page, const char *term, const char *text)
{
    g_string_append(page, ".TP\n.B ");
    append_text(page, term);
    append_text(page, text);
}

static void append_command_line(GString *page, const Program *program, const Command *command, const char *words)
{
    g_autofree char *line = g_strjoin(" ", program->name, command->name, words, NULL);
    append_text(page, line);
    g_string_append(page, ".br\n");
}

static void append_command(GString *page, const Program *program, const Command *command)
{
    g_string_append_printf(page, ".SS %s\n", command->name);
    append_text(page, command->description);
    for (const Setting *setting = program->settings; setting->name; setting++) {
        g_autofree char *flag = help_format_flag(setting);
        g_autofree char *text = help_describe(setting, setting->preset);
        if (program_offers_flag(program, command, setting))
            append_entry(page, flag, text);
    }
    g_string_append(page, ".PP\nFor example:\n.IP\n");
    for (size_t i = 0; i < G_N_ELEMENTS(command->examples) && command->examples[i]; i++)
        append_command_line(page, program, command, command->examples[i]);
}

static void append_records(GString *page, const Setting *setting)
{
    g_autofree char *term = g_strconcat(setting->name, ":", NULL);
    append_entry(page, term, setting->help);
    g_string_append(page, "Only the file can give it. Each entry has these keys:\n.RS\n");
    for (const Setting *key = setting->record->keys; key->name; key++) {
        g_autofree char *form = key->kind == SETTING_LIST
            ? g_strdup_printf("%s: [%s, ...]", key->name, key->placeholder)
            : g_strdup_printf("%s: %s", key->name, key->placeholder);
        append_entry(page, form, key->help);
    }
    g_string_append(page, ".RE\n");
}

static void append_configuration(GString *page, const Program *program)
{
    g_string_append(page, ".SH CONFIGURATION\nEvery command takes this flag. One file can serve them all.\n");
    append_entry(page, "--config FILE", HELP_FOR_CONFIG);
    for (const Setting *setting = program->settings; setting->name; setting++) {
        if (setting->kind == SETTING_RECORDS)
            append_records(page, setting);
    }
}

static void append_section(GString *page, const char *title, const char *text)
{
    g_string_append_printf(page, ".SH %s\n", title);
    append_text(page, text);
}

char *manual_page(const Program *program)
{
    GString *page = g_string_new(NULL);
    g_autofree char *title = g_ascii_strup(program->name, -1);
    g_string_append_printf(page, ".TH %s 1 \"\" \"Longhaul %s\"\n.nh\n.ad l\n", title, LONGHAUL_VERSION);
    g_string_append_printf(page, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n", program->name, program->summary);
    for (const Command *command = program->commands; command->name; command++) {
        g_autofree char *synopsis = help_synopsis(program, command);
        append_command_line(page, program, command, synopsis);
    }
    append_section(page, "DESCRIPTION", program->description);

    g_string_append(page, ".SH COMMANDS\n");
    for (const Command *command = program->commands; command->name; command++)
        append_command(page, program, command);
    append_configuration(page, program);
    append_section(page, "SERVICE", program->service);

    g_string_append(page, ".SH EXIT STATUS\n");
    for (size_t i = 0; i < G_N_ELEMENTS(program->exit_statuses); i++) {
        g_autofree char *status = g_strdup_printf("%zu", i);
        if (program->exit_statuses[i])
            append_entry(page, status, program->exit_statuses[i]);
    }
    append_section(page, "SEE ALSO", program->see_also);
    return g_string_free(page, false);
}
