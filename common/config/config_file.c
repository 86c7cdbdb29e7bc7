#include "common/config/config_file.h"

#include "common/config/setting.h"
#include "common/config/yaml_file.h"

/* The file is loaded as one of these for each setting. All is text, since libcyaml reads "flase" as true. */
typedef struct {
    char *text;
    char **entries;
    uint32_t entry_count;
} Slot;

static cyaml_schema_field_t describe(const Setting *setting, size_t index)
{
    static const cyaml_schema_value_t ENTRY = {CYAML_VALUE_STRING(CYAML_FLAG_POINTER, char, 0, CYAML_UNLIMITED)};
    static const cyaml_schema_field_t TEXT =
        CYAML_FIELD_STRING_PTR(NULL, CYAML_FLAG_OPTIONAL, Slot, text, 0, CYAML_UNLIMITED);
    static const cyaml_schema_field_t LIST = CYAML_FIELD_SEQUENCE_COUNT(
        NULL, CYAML_FLAG_OPTIONAL | CYAML_FLAG_POINTER, Slot, entries, entry_count, &ENTRY, 0, CYAML_UNLIMITED);

    cyaml_schema_field_t field = setting->kind == SETTING_LIST ? LIST : TEXT;
    field.key = setting->name;
    field.data_offset += (uint32_t)(index * sizeof(Slot));
    field.count_offset += (uint32_t)(index * sizeof(Slot));
    return field;
}

static bool apply_slot(const char *path, YamlFile *file, const Slot *slot, const Setting *setting, void *options,
                       GError **error)
{
    char *const *texts = slot->text ? &slot->text : slot->entries;
    size_t count = slot->text ? 1 : slot->entry_count;
    for (size_t i = 0; i < count; i++) {
        if (!setting_store(setting, options, texts[i], error))
            return error_wrap(error, "%s:%zu: %s", path, yaml_file_line(file, setting->name, i), setting->name);
    }
    return true;
}

bool config_file_apply(const char *path, const Program *program, const Command *command, void *options, GError **error)
{
    size_t count = program_count_settings(program);
    g_autofree cyaml_schema_field_t *fields = g_new0(cyaml_schema_field_t, count + 1);
    for (size_t i = 0; i < count; i++)
        fields[i] = describe(&program->settings[i], i);
    cyaml_schema_value_t schema = {.type = CYAML_MAPPING,
                                   .flags = CYAML_FLAG_POINTER,
                                   .data_size = (uint32_t)(count * sizeof(Slot)),
                                   .mapping.fields = fields};

    g_autoptr(YamlFile) file = yaml_file_load(path, &schema, error);
    if (!file)
        return false;
    const Slot *slots = yaml_file_data(file);
    for (size_t i = 0; slots && i < count; i++) {
        const Setting *setting = &program->settings[i];
        if (program_offers(program, command, setting) && !apply_slot(path, file, &slots[i], setting, options, error))
            return false;
    }
    return true;
}
