#include "common/config/config_file.h"

#include "common/config/setting.h"
#include "common/config/yaml_file.h"

/* A mapping is loaded as one of these for each setting. All is text, since libcyaml reads "flase" as true. */
typedef struct {
    char *text;
    void *entries; /* Strings, or for each record a Slot for each of its keys. */
    uint32_t entry_count;
} Slot;

static cyaml_schema_field_t describe(const Setting *setting, size_t index)
{
    static const cyaml_schema_value_t ENTRY = {CYAML_VALUE_STRING(CYAML_FLAG_POINTER, char, 0, CYAML_UNLIMITED)};
    cyaml_schema_field_t field = {
        .key = setting->name, .data_offset = (uint32_t)(index * sizeof(Slot) + offsetof(Slot, text)), .value = ENTRY};
    if (setting->kind == SETTING_LIST || setting->kind == SETTING_RECORDS) {
        field.data_offset = (uint32_t)(index * sizeof(Slot) + offsetof(Slot, entries));
        field.count_offset = (uint32_t)(index * sizeof(Slot) + offsetof(Slot, entry_count));
        field.count_size = sizeof(uint32_t);
        field.value =
            (cyaml_schema_value_t){CYAML_VALUE_SEQUENCE(CYAML_FLAG_POINTER, char *, &ENTRY, 0, CYAML_UNLIMITED)};
    }
    return field;
}

/* Leaves what it allocates in `parts`, and gives the caller the mapping's `fields` to adjust. */
static cyaml_schema_value_t *describe_mapping(const Setting *settings, GPtrArray *parts, cyaml_schema_field_t **fields)
{
    size_t count = count_settings(settings);
    *fields = g_new0(cyaml_schema_field_t, count + 1);
    for (size_t i = 0; i < count; i++)
        (*fields)[i] = describe(&settings[i], i);
    cyaml_schema_value_t *mapping = g_new(cyaml_schema_value_t, 1);
    *mapping = (cyaml_schema_value_t){
        .type = CYAML_MAPPING, .data_size = (uint32_t)(count * sizeof(Slot)), .mapping.fields = *fields};
    g_ptr_array_add(parts, *fields);
    g_ptr_array_add(parts, mapping);
    return mapping;
}

/* A list that a record leaves out limits nothing, so one that has lost its last entry must not be read that way. */
static void describe_records(cyaml_schema_value_t *list, const Setting *keys, GPtrArray *parts)
{
    cyaml_schema_field_t *fields = NULL;
    list->sequence.entry = describe_mapping(keys, parts, &fields);
    list->data_size = list->sequence.entry->data_size;
    for (size_t i = 0; keys[i].name; i++) {
        if (!keys[i].required)
            fields[i].value.flags |= CYAML_FLAG_OPTIONAL;
        if (keys[i].kind == SETTING_LIST)
            fields[i].value.sequence.min = 1;
    }
}

/* Every key is optional here, since a flag may give it. */
static const cyaml_schema_value_t *describe_file(const Setting *settings, GPtrArray *parts)
{
    cyaml_schema_field_t *fields = NULL;
    cyaml_schema_value_t *schema = describe_mapping(settings, parts, &fields);
    schema->flags = CYAML_FLAG_POINTER;
    size_t keys = 0;
    for (size_t i = 0; settings[i].name; i++) {
        fields[i].value.flags |= CYAML_FLAG_OPTIONAL;
        if (settings[i].kind == SETTING_RECORDS)
            describe_records(&fields[i].value, settings[i].record->keys, parts);
        if (!settings[i].flag_only)
            fields[keys++] = fields[i];
    }
    fields[keys] = (cyaml_schema_field_t){0};
    return schema;
}

static bool apply_values(YamlFile *file, YamlNode mapping, const Slot *slot, const Setting *setting, void *options,
                         GError **error)
{
    char *const *texts = slot->text ? &slot->text : slot->entries;
    size_t count = slot->text ? 1 : slot->entry_count;
    for (size_t i = 0; i < count; i++) {
        if (!setting_store(setting, options, texts[i], error)) {
            YamlNode value = yaml_file_value(file, mapping, setting->name);
            g_autofree char *place = yaml_file_place(file, slot->text ? value : yaml_file_entry(file, value, i));
            return error_wrap(error, "%s: %s", place, setting->name);
        }
    }
    return true;
}

static bool apply_records(YamlFile *file, const Slot *list, const Setting *setting, void *options, GError **error)
{
    const Slot *slot = list->entries;
    for (size_t i = 0; i < list->entry_count; i++) {
        YamlNode mapping = yaml_file_entry(file, yaml_file_value(file, YAML_FILE_ROOT, setting->name), i);
        g_autofree char *place = yaml_file_place(file, mapping);
        void *record = setting_add_record(setting, options, place);
        for (const Setting *key = setting->record->keys; key->name; key++) {
            if (!apply_values(file, mapping, slot++, key, record, error))
                return false;
        }
    }
    return true;
}

static bool apply(YamlFile *file, const Slot *slot, const Setting *setting, void *options, GError **error)
{
    return setting->kind == SETTING_RECORDS ? apply_records(file, slot, setting, options, error)
                                            : apply_values(file, YAML_FILE_ROOT, slot, setting, options, error);
}

/* Settings that have one name share the first one's slot. */
static const Slot *slot_of(const Slot *slots, const Setting *settings, const char *name)
{
    while (!g_str_equal(settings++->name, name))
        slots++;
    return slots;
}

bool config_file_apply(const char *path, const Program *program, const Command *command, void *options, GError **error)
{
    g_autoptr(GPtrArray) schema_parts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(YamlFile) file = yaml_file_load(path, describe_file(program->settings, schema_parts), error);
    if (!file)
        return false;
    const Slot *slots = yaml_file_data(file);
    for (size_t i = 0; slots && program->settings[i].name; i++) {
        const Setting *setting = &program->settings[i];
        if (program_offers(program, command, setting)
            && !apply(file, slot_of(slots, program->settings, setting->name), setting, options, error))
            return false;
    }
    return true;
}
