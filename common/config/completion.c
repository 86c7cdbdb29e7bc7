#include "common/config/completion.h"

/* How bash completes a value, by its placeholder. */
static const char *completer(const char *placeholder)
{
    if (g_str_equal(placeholder, "DIR"))
        return "compopt -o dirnames; ";
    return g_str_has_suffix(placeholder, "FILE") ? "compopt -o default; " : "";
}

static void append_values(GString *script, const Program *program)
{
    g_string_append_printf(script, "    case $3 in\n    --config) %sreturn ;;\n", completer("FILE"));
    for (const Setting *setting = program->settings; setting->name; setting++) {
        if (setting->placeholder)
            g_string_append_printf(script, "    --%s) %sreturn ;;\n", setting->name, completer(setting->placeholder));
    }
    g_string_append(script, "    esac\n");
}

static void append_words(GString *script, const Program *program)
{
    g_string_append(script, "    local words=\n    ((COMP_CWORD > 1)) || words='");
    for (const Command *command = program->commands; command->name; command++)
        g_string_append_printf(script, "%s ", command->name);
    g_string_append(script, "--help --version'\n    ((COMP_CWORD == 1)) || case ${COMP_WORDS[1]} in\n");
    for (const Command *command = program->commands; command->name; command++) {
        g_string_append_printf(script, "    %s) words='", command->name);
        for (const Setting *setting = program->settings; setting->name; setting++) {
            if (program_offers_flag(program, command, setting))
                g_string_append_printf(script, "--%s ", setting->name);
        }
        g_string_append(script, "--config --help' ;;\n");
    }
    g_string_append(script, "    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n");
}

char *completion_script(const Program *program)
{
    g_autofree char *function = g_strdelimit(g_strconcat("_", program->name, NULL), "-", '_');
    GString *script = g_string_new(NULL);
    g_string_append_printf(script, "%s() {\n", function);
    append_values(script, program);
    append_words(script, program);
    g_string_append_printf(script, "}\ncomplete -F %s %s\n", function, program->name);
    return g_string_free(script, false);
}
