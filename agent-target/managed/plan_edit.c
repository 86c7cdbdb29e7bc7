#include "agent-target/managed/plan_edit.h"

#include "agent-target/managed/load_file.h"
#include "agent-target/managed/order.h"
#include "agent-target/managed/preview.h"

static bool has_labels(const TargetOptions *options)
{
    return options->parts[0] || options->dataflows[0] || options->layers[0] || options->types[0];
}

bool plan_edit_has_choice(const TargetOptions *options)
{
    return has_labels(options) || options->objects[0] || options->load_config;
}

/* "Daily" in one entry and "daily" in the next are one label. */
static bool has_label(const LoadObject *object, const char *key, char *const *wanted)
{
    const char *label = json_text(object->json, key);
    g_autofree char *own = label ? g_utf8_casefold(label, -1) : NULL;
    bool has = !wanted[0];
    for (; own && *wanted; wanted++) {
        g_autofree char *valid = g_utf8_make_valid(*wanted, -1), *folded = g_utf8_casefold(valid, -1);
        has |= g_str_equal(own, folded);
    }
    return has;
}

static bool has_every_label(const TargetOptions *options, const LoadObject *object)
{
    return has_label(object, "part", options->parts) && has_label(object, "dataflow", options->dataflows)
        && has_label(object, "layer", options->layers) && has_label(object, "type", options->types);
}

/* The patterns of --object, as objects that load their tables as they are. */
static Loads *read_wanted(char *const *patterns, GError **error)
{
    g_autoptr(Loads) wanted = loads_new(g_strdup("--object"));
    for (; *patterns; patterns++) {
        g_autoptr(json_t) json = json_pack("{s:s, s:[], s:[], s:[]}", "table", *patterns, "after", "drop", "set");
        if (!loads_add(wanted, json, error)) {
            error_wrap(error, "--object");
            return NULL;
        }
    }
    return g_steal_pointer(&wanted);
}

/* A pattern chooses an object that has that very pattern, or whose own it matches as if it were a name. */
static bool chooses(const LoadObject *wanted, const LoadObject *object)
{
    const char *schema = pattern_schema(object->pattern), *dot = strrchr(object->table, '.');
    const char *name = load_is_named(object) ? pattern_table(object->pattern) : dot ? dot + 1 : object->table;
    return g_str_equal(wanted->table, object->table)
        || pattern_matches(wanted->pattern,
                           schema    ? schema
                               : dot ? ""
                                     : "public",
                           name, true);
}

/* Notes in `used` which of the patterns have chosen something. */
static bool is_chosen(const TargetOptions *options, const Loads *wanted, const LoadObject *object, GHashTable *used)
{
    bool chosen = wanted->objects->len == 0;
    if (!has_every_label(options, object))
        return false;
    for (size_t i = 0; i < wanted->objects->len; i++) {
        if (chooses(wanted->objects->pdata[i], object)) {
            g_hash_table_add(used, wanted->objects->pdata[i]);
            chosen = true;
        }
    }
    return chosen;
}

static bool refuse_choice(const char *where, const LoadObject *wanted, GError **error)
{
    error_set(error, ERROR_REFUSED, "%s has no load object that fits%s%s", where, wanted ? " --object " : "",
              wanted ? wanted->table : "");
    return error_set_hint(error, "An object must fit every filter that is given.");
}

/* The definition of `like`, for the tables that `wanted` names. */
static json_t *narrow(const LoadObject *like, const LoadObject *wanted)
{
    json_t *json = json_copy(like->json);
    json_object_set_new(json, "table", json_string(wanted->table));
    json_object_del(json, "tables");
    if (!json_text(json, "like") && !g_str_equal(like->table, wanted->table))
        json_object_set_new(json, "like", json_string(like->table));
    return json;
}

/* A table that the file has only through a pattern is added by name, with that pattern's definition. */
static bool choose_from_file(const TargetOptions *options, const Loads *file, const Loads *wanted, Loads *added,
                             GError **error)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < file->objects->len; i++) {
        const LoadObject *object = file->objects->pdata[i];
        if (is_chosen(options, wanted, object, used) && !loads_add(added, object->json, error))
            return false;
    }
    for (size_t i = 0; i < wanted->objects->len; i++) {
        const LoadObject *object = wanted->objects->pdata[i], *like = preview_match(file, object->pattern);
        if (g_hash_table_contains(used, object))
            continue;
        if (!like || !has_every_label(options, like))
            return refuse_choice(options->load_config, object, error);
        g_autoptr(json_t) json = narrow(like, object);
        if (!loads_add(added, json, error))
            return false;
    }
    return added->objects->len > 0 || refuse_choice(options->load_config, NULL, error);
}

/* Naming a table that the plan has already, by itself or through a pattern, must not lose its transforms. */
static bool choose_without_file(const TargetOptions *options, const Loads *plan, const Loads *wanted, Loads *added,
                                GError **error)
{
    if (has_labels(options)) {
        error_set(error, ERROR_REFUSED, "--part, --dataflow, --layer and --type choose among the objects of a file");
        return error_set_hint(error, "Add --load-config FILE.");
    }
    for (size_t i = 0; i < wanted->objects->len; i++) {
        const LoadObject *object = wanted->objects->pdata[i], *like = loads_find(plan, object);
        like = like ? like : preview_match(plan, object->pattern);
        g_autoptr(json_t) json = like ? narrow(like, object) : json_incref(object->json);
        if (!loads_add(added, json, error))
            return false;
    }
    return true;
}

/* What has its definition from an object that is refreshed is refreshed with it. */
static bool add_narrowed(const Loads *plan, const Loads *file, Loads *added, GError **error)
{
    for (size_t i = 0; i < plan->objects->len; i++) {
        const LoadObject *object = plan->objects->pdata[i];
        const LoadObject *like = json_text(object->json, "like") ? preview_match(file, object->pattern) : NULL;
        if (!like || !loads_find(added, like) || loads_find(added, object))
            continue;
        g_autoptr(json_t) json = narrow(like, object);
        if (!loads_add(added, json, error))
            return false;
    }
    return true;
}

static Loads *choose_added(const TargetOptions *options, const Loads *plan, GError **error)
{
    bool everything = !options->load_config && !options->objects[0];
    g_autoptr(Loads) wanted =
        read_wanted(everything ? (char *[]){(char *)LOADS_EVERYTHING, NULL} : options->objects, error);
    g_autoptr(Loads) added = loads_new(g_strdup(plan->name));
    if (!wanted)
        return NULL;
    if (!options->load_config)
        return choose_without_file(options, plan, wanted, added, error) ? g_steal_pointer(&added) : NULL;
    g_autoptr(Loads) file = load_file_read(options->load_config, error);
    g_autoptr(Preview) preview = file ? preview_make(NULL, file, error) : NULL;
    if (!preview)
        return NULL;
    order_warn_of_idle(preview->run, file);
    loads_note_configuration(added, file);
    return choose_from_file(options, file, wanted, added, error) && add_narrowed(plan, file, added, error)
        ? g_steal_pointer(&added)
        : NULL;
}

/* A refreshed object keeps its place, its history and its error behaviour. */
static void inherit(LoadObject *object, const LoadObject *former)
{
    static const char *const KEYS[] = {"tables", "on_error"};
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        if (json_object_get(former->json, KEYS[i]))
            json_object_set(object->json, KEYS[i], json_object_get(former->json, KEYS[i]));
    }
}

Loads *plan_edit_add(const TargetOptions *options, const Loads *plan, GString *text, GError **error)
{
    g_autoptr(Loads) added = choose_added(options, plan, error), result = loads_new(g_strdup(plan->name));
    size_t refreshed = 0;
    loads_share_configurations(result, plan);
    if (added)
        loads_share_configurations(result, added);
    for (size_t i = 0; added && i < plan->objects->len; i++) {
        LoadObject *former = plan->objects->pdata[i], *object = loads_find(added, former);
        if (object)
            inherit(object, former);
        refreshed += object != NULL;
        if (!loads_add(result, (object ? object : former)->json, error))
            return NULL;
    }
    for (size_t i = 0; added && i < added->objects->len; i++) {
        LoadObject *object = added->objects->pdata[i];
        if (options->on_error)
            json_object_set_new(object->json, "on_error", json_string(options->on_error));
        if (!loads_find(plan, object) && !loads_add(result, object->json, error))
            return NULL;
    }
    g_autoptr(Preview) preview = added ? preview_make(NULL, result, error) : NULL;
    if (!preview)
        return NULL;
    g_string_append_printf(text, "Load objects added: %zu. Refreshed: %zu.", added->objects->len - refreshed,
                           refreshed);
    return g_steal_pointer(&result);
}

Loads *plan_edit_remove(const TargetOptions *options, const Loads *plan, GString *text, GError **error)
{
    g_autoptr(Loads) wanted = read_wanted(options->objects, error), result = loads_new(g_strdup(plan->name));
    g_autoptr(Loads) file = wanted && options->load_config ? load_file_read(options->load_config, error) : NULL;
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    if (!wanted || (options->load_config && !file))
        return NULL;
    loads_share_configurations(result, plan);
    for (size_t i = 0; i < plan->objects->len; i++) {
        const LoadObject *object = plan->objects->pdata[i];
        bool removed = (!file || loads_find(file, object)) && is_chosen(options, wanted, object, used);
        if (!removed && !loads_add(result, object->json, error))
            return NULL;
    }
    for (size_t i = 0; i < wanted->objects->len; i++) {
        const LoadObject *object = wanted->objects->pdata[i], *like = preview_match(plan, object->pattern);
        if (g_hash_table_contains(used, object))
            continue;
        refuse_choice(plan->name, object, error);
        if (like && !load_is_named(like))
            error_set_hint(error, "The plan has that table only through %s. Leave it out with copy --exclude.",
                           like->table);
        return NULL;
    }
    if (result->objects->len == plan->objects->len) {
        refuse_choice(plan->name, NULL, error);
        return NULL;
    }
    g_string_append_printf(text, "Load objects removed: %u.", plan->objects->len - result->objects->len);
    return g_steal_pointer(&result);
}
