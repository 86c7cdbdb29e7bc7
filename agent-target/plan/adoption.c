#include "agent-target/plan/adoption.h"

#include "agent-target/sql.h"
#include "common/base/log.h"
#include "common/pg/bulk.h"
#include "common/pg/columns.h"

enum {
    NAMED_OBJECTS = 10
};

/* One that is made from its columns needs nothing of the source's schema but its users' types. */
static bool needs_steps(const Table *table)
{
    bool has_local_type = false;
    for (size_t i = 0; i < table->columns->len; i++)
        has_local_type |= ((const WireColumn *)table->columns->pdata[i])->type_oid >= TYPE_FIRST_LOCAL;
    return !table->existed && (!table->shaped || has_local_type);
}

static bool has_every_table(const Run *run)
{
    size_t existing = 0;
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        if (table->kind == TABLE_KIND(ORDINARY) && needs_steps(table))
            return false;
        existing += table->kind == TABLE_KIND(ORDINARY);
    }
    return existing > 0;
}

static bool target_has(GHashTable *objects, const WireStep *step)
{
    g_autofree char *object = g_strconcat(step->object_type, " ", step->object_identity, NULL);
    return g_hash_table_contains(objects, object);
}

typedef struct {
    GHashTable *objects; /* That the target has. */
    GHashTable *done;    /* The statements that earlier runs have run. */
    bool living;         /* The target has every table, and Longhaul made none of them. */
} Target;

static StepState first_state(const Run *run, const WireStep *step, const Target *target)
{
    const Step *whole = step->part_of ? run->steps->pdata[step->part_of - 1] : NULL;
    bool is_skipped_part = whole && whole->state == STEP_SKIPPED;
    if (step->kind == STEP_KIND(REFRESH))
        return is_skipped_part && !target_has(target->objects, whole->wire) ? STEP_SKIPPED : STEP_PENDING;
    /* What is no object of its own, such as a comment, is there if its object is. */
    bool present = *step->object_type ? target_has(target->objects, step) : !whole || whole->state == STEP_DONE;
    if (present && g_hash_table_contains(target->done, step->sql))
        return STEP_DONE;
    const Table *table = step->table && !whole ? run_find_table(run, step->table->schema, step->table->name) : NULL;
    /* An index of a new table, whose name is taken, is not the same index. It is left to fail. */
    bool exists = present && *step->object_type
        && !(whole && whole->state == STEP_PENDING && g_str_equal(step->object_type, "index"));
    return target->living || (table && table->existed) || is_skipped_part || exists ? STEP_SKIPPED : STEP_PENDING;
}

static void mark_lineage(GHashTable *names, const WireTable *table, bool displaced)
{
    for (size_t i = 0; i <= table->n_ancestors; i++) {
        const WireName *name = loads_lineage_at(table, i);
        g_autofree char *quoted = sql_qualified(name->schema, name->name);
        if (displaced)
            g_hash_table_add(names, g_steal_pointer(&quoted));
        else
            g_hash_table_remove(names, quoted);
    }
}

/* The source's tables whose definitions do not come: those shaped or left out, and ancestors that only such have. */
static GHashTable *find_displaced_tables(const Run *run)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < run->left_out->len; i++)
        mark_lineage(names, run->left_out->pdata[i], true);
    for (int shaped = 1; run->loads && shaped >= 0; shaped--) {
        for (size_t i = 0; i < run->tables->len; i++) {
            const Table *table = run->tables->pdata[i];
            if (table->shaped == shaped)
                mark_lineage(names, table->source, shaped);
        }
    }
    return names;
}

static void skip_displaced(const Run *run)
{
    g_autoptr(GHashTable) tables = find_displaced_tables(run);
    g_autofree bool *displaced = g_new0(bool, run->steps->len + 1);
    size_t others = 0;
    for (size_t i = 0; g_hash_table_size(tables) > 0 && i < run->steps->len; i++) {
        Step *step = run->steps->pdata[i];
        const WireStep *wire = step->wire;
        g_autofree char *table = wire->table ? sql_qualified(wire->table->schema, wire->table->name) : g_strdup("");
        bool own = g_hash_table_contains(tables, table) || (wire->part_of && displaced[wire->part_of - 1]);
        displaced[i] = own;
        for (size_t j = 0; j < wire->n_needs; j++)
            displaced[i] |= displaced[wire->needs[j]];
        bool refreshes_own = wire->kind == STEP_KIND(REFRESH) && wire->part_of
            && !((const Step *)run->steps->pdata[wire->part_of - 1])->displaced;
        if (!displaced[i] || step->state != STEP_PENDING || refreshes_own)
            continue;
        step->state = STEP_SKIPPED;
        step->displaced = true;
        if (!own && *wire->object_type && others++ < NAMED_OBJECTS)
            log_warning("%s is left out, since it needs a table that is renamed, transformed or not loaded",
                        wire->title);
    }
    if (others > NAMED_OBJECTS)
        log_warning("so are %zu more objects", others - NAMED_OBJECTS);
}

static GHashTable *set_of(const PGresult *rows, const char *column)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_ROWS(row, rows)
        g_hash_table_add(set, (char *)row_text(row, column));
    return set;
}

bool adoption_add_steps(Session *session, Run *run, bool has_ledger, WireSchemaResponse *schema, GError **error)
{
    g_autoptr(PGresult) object_rows = session_query(session, SQL_OBJECTS, NO_PARAMS, error);
    g_autoptr(PGresult) done_rows = object_rows && has_ledger
        ? session_query(session, "SELECT Statement FROM longhaul.SchemaStep WHERE State = 'DONE'", NO_PARAMS, error)
        : NULL;
    if (!object_rows || (has_ledger && !done_rows))
        return false;
    g_autoptr(GHashTable) objects = set_of(object_rows, "object"), done = set_of(done_rows, "Statement");
    Target target = {objects, done, has_every_table(run)};
    for (size_t i = 0; i < schema->n_steps; i++)
        target.living &=
            !g_str_equal(schema->steps[i]->object_type, "table") || !g_hash_table_contains(done, schema->steps[i]->sql);
    g_ptr_array_set_size(run->steps, 0);
    for (size_t i = 0; i < run->tables->len; i++)
        g_ptr_array_set_size(((Table *)run->tables->pdata[i])->index_steps, 0);
    run->steps_revised = true;
    for (size_t i = 0; i < schema->n_steps; i++)
        run_add_step(run, schema->steps[i], first_state(run, schema->steps[i], &target));
    schema->n_steps = 0;
    skip_displaced(run);
    return true;
}

static void mark_needs(const WireStep *step, bool *needed)
{
    for (size_t i = 0; i < step->n_requirements; i++)
        needed[step->requirements[i]] = true;
}

static bool refuse_unmet(const PGresult *unmet, GError **error)
{
    g_autoptr(GString) others = g_string_new(NULL), remedies = g_string_new(NULL);
    bool about_owners = false;
    FOR_ROWS(row, unmet) {
        if (row.index > 0)
            g_string_append_printf(others, "\n%s", row_text(row, "problem"));
        g_string_append_printf(remedies, "\n%s", row_text(row, "remedy"));
        about_owners |= row_flag(row, "about_owners");
    }
    error_set(error, ERROR_REFUSED, "at the target, %s", row_text(first_row(unmet), "problem"));
    if (others->len > 0)
        error_set_detail(error, "Besides that:%s", others->str);
    return error_set_hint(error, "%s this at the target as a superuser:%s",
                          about_owners ? "Leave owners and grants behind with --no-owner, or run" : "Run",
                          remedies->str);
}

bool adoption_check_requirements(Session *session, const Run *run, const WireSchemaResponse *schema, GError **error)
{
    g_autofree bool *needed = g_new0(bool, schema->n_requirements);
    for (size_t i = 0; i < schema->n_steps; i++)
        mark_needs(schema->steps[i], needed);
    for (size_t i = 0; i < run->steps->len; i++) {
        const Step *step = run->steps->pdata[i];
        if (step->state == STEP_PENDING)
            mark_needs(step->wire, needed);
    }
    g_autoptr(Bulk) wanted = bulk_new(2);
    for (size_t i = 0; i < schema->n_requirements; i++) {
        const WireRequirement *requirement = schema->requirements[i];
        if (needed[i] || requirement->for_large_objects)
            bulk_add(wanted, PARAMS(NUMBER(requirement->kind), requirement->name));
    }
    g_autoptr(PGresult) unmet = session_query(session, SQL_REQUIREMENTS, bulk_parameters(wanted), error);
    return unmet && (PQntuples(unmet) == 0 || refuse_unmet(unmet, error));
}

/* An extension's tables are in no step. */
static char *find_changed_table(const Run *run, const WireCatalog *catalog)
{
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireName *name = catalog->tables[i]->name;
        Table *table = run_find_table(run, name->schema, name->name);
        if (!table && catalog->tables[i]->kind != TABLE_KIND(LARGE_OBJECTS))
            return g_strdup_printf("table %s.%s is new", name->schema, name->name);
        g_hash_table_add(present, table);
    }
    for (size_t i = 0; i < run->tables->len; i++) {
        if (!g_hash_table_contains(present, run->tables->pdata[i]))
            return g_strdup_printf("table %s is gone", ((const Table *)run->tables->pdata[i])->label);
    }
    return NULL;
}

static char *find_changed_step(const Run *run, const WireSchemaResponse *schema)
{
    g_autoptr(GHashTable) before = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) titles = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) now = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < run->steps->len; i++) {
        const WireStep *step = ((const Step *)run->steps->pdata[i])->wire;
        g_hash_table_add(before, step->sql);
        g_hash_table_add(titles, step->title);
    }
    for (size_t i = 0; i < schema->n_steps; i++) {
        const WireStep *step = schema->steps[i];
        g_hash_table_add(now, step->sql);
        if (!g_hash_table_contains(before, step->sql))
            return g_strdup_printf("%s %s", step->title,
                                   g_hash_table_contains(titles, step->title) ? "differs" : "is new");
    }
    for (size_t i = 0; i < run->steps->len; i++) {
        const WireStep *step = ((const Step *)run->steps->pdata[i])->wire;
        if (!g_hash_table_contains(now, step->sql))
            return g_strdup_printf("%s is gone", step->title);
    }
    return NULL;
}

char *adoption_find_change(const Run *run, const WireCatalog *catalog, const WireSchemaResponse *schema)
{
    char *change = find_changed_table(run, catalog);
    return change ? change : find_changed_step(run, schema);
}
