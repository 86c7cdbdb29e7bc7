#include "agent-target/schema/dropping.h"

#include "agent-target/schema/suspension.h"
#include "agent-target/sql.h"
#include "common/base/log.h"

/* NULL for a step that created nothing, or something that goes with its table and holds on to nothing else. */
static char *drop_statement(const WireStep *step)
{
    static const char *const HOLDING_PARTS[] = {"trigger", "policy", "rule", NULL};
    if (step->kind == STEP_KIND(FOREIGN_KEY) && step->table) {
        g_autofree char *table = sql_qualified(step->table->schema, step->table->name);
        g_autofree char *name = sql_name(step->constraint_name);
        return g_strdup_printf("ALTER TABLE IF EXISTS %s DROP CONSTRAINT IF EXISTS %s", table, name);
    }
    bool creates = g_str_has_prefix(step->sql, "CREATE") || g_str_has_prefix(step->sql, "SET LOCAL");
    if (!creates || !*step->object_type || (step->part_of && !g_strv_contains(HOLDING_PARTS, step->object_type)))
        return NULL;
    g_autofree char *type = g_strdelimit(g_strdup(step->object_type), "-", ' ');
    g_autoptr(GString) identity = g_string_new(step->object_identity);
    if (g_str_equal(type, "user mapping")) {
        g_string_replace(identity, " on server ", " SERVER ", 1);
        g_string_prepend(identity, "FOR ");
    }
    return g_strdup_printf("DROP %s IF EXISTS %s", type, identity->str);
}

/* The name is then no longer Longhaul's, whoever takes it. */
static bool drop_step(Session *session, const Run *run, const Step *step, const char *sql, GError **error)
{
    return session_runf(session, error,
                        "%s; UPDATE longhaul.SchemaStep SET State = 'SKIPPED' WHERE RunID = %d AND StepNo = %d", sql,
                        run->id, step->number);
}

/* Goes backwards through `steps` once, and keeps in it those that something still depends on. */
static bool drop_each(Session *session, const Run *run, GPtrArray *steps, GError **obstacle, GError **error)
{
    for (guint i = steps->len; i-- > 0;) {
        const Step *step = steps->pdata[i];
        g_autofree char *sql = drop_statement(step->wire);
        g_autoptr(GError) failure = NULL;
        /* A key that a partition has from its parent cannot be dropped alone, and goes with the parent's. */
        if (!sql || drop_step(session, run, step, sql, &failure) || error_has_sqlstate(failure, "42P16")
            || error_has_sqlstate(failure, "42601")) {
            g_ptr_array_remove_index(steps, i);
        } else if (!error_has_sqlstate(failure, "2BP01")) {
            error_wrap(&failure, "could not drop %s", step->wire->title);
            return error_pass(error, &failure);
        } else if (step->wire->table && !step->wire->part_of) {
            error_keep_cause(obstacle, g_steal_pointer(&failure));
        }
    }
    return true;
}

static bool drop_all(Session *session, const Run *run, GError **error)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (size_t i = 0; i < run->steps->len; i++) {
        if (((const Step *)run->steps->pdata[i])->state == STEP_DONE)
            g_ptr_array_add(steps, run->steps->pdata[i]);
    }
    g_autoptr(GError) obstacle = NULL;
    for (guint before = G_MAXUINT; steps->len < before;) {
        before = steps->len;
        g_clear_error(&obstacle);
        if (!drop_each(session, run, steps, &obstacle, error))
            return false;
    }
    if (obstacle) {
        error_set_hint(&obstacle, "Longhaul drops only what it created. Drop what depends on it, and copy again.");
        return error_pass(error, &obstacle);
    }
    for (size_t i = 0; i < steps->len; i++)
        log_warning("%s is kept as it is, since objects outside this run use it",
                    ((const Step *)steps->pdata[i])->wire->title);
    return true;
}

bool dropping_check(Session *session, const Run *run, GError **error)
{
    g_autoptr(PGresult) obstacles = session_query(session, SQL_OBSTACLES, PARAMS(NUMBER(run->id)), error);
    if (!obstacles || PQntuples(obstacles) == 0)
        return obstacles != NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_ROWS(row, obstacles)
        g_string_append_printf(list, "\n%s", row_text(row, "object"));
    error_set(error, ERROR_REFUSED, "--recreate cannot drop what the run created, because other objects depend on it");
    error_set_detail(error, "Among them:%s", list->str);
    return error_set_hint(error, "Longhaul drops only what it created. Drop or detach those, and run this again.");
}

bool dropping_run(Job *job, GError **error)
{
    size_t unfinished = 0;
    report_stage(job->report, "dropping what the run created");
    /* A key of the user's that is suspended must be back to count as an obstacle. */
    g_autoptr(GPtrArray) no_tables = g_ptr_array_new();
    return suspension_end(job->session, &unfinished, error) && dropping_check(job->session, job->run, error)
        && ledger_set_state(job->session, job->run, RUN_DROPPING, error)
        && suspension_begin(job->session, no_tables, error) && drop_all(job->session, job->run, error)
        && suspension_end(job->session, &unfinished, error)
        && session_execute(job->session,
                           "DELETE FROM longhaul.RunTable WHERE RunID = $1 AND to_regclass(Destination) IS NULL",
                           PARAMS(NUMBER(job->run->id)), error);
}

GPtrArray *dropping_list(const Run *run)
{
    GPtrArray *statements = g_ptr_array_new_with_free_func(g_free);
    for (guint i = run->steps->len; i-- > 0;) {
        const Step *step = run->steps->pdata[i];
        char *sql = step->state == STEP_DONE ? drop_statement(step->wire) : NULL;
        if (sql)
            g_ptr_array_add(statements, sql);
    }
    return statements;
}
