#include "common/config/setting.h"

#include "common/config/address.h"
#include "common/config/scalar.h"

static void *field_of(const Setting *setting, void *options)
{
    return (char *)options + setting->offset;
}

static bool holds_text(const Setting *setting)
{
    return setting->kind == SETTING_TEXT || setting->kind == SETTING_ADDRESS;
}

static bool replace_text(char **field, char *text)
{
    g_free(*field);
    *field = text;
    return text != NULL;
}

static bool append_entry(GStrv *list, const char *entry)
{
    size_t length = g_strv_length(*list);
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = g_strdup(entry);
    (*list)[length + 1] = NULL;
    return true;
}

bool setting_store(const Setting *setting, void *options, const char *text, GError **error)
{
    /* An unset shell variable must not quietly mean the default database, or every table. */
    if (!*text) {
        error_set(error, ERROR_REFUSED, "the value is empty");
        return error_set_hint(error, "Give %s, or leave the setting out.",
                              setting->placeholder ? setting->placeholder : "true or false");
    }

    void *field = field_of(setting, options);
    switch (setting->kind) {
    case SETTING_TEXT:
        return (!setting->check || setting->check(text, error)) && replace_text(field, g_strdup(text));
    case SETTING_ADDRESS:
        return replace_text(field, address_normalize(text, error))
            && (!setting->needs_port || address_check_port(text, error));
    case SETTING_NUMBER:
        if (setting->may_be_none && g_ascii_strcasecmp(text, "none") == 0) {
            *(int64_t *)field = -1;
            return true;
        }
        return scalar_parse_number(text, setting->min, setting->max, field, error);
    case SETTING_DURATION:
        return scalar_parse_duration(text, setting->min, setting->max, field, error);
    case SETTING_RATE:
        return scalar_parse_rate(text, field, error);
    case SETTING_SWITCH:
        return scalar_parse_switch(text, field, error);
    case SETTING_LIST:
        return (!setting->check || setting->check(text, error)) && append_entry(field, text);
    case SETTING_RECORDS:
        break;
    }
    g_assert_not_reached();
}

char *setting_preset(const Setting *setting)
{
    return setting->find_preset ? setting->find_preset() : g_strdup(setting->preset);
}

void setting_init(const Setting *setting, void *options)
{
    if (setting->kind == SETTING_LIST)
        setting_empty_list(setting, options);
    else if (setting->kind == SETTING_RECORDS)
        *(GPtrArray **)field_of(setting, options) = g_ptr_array_new_with_free_func(setting->record->free);
    g_autofree char *preset = setting_preset(setting);
    if (preset && !setting_store(setting, options, preset, NULL))
        g_error("the default of --%s is not valid", setting->name);
}

void setting_empty_list(const Setting *setting, void *options)
{
    GStrv *list = field_of(setting, options);
    g_strfreev(*list);
    *list = g_new0(char *, 1);
}

void *setting_add_record(const Setting *setting, void *options, const char *place)
{
    char **record = g_malloc0(setting->record->size);
    *record = g_strdup(place);
    for (const Setting *key = setting->record->keys; key->name; key++)
        setting_init(key, record);
    g_ptr_array_add(*(GPtrArray **)field_of(setting, options), record);
    return record;
}

bool setting_is_missing(const Setting *setting, void *options)
{
    if (setting->kind == SETTING_LIST)
        return g_strv_length(*(GStrv *)field_of(setting, options)) == 0;
    return holds_text(setting) && !*(char **)field_of(setting, options);
}

void setting_clear(const Setting *setting, void *options)
{
    if (setting->kind == SETTING_LIST)
        g_clear_pointer((GStrv *)field_of(setting, options), g_strfreev);
    else if (setting->kind == SETTING_RECORDS)
        g_clear_pointer((GPtrArray **)field_of(setting, options), g_ptr_array_unref);
    else if (holds_text(setting))
        g_clear_pointer((char **)field_of(setting, options), g_free);
}
