#include "common/config/yaml_file.h"

#include <string.h>
#include <yaml.h>

#include "common/config/typo.h"

struct YamlFile {
    char *path;
    const cyaml_schema_value_t *schema;
    yaml_document_t tree;
    void *data;
    GStrv lines;
    size_t line_count;
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

static const cyaml_config_t CYAML = {.mem_fn = cyaml_mem, .log_level = CYAML_LOG_ERROR};

static size_t line_of(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}

static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static bool is_blank(const yaml_node_t *node)
{
    return !node || (node->type == YAML_SCALAR_NODE && node->data.scalar.length == 0);
}

G_GNUC_PRINTF(4, 5) static bool refuse(const YamlFile *file, size_t line, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, ERROR_REFUSED, "%s:%zu: %s", file->path, line, message);
}

static bool refuse_syntax(const YamlFile *file, const yaml_parser_t *parser, const char *text, GError **error)
{
    /* For bytes that are no text, libyaml gives an offset instead of a line. */
    if (parser->error == YAML_READER_ERROR) {
        size_t line = 1;
        for (size_t i = 0; i < parser->problem_offset; i++)
            line += text[i] == '\n';
        refuse(file, line, error, "%s", parser->problem);
        return error_set_hint(error, "Save the file as UTF-8 text.");
    }
    refuse(file, parser->problem_mark.line + 1, error, "this is not valid YAML: %s", parser->problem);
    if (parser->context)
        error_set_detail(error, "It was found %s from line %zu.", parser->context, parser->context_mark.line + 1);
    return error_set_hint(error,
                          "Write \"key: value\" with plain spaces, not tabs or no-break spaces. Put single quotes "
                          "around a value that starts with a sign such as * or [, or that holds \": \" or \" #\".");
}

static bool parse_tree(YamlFile *file, const char *text, size_t length, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    g_auto(yaml_document_t) second = {0};
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    if (!yaml_parser_load(&parser, &file->tree) || !yaml_parser_load(&parser, &second))
        return refuse_syntax(file, &parser, text, error);
    if (yaml_document_get_root_node(&second)) {
        refuse(file, second.start_mark.line + 1, error, "a second document begins here");
        return error_set_hint(error, "Remove the \"---\" line, or move what follows it to a file of its own.");
    }
    return true;
}

/* The first pair of `mapping` with this key, or NULL. */
static const yaml_node_pair_t *find_pair(YamlFile *file, const yaml_node_t *mapping, const char *key)
{
    for (yaml_node_pair_t *pair = mapping->data.mapping.pairs.start; pair < mapping->data.mapping.pairs.top; pair++) {
        if (g_str_equal(text_of(yaml_document_get_node(&file->tree, pair->key)), key))
            return pair;
    }
    return NULL;
}

static const cyaml_schema_field_t *find_field(const YamlFile *file, const cyaml_schema_value_t *schema,
                                              const yaml_node_t *key, GError **error)
{
    Typo typo = {text_of(key)};
    g_autoptr(GString) keys = g_string_new(NULL);
    for (const cyaml_schema_field_t *field = schema->mapping.fields; field->key; field++) {
        if (g_str_equal(field->key, typo.typed))
            return field;
        typo_offer(&typo, field->key);
        g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", field->key);
    }
    g_autofree char *shown = typo_redact(typo.typed);
    refuse(file, line_of(key), error, "unknown key \"%s\"", shown);
    if (strpbrk(typo.typed, "()'|"))
        error_set_hint(error, "Between braces, a comma ends a value. Put double quotes around one that holds any.");
    else if (typo.nearest)
        error_set_hint(error, "Did you mean \"%s\"?", typo.nearest);
    else
        error_set_hint(error, "The keys are %s.", keys->str);
    return NULL;
}

static bool check_node(YamlFile *file, const yaml_node_t *node, const cyaml_schema_value_t *schema, const char *name,
                       GError **error);

/* NOLINTBEGIN(misc-no-recursion): it goes no deeper than the schema. */
static bool check_mapping(YamlFile *file, const yaml_node_t *node, const cyaml_schema_value_t *schema, GError **error)
{
    if (node->type != YAML_MAPPING_NODE) {
        refuse(file, line_of(node), error, "expected keys with values");
        return error_set_hint(error, "Write each setting as \"key: value\", with a space after the colon.");
    }
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&file->tree, pair->key);
        const cyaml_schema_field_t *field = find_field(file, schema, key, error);
        if (!field)
            return false;
        if (find_pair(file, node, field->key) != pair) {
            refuse(file, line_of(key), error, "key \"%s\" is given twice", field->key);
            return error_set_hint(error, "Keep one of them.");
        }
        if (!check_node(file, yaml_document_get_node(&file->tree, pair->value), &field->value, field->key, error))
            return false;
    }
    for (const cyaml_schema_field_t *field = schema->mapping.fields; field->key; field++) {
        if (!(field->value.flags & CYAML_FLAG_OPTIONAL) && !find_pair(file, node, field->key))
            return refuse(file, line_of(node), error, "key \"%s\" is missing", field->key);
    }
    return true;
}

static bool check_list(YamlFile *file, const yaml_node_t *node, const cyaml_schema_value_t *schema, const char *name,
                       GError **error)
{
    if (node->type != YAML_SEQUENCE_NODE) {
        refuse(file, line_of(node), error, "\"%s\" takes a list", name);
        if (schema->sequence.entry->type == CYAML_MAPPING)
            return error_set_hint(error, "Begin each entry with \"- \", and line up its keys.");
        return error_set_hint(error, "Write it as \"%s: [first, second]\", even for one entry.", name);
    }
    if (schema->sequence.min > 0 && node->data.sequence.items.start == node->data.sequence.items.top) {
        refuse(file, line_of(node), error, "\"%s\" is an empty list", name);
        return error_set_hint(error, "Give it an entry, or leave the key out.");
    }
    g_autofree char *entry_name = g_strconcat(name, " entry", NULL);
    for (yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top; item++) {
        if (!check_node(file, yaml_document_get_node(&file->tree, *item), schema->sequence.entry, entry_name, error))
            return false;
    }
    return true;
}

static bool check_node(YamlFile *file, const yaml_node_t *node, const cyaml_schema_value_t *schema, const char *name,
                       GError **error)
{
    static const cyaml_schema_value_t TEXT = {.type = CYAML_STRING};
    static const cyaml_schema_value_t TEXTS = {.type = CYAML_SEQUENCE, .sequence.entry = &TEXT};
    if (schema->type == CYAML_IGNORE && node->type == YAML_SEQUENCE_NODE)
        return check_list(file, node, &TEXTS, name, error);
    if (schema->type == CYAML_MAPPING)
        return check_mapping(file, node, schema, error);
    if (schema->type == CYAML_SEQUENCE)
        return check_list(file, node, schema, name, error);
    if (node->type != YAML_SCALAR_NODE) {
        refuse(file, line_of(node), error, "\"%s\" takes a single value", name);
        return error_set_hint(error, "If brackets or a colon are part of the value, put single quotes around it.");
    }
    return strlen(text_of(node)) == node->data.scalar.length
        || refuse(file, line_of(node), error, "\"%s\" holds a zero byte", name);
}
/* NOLINTEND(misc-no-recursion) */

static bool load(YamlFile *file, GError **error)
{
    g_autofree char *text = NULL;
    size_t length = 0;
    GError *cause = NULL;
    if (!g_file_get_contents(file->path, &text, &length, &cause)) {
        error_adopt(error, ERROR_REFUSED, cause);
        return error_set_hint(error, "Give the path of a YAML file that this user can read.");
    }
    file->lines = g_strsplit(text, "\n", -1);
    file->line_count = g_strv_length(file->lines);
    if (!parse_tree(file, text, length, error))
        return false;

    const yaml_node_t *root = yaml_document_get_root_node(&file->tree);
    if (is_blank(root))
        return true;
    if (!check_mapping(file, root, file->schema, error))
        return false;
    cyaml_err_t failure = cyaml_load_data((const uint8_t *)text, length, &CYAML, file->schema, &file->data, NULL);
    return failure == CYAML_OK || error_set(error, ERROR_REFUSED, "%s: %s", file->path, cyaml_strerror(failure));
}

YamlFile *yaml_file_load(const char *path, const cyaml_schema_value_t *schema, GError **error)
{
    g_autoptr(YamlFile) file = g_new0(YamlFile, 1);
    file->path = g_strdup(path);
    file->schema = schema;
    return load(file, error) ? g_steal_pointer(&file) : NULL;
}

void yaml_file_free(YamlFile *file)
{
    cyaml_free(&CYAML, file->schema, file->data, 0);
    yaml_document_delete(&file->tree);
    g_strfreev(file->lines);
    g_free(file->path);
    g_free(file);
}

const void *yaml_file_data(const YamlFile *file)
{
    return file->data;
}

YamlNode yaml_file_value(YamlFile *file, YamlNode mapping, const char *key)
{
    const yaml_node_pair_t *pair = find_pair(file, yaml_document_get_node(&file->tree, mapping), key);
    g_assert(pair);
    return pair->value;
}

YamlNode yaml_file_entry(YamlFile *file, YamlNode list, size_t index)
{
    return yaml_document_get_node(&file->tree, list)->data.sequence.items.start[index];
}

char *yaml_file_place(YamlFile *file, YamlNode node)
{
    return g_strdup_printf("%s:%zu", file->path, line_of(yaml_document_get_node(&file->tree, node)));
}

GStrv yaml_file_texts(YamlFile *file, YamlNode mapping, const char *key, bool *is_list)
{
    const yaml_node_pair_t *pair = find_pair(file, yaml_document_get_node(&file->tree, mapping), key);
    if (!pair)
        return NULL;
    const yaml_node_t *node = yaml_document_get_node(&file->tree, pair->value);
    *is_list = node->type == YAML_SEQUENCE_NODE;
    const yaml_node_item_t *item = *is_list ? node->data.sequence.items.start : &pair->value;
    const yaml_node_item_t *end = *is_list ? node->data.sequence.items.top : item + 1;
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (; item < end; item++)
        g_strv_builder_add(texts, text_of(yaml_document_get_node(&file->tree, *item)));
    return g_strv_builder_end(texts);
}

bool yaml_file_check_sql(YamlFile *file, YamlNode mapping, const char *key, GError **error)
{
    const yaml_node_t *node = yaml_document_get_node(&file->tree, yaml_file_value(file, mapping, key));
    const char *line = node->end_mark.line < file->line_count ? file->lines[node->end_mark.line] : "";
    if (node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE || (size_t)g_utf8_strlen(line, -1) <= node->end_mark.column
        || !g_regex_match_simple("^[ \t]+#(>|-\\s*('|ARRAY))",
                                 g_utf8_offset_to_pointer(line, (glong)node->end_mark.column),
                                 G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return true;
    refuse(file, node->end_mark.line + 1, error, "\"%s\" is cut short, since \" #\" begins a comment in YAML", key);
    return error_set_hint(error, "Put double quotes around the whole value.");
}
