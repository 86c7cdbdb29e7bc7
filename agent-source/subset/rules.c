#include "agent-source/subset/rules.h"

#include <inttypes.h>
#include <string.h>

#include "common/config/scalar.h"
#include "common/config/yaml_file.h"
#include "common/pg/pattern.h"
#include "common/pg/text.h"

enum {
    MAX_ENTRIES = 20000
};

/* The file as libcyaml loads it. All is text, since it would read "1,000" as 1 and "flase" as true. */
typedef struct {
    char *table, *where, *sample, *limit, *from, *to, *enabled;
} RuleText;

typedef struct {
    char *column, *to;
} ColumnText;

typedef struct {
    char *table;
    ColumnText *set;
    unsigned set_count;
} MaskText;

typedef struct {
    char *out_dir;
    RuleText *rules;
    MaskText *masks;
    unsigned rules_count, masks_count;
} FileText;

#define OPTIONAL (CYAML_FLAG_POINTER | CYAML_FLAG_OPTIONAL)
#define TEXT(type, key, flags) CYAML_FIELD_STRING_PTR(#key, flags, type, key, 0, CYAML_UNLIMITED)
#define LIST(type, key, entry) CYAML_FIELD_SEQUENCE(#key, OPTIONAL, type, key, entry, 0, CYAML_UNLIMITED)
#define ONE_OR_LIST(key) CYAML_FIELD_IGNORE(#key, CYAML_FLAG_OPTIONAL)

static const cyaml_schema_field_t RULE_FIELDS[] = {
    TEXT(RuleText, table, OPTIONAL),   TEXT(RuleText, where, OPTIONAL),
    TEXT(RuleText, sample, OPTIONAL),  TEXT(RuleText, limit, OPTIONAL),
    TEXT(RuleText, from, OPTIONAL),    TEXT(RuleText, to, OPTIONAL),
    ONE_OR_LIST(from_columns),         ONE_OR_LIST(to_columns),
    TEXT(RuleText, enabled, OPTIONAL), CYAML_FIELD_END,
};
static const cyaml_schema_value_t RULE = {CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, RuleText, RULE_FIELDS)};

static const cyaml_schema_field_t COLUMN_FIELDS[] = {TEXT(ColumnText, column, CYAML_FLAG_POINTER),
                                                     TEXT(ColumnText, to, CYAML_FLAG_POINTER), CYAML_FIELD_END};
static const cyaml_schema_value_t COLUMN = {CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, ColumnText, COLUMN_FIELDS)};

static const cyaml_schema_field_t MASK_FIELDS[] = {TEXT(MaskText, table, CYAML_FLAG_POINTER),
                                                   LIST(MaskText, set, &COLUMN), ONE_OR_LIST(keep), CYAML_FIELD_END};
static const cyaml_schema_value_t MASK = {CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, MaskText, MASK_FIELDS)};

static const cyaml_schema_field_t FILE_FIELDS[] = {TEXT(FileText, out_dir, OPTIONAL), LIST(FileText, rules, &RULE),
                                                   LIST(FileText, masks, &MASK), CYAML_FIELD_END};
static const cyaml_schema_value_t SCHEMA = {CYAML_VALUE_MAPPING(CYAML_FLAG_POINTER, FileText, FILE_FIELDS)};

static void rule_free(void *data)
{
    Rule *rule = data;
    g_free(rule->place);
    g_free(rule->title);
    g_free(rule->meaning);
    g_free(rule->table);
    g_free(rule->where);
    g_free(rule->from);
    g_free(rule->to);
    g_strfreev(rule->from_columns);
    g_strfreev(rule->to_columns);
    g_free(rule);
}

static void column_mask_free(void *data)
{
    ColumnMask *mask = data;
    g_free(mask->place);
    g_free(mask->column);
    g_free(mask->to);
    g_free(mask);
}

static void mask_entry_free(void *data)
{
    MaskEntry *entry = data;
    g_free(entry->place);
    g_free(entry->table);
    g_ptr_array_unref(entry->set);
    g_strfreev(entry->keep);
    g_free(entry);
}

static char *trimmed(const char *text)
{
    return text ? g_strstrip(g_strdup(text)) : NULL;
}

static bool refuse(GError **error, const char *message, const char *hint)
{
    error_set(error, ERROR_REFUSED, "%s", message);
    return error_set_hint(error, "%s", hint);
}

static bool check_pattern(const char *text, GError **error)
{
    if (!*text)
        return refuse(error, "a table's name is empty", "Write it as SCHEMA.TABLE.");
    g_autoptr(Pattern) pattern = pattern_new(text, error);
    return pattern != NULL;
}

static bool parse_percent(const char *text, double *percent, GError **error)
{
    *percent = g_ascii_strtod(text, NULL);
    if (g_regex_match_simple("\\A\\s*(\\d+\\.?\\d*|\\.\\d+) ?%?\\s*\\z", text, G_REGEX_RAW, 0) && *percent <= 100)
        return true;
    error_set(error, ERROR_REFUSED, "sample: \"%s\" is not a percentage", text);
    return error_set_hint(error, "Give a number from 0 to 100, such as 5 or 0.5.");
}

static bool read_table_rule(Rule *rule, const RuleText *text, GError **error)
{
    if (rule->from || rule->to || rule->from_columns[0] || rule->to_columns[0])
        return refuse(error, "a rule with \"table\" cannot have \"from\", \"to\" or their columns",
                      "Begin a rule of its own for them, with \"- from:\".");
    if (rule->where && !*rule->where)
        return refuse(error, "\"where\" is empty", "Give a condition, or leave the key out for the whole table.");
    if (text->limit && !scalar_parse_number(text->limit, 0, INT64_MAX, &rule->limit, error))
        return error_wrap(error, "limit");
    rule->title = g_strdup_printf("rule %d (%s)", rule->number, rule->table);
    return check_pattern(rule->table, error) && (!text->sample || parse_percent(text->sample, &rule->sample, error));
}

static bool read_link_rule(Rule *rule, const RuleText *text, GError **error)
{
    if (!rule->from || !rule->to)
        return refuse(error, "a rule needs \"table\", or both \"from\" and \"to\"",
                      "Only a rule's first key has \"- \" before it. Line the others up below that key.");
    if (text->where || text->sample || text->limit)
        return refuse(error, "a rule with \"from\" cannot have \"where\", \"sample\" or \"limit\"",
                      "Those belong to a rule with \"table\".");
    if (g_strv_length(rule->from_columns) != g_strv_length(rule->to_columns))
        return refuse(error, "\"from_columns\" and \"to_columns\" must list equally many columns",
                      "Give both, or neither to go by the foreign key.");
    rule->title = g_strdup_printf("rule %d (%s to %s)", rule->number, rule->from, rule->to);
    return check_pattern(rule->from, error) && check_pattern(rule->to, error);
}

static GStrv read_names(YamlFile *file, YamlNode node, const char *key, bool *is_list)
{
    GStrv names = yaml_file_texts(file, node, key, is_list);
    return names ? names : g_new0(char *, 1);
}

static char *describe_meaning(const Rule *rule)
{
    g_autofree char *from_columns = sql_array(rule->from_columns), *to_columns = sql_array(rule->to_columns);
    g_autofree char *amount = g_strdup_printf("%a %" PRId64, rule->sample, rule->limit);
    const char *parts[] = {rule->table, rule->where, amount, rule->from, rule->to, from_columns, to_columns};
    GString *meaning = g_string_new("{}");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        sql_array_add(meaning, parts[i]);
    return g_string_free(meaning, false);
}

static bool read_rule(SubsetRules *rules, YamlFile *file, YamlNode node, const RuleText *text, GError **error)
{
    bool is_list;
    Rule *rule = g_new(Rule, 1);
    *rule = (Rule){.place = yaml_file_place(file, node),
                   .number = (int)rules->rules->len + 1,
                   .enabled = true,
                   .table = trimmed(text->table),
                   .where = trimmed(text->where),
                   .sample = 100,
                   .limit = -1,
                   .from = trimmed(text->from),
                   .to = trimmed(text->to),
                   .from_columns = read_names(file, node, "from_columns", &is_list),
                   .to_columns = read_names(file, node, "to_columns", &is_list)};
    g_ptr_array_add(rules->rules, rule);
    if (text->enabled && !scalar_parse_switch(text->enabled, &rule->enabled, error))
        return error_wrap(error, "%s: rule %d: enabled", rule->place, rule->number);
    if (!(rule->table ? read_table_rule(rule, text, error) : read_link_rule(rule, text, error)))
        return error_wrap(error, "%s: rule %d", rule->place, rule->number);
    if (rule->where && !yaml_file_check_sql(file, node, "where", error))
        return false;
    rule->meaning = describe_meaning(rule);
    if (rule->enabled && !subset_rules_find(rules, rule))
        g_hash_table_insert(rules->enabled, rule->meaning, rule);
    return true;
}

static bool read_column_mask(MaskEntry *entry, char *place, const ColumnText *text, GError **error)
{
    bool repeated = mask_entry_lists(entry, text->column);
    ColumnMask *mask = g_new(ColumnMask, 1);
    *mask = (ColumnMask){place, g_strdup(text->column), trimmed(text->to)};
    g_ptr_array_add(entry->set, mask);
    if (repeated) {
        error_set(error, ERROR_REFUSED, "%s: column \"%s\" is listed twice", place, mask->column);
        return error_set_hint(error, "List it once, under either \"set\" or \"keep\".");
    }
    if (g_str_equal(mask->to, mask->column)) {
        error_set(error, ERROR_REFUSED, "%s: the mask of \"%s\" is the column itself", place, mask->column);
        return error_set_hint(error,
                              "List it under \"keep\" to send it as it is. SQL with \" #\" needs quotes around it.");
    }
    if (*mask->to)
        return true;
    error_set(error, ERROR_REFUSED, "%s: \"to\" is empty", place);
    return error_set_hint(error, "Give SQL: NULL for no value, or \"''\" for empty text.");
}

static bool read_keep(MaskEntry *entry, YamlFile *file, YamlNode node, GError **error)
{
    bool is_list = true;
    entry->keep = read_names(file, node, "keep", &is_list);
    if (is_list)
        return true;
    entry->keep_all = g_ascii_strcasecmp(entry->keep[0], "all") == 0;
    g_clear_pointer(&entry->keep[0], g_free);
    return entry->keep_all
        || refuse(error, "\"keep\" takes a list of columns, or the word all",
                  "Write it as \"keep: [first, second]\", even for one column.");
}

static bool read_mask_entry(SubsetRules *rules, YamlFile *file, YamlNode node, const MaskText *text, GError **error)
{
    MaskEntry *entry = g_new(MaskEntry, 1);
    *entry = (MaskEntry){yaml_file_place(file, node), trimmed(text->table),
                         g_ptr_array_new_with_free_func(column_mask_free)};
    g_ptr_array_add(rules->masks, entry);
    if (!check_pattern(entry->table, error) || !read_keep(entry, file, node, error))
        return error_wrap(error, "%s", entry->place);
    for (size_t i = 0; i < text->set_count; i++) {
        YamlNode mask = yaml_file_entry(file, yaml_file_value(file, node, "set"), i);
        if (!yaml_file_check_sql(file, mask, "to", error)
            || !read_column_mask(entry, yaml_file_place(file, mask), &text->set[i], error))
            return false;
    }
    return true;
}

static YamlNode entry_of(YamlFile *file, const char *list, size_t index)
{
    return yaml_file_entry(file, yaml_file_value(file, YAML_FILE_ROOT, list), index);
}

static bool read_file(SubsetRules *rules, YamlFile *file, GError **error)
{
    /* An editor may leave it so for a moment, and that must not let everything out. */
    const FileText *text = yaml_file_data(file);
    if (!text) {
        error_set(error, ERROR_REFUSED, "%s is empty", rules->path);
        return error_set_hint(error, "Give it \"rules\" or \"masks\". For every row unmasked, no subset is needed.");
    }
    if (text->rules_count > MAX_ENTRIES || text->masks_count > MAX_ENTRIES)
        return error_set(error, ERROR_REFUSED, "%s has more than %d rules or masks", rules->path, MAX_ENTRIES);
    if (text->out_dir && !*text->out_dir) {
        g_autofree char *place = yaml_file_place(file, yaml_file_value(file, YAML_FILE_ROOT, "out_dir"));
        error_set(error, ERROR_REFUSED, "%s: \"out_dir\" is empty", place);
        return error_set_hint(error, "Name a folder, or leave the key out.");
    }
    rules->out_dir = g_strdup(text->out_dir);
    for (size_t i = 0; i < text->rules_count; i++) {
        if (!read_rule(rules, file, entry_of(file, "rules", i), &text->rules[i], error))
            return false;
    }
    for (size_t i = 0; i < text->masks_count; i++) {
        if (!read_mask_entry(rules, file, entry_of(file, "masks", i), &text->masks[i], error))
            return false;
    }
    return true;
}

SubsetRules *subset_rules_load(const char *path, GError **error)
{
    g_autoptr(YamlFile) file = yaml_file_load(path, &SCHEMA, error);
    g_autoptr(SubsetRules) rules = g_atomic_rc_box_new0(SubsetRules);
    rules->path = g_strdup(path);
    rules->rules = g_ptr_array_new_with_free_func(rule_free);
    rules->masks = g_ptr_array_new_with_free_func(mask_entry_free);
    rules->enabled = g_hash_table_new(g_str_hash, g_str_equal);
    return file && read_file(rules, file, error) ? g_steal_pointer(&rules) : NULL;
}

SubsetRules *subset_rules_ref(SubsetRules *rules)
{
    return g_atomic_rc_box_acquire(rules);
}

static void rules_clear(void *data)
{
    SubsetRules *rules = data;
    g_free(rules->path);
    g_free(rules->out_dir);
    g_hash_table_unref(rules->enabled);
    g_ptr_array_unref(rules->rules);
    g_ptr_array_unref(rules->masks);
}

void subset_rules_unref(SubsetRules *rules)
{
    g_atomic_rc_box_release_full(rules, rules_clear);
}

const Rule *subset_rules_find(const SubsetRules *rules, const Rule *rule)
{
    return g_hash_table_lookup(rules->enabled, rule->meaning);
}

const ColumnMask *mask_entry_find(const MaskEntry *entry, const char *column)
{
    for (size_t i = 0; i < entry->set->len; i++) {
        if (g_str_equal(((const ColumnMask *)entry->set->pdata[i])->column, column))
            return entry->set->pdata[i];
    }
    return NULL;
}

bool mask_entry_lists(const MaskEntry *entry, const char *column)
{
    return mask_entry_find(entry, column) || g_strv_contains((const char *const *)entry->keep, column);
}
