#include "common/config/flags.h"

#include <getopt.h>
#include <string.h>

#include "common/config/typo.h"

/* What getopt_long returns, besides ':' for a missing value and '?' for an unknown flag. */
enum {
    FOUND_FLAG = 0,
    FOUND_WORD = 1,
};

typedef struct {
    const Program *program;
    const Command *command;
    Flags *flags;
    const Setting *previous; /* The flag that the next word would follow, if any. */
} Parser;

static const Setting CONFIG = {"config", "FILE", .commands = ~0U};

const Setting *flags_find_setting(const Program *program, const char *name)
{
    for (const Setting *setting = program->settings; setting->name; setting++) {
        if (g_str_equal(setting->name, name))
            return setting;
    }
    return g_str_equal(CONFIG.name, name) ? &CONFIG : NULL;
}

/* Two commands may each have a setting of their own under one name. */
static const Setting *find_setting(const Parser *parser, const char *name)
{
    for (const Setting *setting = parser->program->settings; setting->name; setting++) {
        if (g_str_equal(setting->name, name) && program_offers(parser->program, parser->command, setting))
            return setting;
    }
    return flags_find_setting(parser->program, name);
}

/* The name in --name or --name=value. */
static char *name_in(const char *word)
{
    const char *name = word + strspn(word, "-");
    return g_strndup(name, strcspn(name, "= :"));
}

static bool point_to_help(const Parser *parser, GError **error)
{
    return error_set_hint(error, "Run \"%s %s --help\" to see what it takes.", parser->program->name,
                          parser->command->name);
}

static bool refuse_flag(const Parser *parser, const char *word, GError **error)
{
    g_autofree char *name = name_in(word);
    const Setting *elsewhere = find_setting(parser, name);
    if (elsewhere && !program_offers_flag(parser->program, parser->command, elsewhere)) {
        error_set(error, ERROR_REFUSED, "%s does not take --%s", parser->command->name, name);
        return point_to_help(parser, error);
    }

    Typo typo = {name};
    for (const Setting *setting = parser->program->settings; setting->name; setting++) {
        if (program_offers_flag(parser->program, parser->command, setting))
            typo_offer(&typo, setting->name);
    }
    typo_offer(&typo, CONFIG.name);
    typo_offer(&typo, "help");
    error_set(error, ERROR_REFUSED, "unknown flag \"%.*s%s\"", (int)strspn(word, "-"), word, name);
    return typo.nearest ? error_set_hint(error, "Did you mean --%s?", typo.nearest) : point_to_help(parser, error);
}

static GPtrArray *values_of(const Parser *parser, const Setting *setting)
{
    return parser->flags->values->pdata[setting - parser->program->settings];
}

/* `value` is NULL if the flag came without one. */
static bool take_flag(Parser *parser, const char *word, const char *value, GError **error)
{
    /* getopt_long accepts abbreviations, which a later version's flags could turn into something else. */
    g_autofree char *name = name_in(word);
    const Setting *setting = find_setting(parser, name);
    if (!setting || !program_offers_flag(parser->program, parser->command, setting))
        return refuse_flag(parser, word, error);

    bool took_next_flag = value && !strchr(word, '=') && g_str_has_prefix(value, "--");
    if (setting->kind != SETTING_SWITCH && (!value || took_next_flag)) {
        error_set(error, ERROR_REFUSED, "--%s needs a value", name);
        return error_set_hint(error, "Write --%s %s.", name, setting->placeholder);
    }
    bool given = setting == &CONFIG ? parser->flags->config_path != NULL : values_of(parser, setting)->len > 0;
    if (given && setting->kind != SETTING_LIST) {
        error_set(error, ERROR_REFUSED, "--%s is given twice", name);
        return error_set_hint(error, "Keep one of them.");
    }

    if (setting == &CONFIG)
        parser->flags->config_path = value;
    else
        g_ptr_array_add(values_of(parser, setting), (char *)(value ? value : "true"));
    parser->previous = setting;
    return true;
}

static bool refuse_word(const Parser *parser, const char *word, GError **error)
{
    const Setting *previous = parser->previous;
    if (previous && g_str_equal(previous->name, "db")) {
        /* It may be the rest of a connection string, or of the password in one. */
        error_set(error, ERROR_REFUSED, "unexpected argument after the value of --db");
        return error_set_hint(error, "Put quotes around a connection string that holds spaces.");
    }
    g_autofree char *shown = typo_redact(word);
    error_set(error, ERROR_REFUSED, "unexpected argument \"%s\"", shown);
    if (previous && previous->kind == SETTING_LIST)
        return error_set_hint(error, "Repeat --%s before each value, and put quotes around one that holds spaces or *.",
                              previous->name);
    return point_to_help(parser, error);
}

static bool take_word(Parser *parser, char *word, GError **error)
{
    if (parser->previous && parser->previous->takes_several) {
        g_ptr_array_add(values_of(parser, parser->previous), word);
        return true;
    }
    size_t place = parser->command->action && parser->flags->arguments[0] ? 1 : 0;
    if (!parser->command->argument || parser->flags->arguments[place])
        return refuse_word(parser, word, error);
    parser->flags->arguments[place] = word;
    parser->previous = NULL;
    return true;
}

static struct option *list_options(const Program *program)
{
    size_t count = count_settings(program->settings);
    struct option *options = g_new0(struct option, count + 2);
    for (size_t i = 0; i <= count; i++) {
        const Setting *setting = i < count ? &program->settings[i] : &CONFIG;
        options[i].name = setting->name;
        /* --switch=false overrides a file that turns it on. */
        options[i].has_arg = setting->kind == SETTING_SWITCH ? optional_argument : required_argument;
    }
    return options;
}

static bool take_all(Parser *parser, int count, char **words, GError **error)
{
    g_autofree struct option *options = list_options(parser->program);
    optind = 0;
    for (bool taken = true; taken;) {
        const char *word = words[MAX(optind, 1)];
        int found = getopt_long(count, words, "-:", options, NULL); /* NOLINT(concurrency-mt-unsafe) */
        if (found == -1) {
            while (taken && optind < count)
                taken = take_word(parser, words[optind++], error);
            return taken;
        }
        if (found == FOUND_WORD)
            taken = take_word(parser, optarg, error);
        else if (found == '?')
            taken = refuse_flag(parser, word, error);
        else
            taken = take_flag(parser, word, found == FOUND_FLAG ? optarg : NULL, error);
    }
    return false;
}

Flags *flags_parse(const Program *program, const Command *command, int count, char **words, GError **error)
{
    g_autoptr(Flags) flags = g_new0(Flags, 1);
    flags->values = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (const Setting *setting = program->settings; setting->name; setting++)
        g_ptr_array_add(flags->values, g_ptr_array_new());
    Parser parser = {program, command, flags};
    return take_all(&parser, count, words, error) ? g_steal_pointer(&flags) : NULL;
}

void flags_free(Flags *flags)
{
    g_ptr_array_unref(flags->values);
    g_free(flags);
}
