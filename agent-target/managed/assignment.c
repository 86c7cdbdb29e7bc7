#include "agent-target/managed/assignment.h"

#include "agent-target/plan/access.h"
#include "common/base/log.h"
#include "common/base/problems.h"

enum {
    NAMED_TABLES = 10
};

#define HELD "held back"

typedef struct {
    Job *job;
    GHashTable *known;  /* The source's tables that earlier runs loaded, */
    GHashTable *places; /* and where to. Both are as name_text gives them. */
    GHashTable *trees;  /* The partition trees that have such a table. */
    GHashTable *busy;   /* The objects that match something. */
} Assignment;

static char *name_text(const char *schema, const char *name)
{
    g_autofree char *text = pattern_for(schema, name);
    return g_utf8_make_valid(text, -1);
}

static GHashTable *names_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool has_name(GHashTable *names, const WireName *name)
{
    g_autofree char *text = name_text(name->schema, name->name);
    return g_hash_table_contains(names, text);
}

static bool is_held(const json_t *entry)
{
    return g_strcmp0(json_text(entry, "state"), HELD) == 0;
}

static void recall(const Assignment *assignment)
{
    const Run *run = assignment->job->run;
    const WireCatalog *catalog = assignment->job->source->catalog;
    for (size_t i = 0; i < run->loads->objects->len; i++) {
        FOR_JSON(entry, load_list(run->loads->objects->pdata[i], "tables"))
        {
            if (!is_held(entry) && json_text(entry, "table") && json_text(entry, "into")) {
                g_hash_table_add(assignment->known, g_strdup(json_text(entry, "table")));
                g_hash_table_add(assignment->places, g_strdup(json_text(entry, "into")));
            }
        }
    }
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        g_hash_table_add(assignment->known, name_text(table->schema, table->name));
    }
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *table = catalog->tables[i];
        if (table->root && has_name(assignment->known, table->name))
            g_hash_table_add(assignment->trees, name_text(table->root->schema, table->root->name));
    }
}

typedef struct {
    const char *relation;
    bool has_rows;
} Glance;

static bool glance(Session *session, void *data, GError **error)
{
    Glance *taken = data;
    g_autofree char *sql = g_strdup_printf("SELECT FROM %s LIMIT 1", taken->relation);
    g_autoptr(PGresult) rows = session_query(session, sql, NO_PARAMS, error);
    taken->has_rows = PQntuples(rows) > 0;
    return rows != NULL;
}

/* One that cannot be read may hold rows too. */
static bool may_hold_rows(const Assignment *assignment, const WireName *place)
{
    g_autofree char *relation = sql_qualified(place->schema, place->name);
    g_autoptr(GError) failure = NULL;
    Glance taken = {relation};
    if (has_name(assignment->places, place))
        return false;
    if (access_read(assignment->job->session, assignment->job->run, relation, glance, &taken, &failure))
        return taken.has_rows;
    return !error_has_sqlstate(failure, "42P01") && !error_has_sqlstate(failure, "3F000");
}

static bool must_be_held(const Assignment *assignment, const LoadObject *object, const WireTable *table)
{
    g_autoptr(WireName) place = load_place(object, table->name);
    g_autoptr(WireName) root = table->root ? load_place(object, table->root) : NULL;
    return !load_is_named(object)
        && (may_hold_rows(assignment, place)
            || (root && !has_name(assignment->trees, table->root) && may_hold_rows(assignment, root)));
}

static json_t *entry_new(const WireName *name, const WireName *place, const char *state)
{
    g_autofree char *table = name_text(name->schema, name->name), *into = name_text(place->schema, place->name);
    return json_pack("{s:s, s:s, s:s}", "table", table, "into", into, "state", state);
}

static void announce(const Loads *loads, GPtrArray *names, const char *news, const char *more_news)
{
    for (size_t i = 0; i < MIN(names->len, NAMED_TABLES); i++)
        log_info("%s: %s %s", loads->name, (const char *)names->pdata[i], news);
    if (names->len > NAMED_TABLES)
        log_info("%s: %u more tables %s", loads->name, names->len - NAMED_TABLES, more_news);
}

/* An object that has run before may outlive its table. */
static void check_idle(const Assignment *assignment, const LoadObject *object)
{
    const Job *job = assignment->job;
    const WireCatalog *catalog = job->source->catalog;
    bool matches = g_hash_table_contains(assignment->busy, object) || job->run->patterns->len > 0;
    for (size_t i = 0; !matches && i < catalog->n_tables; i++)
        matches = loads_pattern_covers(object->pattern, catalog->tables[i]);
    if (matches)
        return;
    if (!load_is_named(object) || load_list(object, "tables") || job->run->excludes->len > 0) {
        log_warning("%s: no table at the source matches %s", job->run->loads->name, object->table);
        return;
    }
    GError *problem = NULL;
    error_set(&problem, ERROR_REFUSED, "%s: no table at the source matches %s", job->run->loads->name, object->table);
    error_set_hint(&problem,
                   "Write SCHEMA.TABLE for a table outside the search path, and put double quotes around a name with "
                   "capitals: 'sales.\"Orders\"'.");
    g_ptr_array_add(job->problems, problem);
}

/* Leaves in each object's `tables` those that the source still has and that were not held back. */
static void sweep(const Assignment *assignment, GHashTable *present)
{
    const Loads *loads = assignment->job->run->loads;
    g_autoptr(GPtrArray) gone = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < loads->objects->len; i++) {
        json_t *tables = load_list(loads->objects->pdata[i], "tables");
        for (size_t j = json_array_size(tables); j-- > 0;) {
            const json_t *entry = json_array_get(tables, j);
            const char *name = json_text(entry, "table");
            bool has_gone = name && !g_hash_table_contains(present, name);
            if (has_gone)
                g_ptr_array_add(gone, g_strdup(name));
            if (has_gone || is_held(entry))
                json_array_remove(tables, j);
        }
    }
    announce(loads, gone, "has gone from the source, and stays as it is at the target", "have gone");
}

static void hold_back(LoadObject *object, const WireTable *table)
{
    g_autoptr(WireName) place = load_place(object, table->name);
    if (!load_list(object, "tables"))
        json_object_set_new(object->json, "tables", json_array());
    json_array_append_new(load_list(object, "tables"), entry_new(table->name, place, HELD));
}

static bool assign(const Assignment *assignment, GError **error)
{
    const Run *run = assignment->job->run;
    WireCatalog *catalog = assignment->job->source->catalog;
    g_autoptr(GPtrArray) appeared = g_ptr_array_new_with_free_func(g_free);
    size_t kept = 0, strays = 0;
    for (size_t i = 0; i < catalog->n_tables; i++) {
        WireTable *table = catalog->tables[i];
        LoadObject *object = table->kind == TABLE_KIND(LARGE_OBJECTS) ? NULL : loads_match(run->loads, table);
        bool is_new = object && run->loads->has_run && !run->read_only && !has_name(assignment->known, table->name);
        strays += !object && table->kind == TABLE_KIND(ORDINARY) && run->patterns->len == 0;
        g_hash_table_add(assignment->busy, object);
        if (is_new)
            g_ptr_array_add(appeared, name_text(table->name->schema, table->name->name));
        if (is_new && must_be_held(assignment, object, table)) {
            hold_back(object, table);
            wire_free(table);
        } else {
            catalog->tables[kept++] = table;
        }
    }
    catalog->n_tables = kept;
    announce(run->loads, appeared, "is new since the last run", "are new");
    if (strays == 0)
        return true;
    error_set(error, ERROR_REFUSED, "the source does not say which load objects %zu of its tables belong to", strays);
    return error_set_hint(error, "Upgrade longhaul-source to the version of this program.");
}

bool assignment_make(Job *job, GError **error)
{
    const Loads *loads = job->run->loads;
    const WireCatalog *catalog = job->source->catalog;
    if (!loads)
        return true;
    g_autoptr(GHashTable) known = names_new(), places = names_new(), trees = names_new(), present = names_new();
    g_autoptr(GHashTable) busy = g_hash_table_new(NULL, NULL);
    Assignment assignment = {job, known, places, trees, busy};
    for (size_t i = 0; i < catalog->n_tables; i++)
        g_hash_table_add(present, name_text(catalog->tables[i]->name->schema, catalog->tables[i]->name->name));
    recall(&assignment);
    sweep(&assignment, present);
    if (!assign(&assignment, error))
        return false;
    for (size_t i = 0; i < loads->objects->len; i++)
        check_idle(&assignment, loads->objects->pdata[i]);
    return true;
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

/* Without a lease the tables do not know their objects, but the objects still know their tables. */
static void update_states(const Run *run)
{
    g_autoptr(GHashTable) by_name = names_new();
    for (size_t i = 0; i < run->tables->len; i++) {
        Table *table = run->tables->pdata[i];
        g_hash_table_insert(by_name, name_text(table->schema, table->name), table);
    }
    for (size_t i = 0; i < run->loads->objects->len; i++) {
        FOR_JSON(entry, load_list(run->loads->objects->pdata[i], "tables"))
        {
            const Table *table =
                json_text(entry, "table") ? g_hash_table_lookup(by_name, json_text(entry, "table")) : NULL;
            if (table)
                note_state(entry, table);
        }
    }
}

void assignment_note_tables(const Run *run)
{
    for (size_t i = 0; run->order && i < run->loads->objects->len; i++) {
        const LoadObject *object = run->loads->objects->pdata[i];
        json_t *held = json_array();
        FOR_JSON(entry, load_list(object, "tables"))
        {
            if (is_held(entry))
                json_array_append(held, entry);
        }
        json_object_set_new(object->json, "tables", held);
    }
    for (size_t i = 0; run->order && i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        if (table->load)
            json_array_append_new(load_list(table->load, "tables"), entry_new(table->source->name, table->place, ""));
    }
    run->loads->has_run = true;
    update_states(run);
}

size_t assignment_list_held(const Loads *loads, GString *text)
{
    size_t count = 0;
    for (size_t i = 0; loads && i < loads->objects->len; i++) {
        FOR_JSON(entry, load_list(loads->objects->pdata[i], "tables"))
        {
            if (!is_held(entry) || count++ >= NAMED_TABLES)
                continue;
            g_autofree char *table = log_printable(json_text(entry, "table"));
            g_autofree char *into = log_printable(json_text(entry, "into"));
            g_string_append_printf(text, "Held back: %s is new, and %s holds rows at the target.\n", table, into);
        }
    }
    if (count > NAMED_TABLES)
        g_string_append_printf(text, "So are %zu more tables.\n", count - NAMED_TABLES);
    if (count > 0)
        g_string_append_printf(text, "To replace those rows, %s, and use --truncate or --adopt.\n",
                               loads->plan ? "add the table by name with \"plan add --object\""
                                           : "name the table in a load configuration");
    return count;
}
