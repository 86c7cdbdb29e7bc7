#include "agent-target/managed/assignment.h"

#include "agent-target/managed/history.h"
#include "agent-target/plan/access.h"
#include "agent-target/plan/contents.h"
#include "agent-target/sql.h"
#include "common/base/log.h"
#include "common/base/problems.h"

enum {
    NAMED_TABLES = 10
};

typedef struct {
    Job *job;
    GHashTable *known;  /* The source's tables that earlier runs loaded, */
    GHashTable *places; /* and where to. Both are as history_name gives them. */
    GHashTable *trees;  /* The partition trees that have such a table. */
    GHashTable *busy;   /* The objects that match something. */
} Assignment;

static GHashTable *names_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool has_name(GHashTable *names, const WireName *name)
{
    g_autofree char *text = history_name(name->schema, name->name);
    return g_hash_table_contains(names, text);
}

static void recall(const Assignment *assignment)
{
    const Run *run = assignment->job->run;
    const WireCatalog *catalog = assignment->job->source->catalog;
    for (size_t i = 0; i < run->loads->objects->len; i++) {
        FOR_JSON(entry, load_list(run->loads->objects->pdata[i], "tables")) {
            if (!history_has_state(entry, HISTORY_HELD) && !history_has_state(entry, HISTORY_LEFT_OVER)
                && json_text(entry, "table") && json_text(entry, "into")) {
                g_hash_table_add(assignment->known, g_strdup(json_text(entry, "table")));
                g_hash_table_add(assignment->places, g_strdup(json_text(entry, "into")));
            }
        }
    }
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        g_hash_table_add(assignment->known, history_name(table->schema, table->name));
    }
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *table = catalog->tables[i];
        if (table->root && has_name(assignment->known, table->name))
            g_hash_table_add(assignment->trees, history_name(table->root->schema, table->root->name));
    }
}

typedef struct {
    const char *relation;
    bool has_rows;
} Glance;

static bool glance(Session *session, void *data, GError **error)
{
    Glance *taken = data;
    return contents_has_rows(session, taken->relation, &taken->has_rows, error);
}

/* One that cannot be read may hold rows too. */
static bool may_hold_rows(const Assignment *assignment, const char *relation)
{
    g_autoptr(GError) failure = NULL;
    Glance taken = {relation};
    if (access_read(assignment->job->session, assignment->job->run, relation, glance, &taken, &failure))
        return taken.has_rows;
    return !error_has_sqlstate(failure, "42P01") && !error_has_sqlstate(failure, "3F000");
}

static bool is_taken(const Assignment *assignment, const LoadObject *object, const WireName *name)
{
    g_autoptr(WireName) place = load_place(object, name);
    g_autofree char *relation = sql_qualified(place->schema, place->name);
    return !has_name(assignment->places, place) && may_hold_rows(assignment, relation);
}

static bool must_be_held(const Assignment *assignment, const LoadObject *object, const WireTable *table)
{
    return !load_is_named(object)
        && (is_taken(assignment, object, table->name)
            || (table->root && !has_name(assignment->trees, table->root) && is_taken(assignment, object, table->root)));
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

/* A partition that has gone from the source still gives its rows to a root that the run loads. */
static bool is_left_over(const Assignment *assignment, const json_t *entry, GHashTable *roots)
{
    g_autoptr(Pattern) into = json_text(entry, "into") ? pattern_new(json_text(entry, "into"), NULL) : NULL;
    if (g_hash_table_size(roots) == 0 || !into || !pattern_schema(into) || !pattern_table(into))
        return false;
    g_autofree char *place = sql_qualified(pattern_schema(into), pattern_table(into));
    g_autoptr(PGresult) root = session_query(assignment->job->session, SQL_ROOT_OF, PARAMS(place), NULL);
    g_autofree char *name = PQntuples(root) > 0
        ? history_name(row_text(first_row(root), "schema"), row_text(first_row(root), "name"))
        : NULL;
    return name && g_hash_table_contains(roots, name) && may_hold_rows(assignment, place);
}

static bool had_table(const Run *run, const char *name)
{
    g_autoptr(Pattern) pattern = pattern_new(name, NULL);
    return pattern && pattern_schema(pattern) && pattern_table(pattern)
        && run_find_table(run, pattern_schema(pattern), pattern_table(pattern));
}

/* Returns whether the entry stays. Under --table or --exclude, a table may be there without being in the catalog. */
static bool sweep_entry(const Assignment *assignment, json_t *entry, GHashTable *present, GHashTable *roots,
                        GPtrArray *gone)
{
    const Run *run = assignment->job->run;
    const char *name = json_text(entry, "table");
    bool was_left_over = history_has_state(entry, HISTORY_LEFT_OVER);
    if (!name || history_has_state(entry, HISTORY_HELD) || g_hash_table_contains(present, name))
        return name && !history_has_state(entry, HISTORY_HELD) && !was_left_over;
    if (!was_left_over && run->patterns->len + run->excludes->len > 0 && !had_table(run, name))
        return true;
    if (!was_left_over)
        g_ptr_array_add(gone, g_strdup(name));
    json_object_set_new(entry, "state", json_string(HISTORY_LEFT_OVER));
    return is_left_over(assignment, entry, roots);
}

static void sweep(const Assignment *assignment)
{
    const Run *run = assignment->job->run;
    const WireCatalog *catalog = assignment->job->source->catalog;
    g_autoptr(GHashTable) present = names_new(), roots = names_new();
    g_autoptr(GPtrArray) gone = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *table = catalog->tables[i];
        g_autoptr(WireName) root =
            table->whole_tree && table->root ? load_place(run_find_load(run, table), table->root) : NULL;
        g_hash_table_add(present, history_name(table->name->schema, table->name->name));
        if (root)
            g_hash_table_add(roots, history_name(root->schema, root->name));
    }
    for (size_t i = 0; i < run->loads->objects->len; i++) {
        json_t *tables = load_list(run->loads->objects->pdata[i], "tables");
        for (size_t j = json_array_size(tables); j-- > 0;) {
            if (!sweep_entry(assignment, json_array_get(tables, j), present, roots, gone))
                json_array_remove(tables, j);
        }
    }
    announce(run->loads, gone, "has gone from the source", "have gone");
}

static bool any_covers(const Loads *loads, const WireTable *table)
{
    for (size_t i = 0; i < loads->objects->len; i++) {
        if (loads_pattern_covers(((const LoadObject *)loads->objects->pdata[i])->pattern, table))
            return true;
    }
    return false;
}

/* Takes over `table`. The rest of its partition tree is then no longer whole. */
static void leave_out(Run *run, WireTable *table, GHashTable *broken_trees)
{
    if (table->root)
        g_hash_table_add(broken_trees, history_name(table->root->schema, table->root->name));
    g_ptr_array_add(run->left_out, table);
}

static void assign(const Assignment *assignment, GHashTable *broken_trees)
{
    Run *run = assignment->job->run;
    WireCatalog *catalog = assignment->job->source->catalog;
    g_autoptr(GPtrArray) appeared = g_ptr_array_new_with_free_func(g_free);
    size_t kept = 0;
    for (size_t i = 0; i < catalog->n_tables; i++) {
        WireTable *table = catalog->tables[i];
        LoadObject *object = (LoadObject *)run_find_load(run, table);
        bool is_new = object && run->loads->has_run && !run->read_only && !has_name(assignment->known, table->name);
        bool held = is_new && must_be_held(assignment, object, table);
        g_hash_table_add(assignment->busy, object);
        if (is_new)
            g_ptr_array_add(appeared, history_name(table->name->schema, table->name->name));
        if (held)
            history_hold_back(object, table);
        if (held || (!object && run->loads->plan && table->kind != TABLE_KIND(LARGE_OBJECTS)))
            leave_out(run, table, broken_trees);
        else
            catalog->tables[kept++] = table;
    }
    catalog->n_tables = kept;
    announce(run->loads, appeared, "is new since the last run", "are new");
}

/* A source that does not name its tables' ancestors sends partitions that no pattern seems to match. */
static bool check_lineage(const Run *run, const WireCatalog *catalog, GError **error)
{
    for (size_t i = 0; run->patterns->len == 0 && i < catalog->n_tables; i++) {
        const WireTable *table = catalog->tables[i];
        if (table->kind != TABLE_KIND(ORDINARY) || run_find_load(run, table) || any_covers(run->loads, table))
            continue;
        error_set(error, ERROR_REFUSED, "the source does not say which load object %s.%s belongs to",
                  table->name->schema, table->name->name);
        return error_set_hint(error, "Upgrade longhaul-source to the version of this program.");
    }
    return true;
}

bool assignment_make(Job *job, GError **error)
{
    const Loads *loads = job->run->loads;
    const WireCatalog *catalog = job->source->catalog;
    if (!loads)
        return true;
    if (!check_lineage(job->run, catalog, error))
        return false;
    g_autoptr(GHashTable) known = names_new(), places = names_new(), trees = names_new(), broken_trees = names_new();
    g_autoptr(GHashTable) busy = g_hash_table_new(NULL, NULL);
    Assignment assignment = {job, known, places, trees, busy};
    recall(&assignment);
    sweep(&assignment);
    assign(&assignment, broken_trees);
    for (size_t i = 0; i < catalog->n_tables; i++)
        catalog->tables[i]->whole_tree &=
            !catalog->tables[i]->root || !has_name(broken_trees, catalog->tables[i]->root);
    for (size_t i = 0; i < loads->objects->len; i++)
        check_idle(&assignment, loads->objects->pdata[i]);
    return true;
}
