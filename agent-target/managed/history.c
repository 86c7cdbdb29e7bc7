#include "agent-target/managed/history.h"

#include "common/base/log.h"

enum {
    NAMED_TABLES = 10
};

char *history_name(const char *schema, const char *name)
{
    g_autofree char *text = pattern_for(schema, name);
    return g_utf8_make_valid(text, -1);
}

bool history_has_state(const json_t *entry, const char *state)
{
    return g_strcmp0(json_text(entry, "state"), state) == 0;
}

static json_t *entry_new(const WireName *name, const WireName *place, const char *state)
{
    g_autofree char *table = history_name(name->schema, name->name), *into = history_name(place->schema, place->name);
    return json_pack("{s:s, s:s, s:s}", "table", table, "into", into, "state", state);
}

void history_hold_back(LoadObject *object, const WireTable *table)
{
    g_autoptr(WireName) place = load_place(object, table->name);
    if (!load_list(object, "tables"))
        json_object_set_new(object->json, "tables", json_array());
    json_array_append_new(load_list(object, "tables"), entry_new(table->name, place, HISTORY_HELD));
}

static const char *state_of(const Table *table)
{
    if (table_is_skipped(table))
        return "skipped";
    return table->state == TABLE_COMPLETED ? "completed" : table->state == TABLE_FAILED ? "failed" : "in process";
}

static void note_state(json_t *entry, const Table *table)
{
    json_object_set_new(entry, "state", json_string(state_of(table)));
    json_object_set_new(entry, "rows", json_integer((json_int_t)table_rows_loaded(table)));
    json_object_set_new(entry, "errors", json_integer((json_int_t)table->errors));
}

/* Under a lease, a table's entry is made anew for the object that it has now. */
static void update_entries(const Run *run, const LoadObject *object, GHashTable *by_name)
{
    json_t *kept = json_array();
    FOR_JSON(entry, load_list(object, "tables")) {
        void *table = NULL;
        bool known =
            json_text(entry, "table") && g_hash_table_lookup_extended(by_name, json_text(entry, "table"), NULL, &table);
        if (table)
            note_state(entry, table);
        if (!run->order || !known || history_has_state(entry, HISTORY_HELD))
            json_array_append(kept, entry);
    }
    json_object_set_new(object->json, "tables", kept);
}

void history_note_tables(const Run *run)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < run->left_out->len; i++) {
        const WireName *name = ((const WireTable *)run->left_out->pdata[i])->name;
        g_hash_table_insert(by_name, history_name(name->schema, name->name), NULL);
    }
    for (size_t i = 0; i < run->tables->len; i++) {
        Table *table = run->tables->pdata[i];
        g_hash_table_insert(by_name, history_name(table->schema, table->name), table);
    }
    for (size_t i = 0; i < run->loads->objects->len; i++)
        update_entries(run, run->loads->objects->pdata[i], by_name);
    for (size_t i = 0; run->order && i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        json_t *entry = table->load ? entry_new(table->source->name, table->place, "") : NULL;
        if (entry) {
            note_state(entry, table);
            json_array_append_new(load_list(table->load, "tables"), entry);
        }
    }
    run->loads->has_run = true;
}

static size_t list_state(const Loads *loads, const char *state, GString *text)
{
    size_t count = 0;
    for (size_t i = 0; i < loads->objects->len; i++) {
        FOR_JSON(entry, load_list(loads->objects->pdata[i], "tables")) {
            if (!history_has_state(entry, state) || count++ >= NAMED_TABLES)
                continue;
            g_autofree char *table = log_printable(json_text(entry, "table"));
            g_autofree char *into = log_printable(json_text(entry, "into"));
            g_string_append_printf(
                text,
                g_str_equal(state, HISTORY_HELD)
                    ? "Held back: %s is new, and %s holds rows at the target.\n"
                    : "Left over: %s has gone from the source, and the partition %s still holds its rows.\n",
                table, into);
        }
    }
    if (count > NAMED_TABLES)
        g_string_append_printf(text, "So are %zu more tables.\n", count - NAMED_TABLES);
    return count;
}

void history_list_unsettled(const Loads *loads, GString *text)
{
    if (loads && list_state(loads, HISTORY_HELD, text) > 0)
        g_string_append_printf(text, "To replace those rows, %s, and use --truncate or --adopt.\n",
                               loads->plan ? "add the table by name with \"plan add --object\""
                                           : "name the table in a load configuration");
    if (loads && list_state(loads, HISTORY_LEFT_OVER, text) > 0)
        g_string_append(text, "Drop, empty or detach it, so that its root is equal to the source's.\n");
}
