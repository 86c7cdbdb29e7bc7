/*
 * A YAML file loaded by a libcyaml schema of mappings, lists and strings. libcyaml keeps no places, and blames an
 * unknown key on the line of the value before it, so places come from libyaml's tree of the same text.
 */
#pragma once

#include <cyaml/cyaml.h>

#include "common/base/error.h"

typedef struct YamlFile YamlFile;

/* Refuses, with file and line, anything but one document that fits `schema`. The schema must outlive the result. */
MUST_CHECK YamlFile *yaml_file_load(const char *path, const cyaml_schema_value_t *schema, GError **error);
void yaml_file_free(YamlFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlFile, yaml_file_free)

/* What the schema describes, or NULL for a file with nothing in it. */
const void *yaml_file_data(const YamlFile *file);

/* A value in the file. The functions below may be asked only for values that the data shows to be there. */
typedef int YamlNode;

enum {
    YAML_FILE_ROOT = 1
};

YamlNode yaml_file_value(YamlFile *file, YamlNode mapping, const char *key);
YamlNode yaml_file_entry(YamlFile *file, YamlNode list, size_t index);

/* FILE:LINE */
char *yaml_file_place(YamlFile *file, YamlNode node);

/*
 * For a field of type CYAML_IGNORE, which may be a single value or a list of them. Returns its texts, or NULL if the
 * mapping lacks the key.
 */
GStrv yaml_file_texts(YamlFile *file, YamlNode mapping, const char *key, bool *is_list);

/* Refuses a value that is SQL if YAML has taken one of its operators, such as #> or #-, for a comment. */
MUST_CHECK bool yaml_file_check_sql(YamlFile *file, YamlNode mapping, const char *key, GError **error);
