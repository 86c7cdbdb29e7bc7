#include "agent-target/managed/load_file.h"

#include "common/config/yaml_file.h"

typedef struct {
    char *column, *to;
} SetEntry;

typedef struct {
    char *table, *into, *layer, *dataflow, *type, *part;
    SetEntry *set;
    unsigned set_count;
} LoadEntry;

typedef struct {
    char *name;
    LoadEntry *loads;
    unsigned loads_count;
} Contents;

#define OPTIONAL (CYAML_FLAG_POINTER | CYAML_FLAG_OPTIONAL)
#define TEXT_FIELD(flags, type, key) CYAML_FIELD_STRING_PTR(#key, flags, type, key, 0, CYAML_UNLIMITED)

static const cyaml_schema_field_t SET_FIELDS[] = {
    TEXT_FIELD(CYAML_FLAG_POINTER, SetEntry, column),
    TEXT_FIELD(CYAML_FLAG_POINTER, SetEntry, to),
    CYAML_FIELD_END,
};
static const cyaml_schema_value_t SET = {CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, SetEntry, SET_FIELDS)};

static const cyaml_schema_field_t LOAD_FIELDS[] = {
    TEXT_FIELD(CYAML_FLAG_POINTER, LoadEntry, table),
    TEXT_FIELD(OPTIONAL, LoadEntry, into),
    TEXT_FIELD(OPTIONAL, LoadEntry, layer),
    TEXT_FIELD(OPTIONAL, LoadEntry, dataflow),
    TEXT_FIELD(OPTIONAL, LoadEntry, type),
    TEXT_FIELD(OPTIONAL, LoadEntry, part),
    CYAML_FIELD_IGNORE("after", CYAML_FLAG_OPTIONAL),
    CYAML_FIELD_IGNORE("drop", CYAML_FLAG_OPTIONAL),
    CYAML_FIELD_SEQUENCE("set", OPTIONAL, LoadEntry, set, &SET, 0, CYAML_UNLIMITED),
    CYAML_FIELD_END,
};
static const cyaml_schema_value_t LOAD = {CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, LoadEntry, LOAD_FIELDS)};

static const cyaml_schema_field_t FILE_FIELDS[] = {
    TEXT_FIELD(OPTIONAL, Contents, name),
    CYAML_FIELD_SEQUENCE("loads", CYAML_FLAG_POINTER, Contents, loads, &LOAD, 1, CYAML_UNLIMITED),
    CYAML_FIELD_END,
};
static const cyaml_schema_value_t SCHEMA = {CYAML_VALUE_MAPPING(CYAML_FLAG_POINTER, Contents, FILE_FIELDS)};

/* Spaces around a value are never meant. */
static json_t *trimmed(const char *text)
{
    g_autofree char *copy = g_strdup(text);
    return copy ? json_string(g_strstrip(copy)) : NULL;
}

/* One value will do for a list of one, and none for an empty list. */
static json_t *list_of(YamlFile *file, YamlNode mapping, const char *key)
{
    bool is_list = false;
    g_auto(GStrv) texts = yaml_file_texts(file, mapping, key, &is_list);
    json_t *list = json_array();
    for (char **text = texts; text && *text && (is_list || **text); text++)
        json_array_append_new(list, trimmed(*text));
    return list;
}

static json_t *describe(YamlFile *file, YamlNode mapping, const LoadEntry *entry, const char *configuration)
{
    json_t *set = json_array();
    for (unsigned i = 0; i < entry->set_count; i++)
        json_array_append_new(
            set, json_pack("{s:o, s:o}", "column", trimmed(entry->set[i].column), "to", trimmed(entry->set[i].to)));
    return json_pack("{s:s, s:o, s:o*, s:o*, s:o*, s:o*, s:o*, s:o, s:o, s:o}", "configuration", configuration, "table",
                     trimmed(entry->table), "into", trimmed(entry->into), "layer", trimmed(entry->layer), "dataflow",
                     trimmed(entry->dataflow), "type", trimmed(entry->type), "part", trimmed(entry->part), "after",
                     list_of(file, mapping, "after"), "drop", list_of(file, mapping, "drop"), "set", set);
}

static bool check_expressions(YamlFile *file, YamlNode mapping, const LoadEntry *entry, GError **error)
{
    for (unsigned i = 0; i < entry->set_count; i++) {
        if (!yaml_file_check_sql(file, yaml_file_entry(file, yaml_file_value(file, mapping, "set"), i), "to", error))
            return false;
    }
    return true;
}

Loads *load_file_read(const char *path, GError **error)
{
    g_autoptr(YamlFile) file = yaml_file_load(path, &SCHEMA, error);
    const Contents *contents = file ? yaml_file_data(file) : NULL;
    if (file && !contents) {
        error_set(error, ERROR_REFUSED, "%s has no loads", path);
        error_set_hint(error,
                       "Begin with \"loads:\", and give each table a line such as \"  - table: public.orders\".");
    }
    if (!contents)
        return NULL;
    g_autofree char *name =
        contents->name && *contents->name ? g_strstrip(g_strdup(contents->name)) : g_filename_display_basename(path);
    g_autoptr(Loads) loads = loads_new(g_strconcat("load configuration ", name, NULL));
    for (unsigned i = 0; i < contents->loads_count; i++) {
        YamlNode mapping = yaml_file_entry(file, yaml_file_value(file, YAML_FILE_ROOT, "loads"), i);
        g_autoptr(json_t) json = describe(file, mapping, &contents->loads[i], name);
        if (!check_expressions(file, mapping, &contents->loads[i], error))
            return NULL;
        if (!loads_add(loads, json, error)) {
            g_autofree char *place = yaml_file_place(file, mapping);
            error_wrap(error, "%s", place);
            return NULL;
        }
    }
    return g_steal_pointer(&loads);
}
