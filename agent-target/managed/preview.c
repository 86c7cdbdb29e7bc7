#include "agent-target/managed/preview.h"

#include "agent-target/managed/order.h"

void preview_free(Preview *preview)
{
    run_free(preview->run);
    g_ptr_array_unref(preview->sources);
    g_hash_table_unref(preview->entries);
    g_free(preview);
}

/* Only the source knows its search path, so a bare name is taken to be in the usual schema. */
static WireTable *imagine(const char *schema, const char *name)
{
    WireTable *table = wire_table_new();
    table->name = wire_name(schema ? schema : "public", name);
    table->name->visible = g_str_equal(table->name->schema, "public");
    return table;
}

LoadObject *preview_match(const Loads *loads, const Pattern *pattern)
{
    g_autoptr(WireTable) table =
        pattern_table(pattern) ? imagine(pattern_schema(pattern), pattern_table(pattern)) : NULL;
    return table ? loads_match(loads, table) : NULL;
}

static Table *add_table(Preview *preview, const LoadObject *object, const char *schema, const char *name)
{
    WireTable *source = imagine(schema, name);
    g_ptr_array_add(preview->sources, source);
    if (run_find_table(preview->run, source->name->schema, name))
        return NULL;
    Table *table = run_add_table(preview->run, source->name->schema, name, TABLE_KIND(ORDINARY));
    table->source = source;
    table->load = object;
    table->place = load_place(object, source->name);
    table->destination = sql_qualified(table->place->schema, table->place->name);
    table->existed = true;
    return table;
}

/* A partition goes by its ancestors' names too, of which the object's own is the one that is known. */
static void add_known(Preview *preview, const Loads *loads, const LoadObject *object, json_t *entry)
{
    g_autoptr(Pattern) name = json_text(entry, "table") ? pattern_new(json_text(entry, "table"), NULL) : NULL;
    g_autoptr(Pattern) into = json_text(entry, "into") ? pattern_new(json_text(entry, "into"), NULL) : NULL;
    const LoadObject *named = name ? preview_match(loads, name) : NULL;
    if (!name || !into || !pattern_table(name) || (named && named != object && load_is_named(named)))
        return;
    Table *table = add_table(preview, object, pattern_schema(name), pattern_table(name));
    if (!table)
        return;
    g_hash_table_insert(preview->entries, table, entry);
    if (load_is_named(object) && !g_str_equal(pattern_table(object->pattern), table->name)) {
        g_autoptr(WireTable) ancestor = imagine(pattern_schema(object->pattern), pattern_table(object->pattern));
        WIRE_ADD((WireTable *)table->source, ancestors, g_steal_pointer(&ancestor->name));
    }
    /* Its rows went through a root. */
    if (!object->into && pattern_schema(into) && pattern_table(into)
        && g_str_equal(pattern_schema(into), table->schema)) {
        g_free(table->destination);
        wire_free(table->place);
        table->place = wire_name(pattern_schema(into), pattern_table(into));
        table->destination = sql_qualified(pattern_schema(into), pattern_table(into));
    }
}

static void add_object(Preview *preview, const Loads *loads, const LoadObject *object)
{
    guint before = preview->run->tables->len;
    FOR_JSON(entry, load_list(object, "tables"))
        add_known(preview, loads, object, entry);
    if (preview->run->tables->len > before)
        return;
    const char *dot = strrchr(object->table, '.'), *schema = pattern_schema(object->pattern);
    g_autofree char *typed_schema = dot ? g_strndup(object->table, (size_t)(dot - object->table)) : NULL;
    if (load_is_named(object))
        add_table(preview, object, schema, pattern_table(object->pattern));
    else
        add_table(preview, object, schema ? schema : typed_schema, dot ? dot + 1 : object->table);
}

static bool is_always_awaited(const void *data, const Table *table)
{
    (void)data;
    (void)table;
    return true;
}

Preview *preview_make(Session *session, const Loads *loads, GError **error)
{
    g_autoptr(Preview) preview = g_new(Preview, 1);
    *preview = (Preview){run_new(), g_ptr_array_new_with_free_func(wire_free), g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < loads->objects->len; i++)
        add_object(preview, loads, loads->objects->pdata[i]);
    for (size_t i = 0; i < loads->objects->len; i++) {
        const GPtrArray *after = ((const LoadObject *)loads->objects->pdata[i])->after;
        for (size_t j = 0; j < after->len; j++) {
            const LoadObject *object = preview_match(loads, after->pdata[j]);
            if (object && !load_is_named(object) && !load_list(object, "tables"))
                add_table(preview, object, pattern_schema(after->pdata[j]), pattern_table(after->pdata[j]));
        }
    }
    if (!order_make(session, preview->run, is_always_awaited, NULL, error))
        return NULL;
    g_ptr_array_sort(preview->run->tables, table_compare_order);
    return g_steal_pointer(&preview);
}
