#include "agent-target/managed/loads.h"

#include "common/pg/text.h"

enum {
    MAX_NAME_BYTES = 63
};

static void object_free(void *data)
{
    LoadObject *object = data;
    json_decref(object->json);
    g_clear_pointer(&object->pattern, pattern_free);
    g_clear_pointer(&object->into, pattern_free);
    g_ptr_array_unref(object->after);
    g_free(object);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoadObject, object_free)

Loads *loads_new(char *name)
{
    Loads *loads = g_new0(Loads, 1);
    loads->name = name;
    loads->objects = g_ptr_array_new_with_free_func(object_free);
    loads->by_table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    loads->configurations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)loads_free);
    return loads;
}

void loads_free(Loads *loads)
{
    g_free(loads->name);
    g_free(loads->plan);
    g_ptr_array_unref(loads->objects);
    g_hash_table_unref(loads->by_table);
    g_hash_table_unref(loads->configurations);
    g_free(loads);
}

static char *key_of_name(const char *schema, const char *name)
{
    return schema ? sql_qualified(schema, name) : sql_name(name);
}

static char *key_of(const LoadObject *object)
{
    return load_is_named(object) ? key_of_name(pattern_schema(object->pattern), pattern_table(object->pattern))
                                 : g_strconcat("like ", object->table, NULL);
}

static bool read_into(LoadObject *object, const char *text, GError **error)
{
    object->into = pattern_new(text, error);
    if (!object->into)
        return false;
    const char *schema = pattern_schema(object->into), *table = pattern_table(object->into);
    if (table ? !*table || (schema && !*schema)
              : !schema || !*schema || !g_str_has_suffix(text, ".*")
                || !pattern_matches(object->into, schema, "", false)) {
        error_set(error, ERROR_REFUSED, "into: %s is not one table or one schema", text);
        return error_set_hint(error, "Write SCHEMA.TABLE, or SCHEMA.* to keep the tables' names.");
    }
    if ((table && strlen(table) > MAX_NAME_BYTES) || (schema && strlen(schema) > MAX_NAME_BYTES))
        return error_set(error, ERROR_REFUSED, "into: %s has a name of more than %d bytes", text, MAX_NAME_BYTES);
    return true;
}

static bool check_set(const LoadObject *object, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_JSON(entry, load_list(object, "set")) {
        const char *column = json_text(entry, "column"), *expression = json_text(entry, "to");
        if (!column || !*column || !expression || !*expression) {
            error_set(error, ERROR_REFUSED, "set: an entry needs both a column and an expression");
            return error_set_hint(error, "Write {column: NAME, to: \"SQL\"}. For no value, the SQL is NULL.");
        }
        if (!g_hash_table_add(seen, (char *)column))
            return error_set(error, ERROR_REFUSED, "set: column %s is given twice", column);
    }
    return true;
}

static bool read_object(LoadObject *object, GError **error)
{
    const char *into = json_text(object->json, "into");
    if (!object->table || !*object->table)
        return error_set(error, ERROR_REFUSED, "table: the value is empty");
    object->pattern = pattern_new(object->table, error);
    if (!object->pattern || (into && !read_into(object, into, error)) || !check_set(object, error))
        return false;
    FOR_JSON(entry, load_list(object, "after")) {
        Pattern *pattern = pattern_new(json_is_string(entry) ? json_string_value(entry) : "", error);
        if (!pattern)
            return false;
        g_ptr_array_add(object->after, pattern);
    }
    return true;
}

bool loads_add(Loads *loads, json_t *json, GError **error)
{
    g_autoptr(LoadObject) object = g_new(LoadObject, 1);
    *object = (LoadObject){json_incref(json), json_text(json, "table"),
                           .after = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free)};
    if (loads->objects->len == WIRE_MAX_PATTERNS) {
        error_set(error, ERROR_REFUSED, "there are more than %d load objects", WIRE_MAX_PATTERNS);
        return error_set_hint(error, "Let patterns such as sales.* stand for many tables.");
    }
    if (!read_object(object, error))
        return false;
    if (loads_find(loads, object)) {
        error_set(error, ERROR_REFUSED, "table %s is given twice", object->table);
        return error_set_hint(error, "A run loads a table into one place. For a second place, use a second plan.");
    }
    g_hash_table_insert(loads->by_table, key_of(object), object);
    g_ptr_array_add(loads->objects, g_steal_pointer(&object));
    return true;
}

static json_t *list_patterns(const Loads *loads)
{
    json_t *patterns = json_array();
    for (size_t i = 0; i < loads->objects->len; i++)
        json_array_append_new(patterns, json_string(((const LoadObject *)loads->objects->pdata[i])->table));
    return patterns;
}

static json_t *describe_configurations(const Loads *loads)
{
    json_t *json = json_object();
    GHashTableIter files;
    g_hash_table_iter_init(&files, loads->configurations);
    for (void *name, *file; g_hash_table_iter_next(&files, &name, &file);)
        json_object_set_new(json, name, list_patterns(file));
    return json;
}

/* The patterns have been read once, so they can be read again. */
static void add_configuration(Loads *loads, const char *name, json_t *patterns)
{
    Loads *file = loads_new(g_strdup(name));
    g_hash_table_insert(loads->configurations, g_strdup(name), file);
    FOR_JSON(pattern, patterns) {
        g_autoptr(json_t) json = json_pack("{s:O}", "table", pattern);
        if (!loads_add(file, json, NULL))
            return;
    }
}

static void add_configurations(Loads *loads, json_t *json)
{
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
        add_configuration(loads, json_object_iter_key(at), json_object_iter_value(at));
}

void loads_note_configuration(Loads *loads, const Loads *file)
{
    g_autoptr(json_t) patterns = list_patterns(file);
    add_configuration(loads, json_text(((const LoadObject *)file->objects->pdata[0])->json, "configuration"), patterns);
}

void loads_share_configurations(Loads *loads, const Loads *from)
{
    g_autoptr(json_t) json = describe_configurations(from);
    add_configurations(loads, json);
}

char *loads_print(const Loads *loads)
{
    json_t *objects = json_array();
    for (size_t i = 0; i < loads->objects->len; i++)
        json_array_append(objects, ((const LoadObject *)loads->objects->pdata[i])->json);
    g_autoptr(json_t) json =
        json_pack("{s:s, s:s?, s:b, s:o, s:o}", "name", loads->name, "plan", loads->plan, "has_run", loads->has_run,
                  "objects", objects, "configurations", describe_configurations(loads));
    return json_dumps(json, JSON_COMPACT);
}

Loads *loads_parse(const char *text, GError **error)
{
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    if (!json_text(json, "name")) {
        error_set(error, ERROR_REFUSED, "the load objects in the schema longhaul cannot be read");
        return NULL;
    }
    g_autoptr(Loads) loads = loads_new(g_strdup(json_text(json, "name")));
    loads->plan = g_strdup(json_text(json, "plan"));
    loads->has_run = json_is_true(json_object_get(json, "has_run"));
    add_configurations(loads, json_object_get(json, "configurations"));
    FOR_JSON(object, json_object_get(json, "objects")) {
        if (!loads_add(loads, object, error)) {
            error_wrap(error, "%s", loads->name);
            return NULL;
        }
    }
    return g_steal_pointer(&loads);
}

static bool objects_agree(const LoadObject *first, const LoadObject *second)
{
    static const char *const KEYS[] = {"table", "into", "drop", "set"};
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        json_t *one = json_object_get(first->json, KEYS[i]), *other = json_object_get(second->json, KEYS[i]);
        if (one != other && !json_equal(one, other))
            return false;
    }
    return true;
}

bool loads_agree(const Loads *first, const Loads *second)
{
    g_autoptr(json_t) one = describe_configurations(first), other = describe_configurations(second);
    bool agree = first->objects->len == second->objects->len && json_equal(one, other);
    for (size_t i = 0; agree && i < first->objects->len; i++)
        agree = objects_agree(first->objects->pdata[i], second->objects->pdata[i]);
    return agree;
}

LoadObject *loads_find(const Loads *loads, const LoadObject *like)
{
    g_autofree char *key = key_of(like);
    return g_hash_table_lookup(loads->by_table, key);
}

bool loads_pattern_covers(const Pattern *pattern, const WireTable *table)
{
    for (size_t i = 0; i <= table->n_ancestors; i++) {
        const WireName *name = loads_lineage_at(table, i);
        if (pattern_matches(pattern, name->schema, name->name, name->visible))
            return true;
    }
    return false;
}

typedef bool ObjectFilter(const Loads *loads, const LoadObject *object, const WireTable *table);

static LoadObject *match(const Loads *loads, const WireTable *table, ObjectFilter *takes)
{
    for (size_t i = 0; i < 2 * (table->n_ancestors + 1); i++) {
        const WireName *name = loads_lineage_at(table, i / 2);
        g_autofree char *key = key_of_name(i % 2 ? NULL : name->schema, name->name);
        LoadObject *named = i % 2 && !name->visible ? NULL : g_hash_table_lookup(loads->by_table, key);
        if (named && (!takes || takes(loads, named, table)))
            return named;
    }
    for (size_t i = 0; i < loads->objects->len; i++) {
        LoadObject *object = loads->objects->pdata[i];
        if (!load_is_named(object) && loads_pattern_covers(object->pattern, table)
            && (!takes || takes(loads, object, table)))
            return object;
    }
    return NULL;
}

static bool takes_in_its_file(const Loads *loads, const LoadObject *object, const WireTable *table)
{
    const char *name = json_text(object->json, "configuration"), *like = json_text(object->json, "like");
    const Loads *file = name ? g_hash_table_lookup(loads->configurations, name) : NULL;
    const LoadObject *owner = file ? match(file, table, NULL) : NULL;
    return !owner || owner == loads_find(file, object) || g_strcmp0(owner->table, like) == 0;
}

LoadObject *loads_match(const Loads *loads, const WireTable *table)
{
    return match(loads, table, takes_in_its_file);
}

WireName *load_place(const LoadObject *object, const WireName *name)
{
    const Pattern *into = object ? object->into : NULL;
    return wire_name(into && pattern_schema(into) ? pattern_schema(into) : name->schema,
                     into && pattern_table(into) ? pattern_table(into) : name->name);
}
