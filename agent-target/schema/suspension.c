#include "agent-target/schema/suspension.h"

#include "agent-target/schema/stage.h"
#include "agent-target/schema/steps.h"
#include "agent-target/sql.h"
#include "common/base/log.h"

enum {
    EXAMPLE_ROWS = 3
};

static PGresult *list_suspendable(Session *session, const GPtrArray *tables, GError **error)
{
    g_autoptr(GString) written = g_string_new("{}"), emptied = g_string_new("{}");
    g_autoptr(GString) checked = g_string_new("{}"), checks = g_string_new("{}"), inserted = g_string_new("{}");
    for (size_t i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        if (table_is_large_objects(table))
            continue;
        sql_array_add(table->must_empty || table->loses_rows ? emptied : written, table->destination);
        if (table->insert)
            sql_array_add(inserted, table->destination);
        for (size_t j = 0; j < table->source->n_unvalidated_checks; j++) {
            sql_array_add(checked, table->destination);
            sql_array_add(checks, table->source->unvalidated_checks[j]);
            /* A partition's check may be its root's. */
            g_autofree char *root =
                table->source->root ? sql_qualified(table->source->root->schema, table->source->root->name) : NULL;
            sql_array_add(checked, root);
            sql_array_add(checks, table->source->unvalidated_checks[j]);
        }
    }
    return session_query(session, SQL_SUSPENDABLE,
                         PARAMS(written->str, emptied->str, checked->str, checks->str, NULL, NULL, inserted->str),
                         error);
}

bool suspension_check(Session *session, const GPtrArray *tables, GPtrArray *problems, GError **error)
{
    g_autoptr(PGresult) objects = list_suspendable(session, tables, error);
    FOR_ROWS(row, objects) {
        if (row_flag(row, "permitted") || !*row_text(row, "suspension"))
            continue;
        GError *problem = NULL;
        error_set(&problem, ERROR_REFUSED, "role \"%s\" may not suspend %s for the load",
                  PQuser(session_connection(session)), row_text(row, "object"));
        error_set_detail(&problem,
                         "That takes the owner of its table, and for a foreign key the REFERENCES privilege.");
        error_set_hint(&problem, "Connect as a role that owns that table too, or have its owner run:\n%s",
                       row_text(row, "suspension"));
        g_ptr_array_add(problems, problem);
    }
    return objects != NULL;
}

void suspension_add_statements(GPtrArray *statements, const PGresult *objects)
{
    FOR_ROWS(row, objects) {
        if (*row_text(row, "suspension"))
            g_ptr_array_add(statements, row_copy(row, "suspension"));
    }
}

GPtrArray *suspension_list(Session *session, const GPtrArray *tables, GError **error)
{
    g_autoptr(PGresult) objects = list_suspendable(session, tables, error);
    GPtrArray *statements = objects ? g_ptr_array_new_with_free_func(g_free) : NULL;
    suspension_add_statements(statements, objects);
    return statements;
}

static bool record(Session *session, Row row, bool restored, GError **error)
{
    g_autoptr(PGresult) inserted = session_query_often(
        session, SQL_SUSPENDED_INSERT,
        PARAMS(row_text(row, "object"), row_text(row, "stage"), BOOLEAN(restored), row_text(row, "restore"),
               row_text(row, "validation"), row_text(row, "examples"), row_text(row, "reads")),
        error);
    return inserted != NULL;
}

bool suspension_remove(Session *session, const PGresult *objects, GError **error)
{
    /* What goes with another object has no statement of its own, and must be on record before that one goes. */
    FOR_ROWS(row, objects) {
        if (!*row_text(row, "suspension") && !record(session, row, false, error))
            return false;
    }
    FOR_ROWS(row, objects) {
        if (*row_text(row, "suspension")
            && !(session_run(session, "BEGIN", error) && record(session, row, false, error)
                 && stage_run(session, "", row_text(row, "suspension"), "COMMIT", error)))
            return error_wrap(error, "could not suspend %s", row_text(row, "object"));
    }
    return true;
}

bool suspension_begin(Session *session, const GPtrArray *tables, GError **error)
{
    g_autoptr(PGresult) objects = list_suspendable(session, tables, error);
    return objects && suspension_remove(session, objects, error);
}

/* Checking a key reads every row of both tables, which takes the same help as in access.h. */
static bool advance_with_help(Session *session, Row row, const char *sql, const char *bookkeeping, GError **error)
{
    g_autoptr(PGresult) help = session_query(session, SQL_FORCED_ROW_SECURITY, PARAMS(row_text(row, "Reads")), error);
    if (!help)
        return false;
    g_autofree char *lift = row_copy(first_row(help), "lift"), *force = row_copy(first_row(help), "force");
    g_autofree char *path = row_copy(first_row(help), "search_path"), *literal = sql_literal(path);
    g_autofree char *before = g_strdup_printf("SELECT set_config('search_path', %s, true); %s", literal, lift);
    g_autofree char *after = g_strconcat(force, bookkeeping, NULL);
    return stage_run(session, before, sql, after, error);
}

/* A key whose own table is there keeps its record, until what it refers to is there too. */
static bool is_moot(Session *session, Row row, const GError *failure)
{
    if (error_context(failure))
        return false;
    if (!error_has_sqlstate(failure, "42P01") && !error_has_sqlstate(failure, "3F000"))
        return error_has_sqlstate(failure, "42710") || error_has_sqlstate(failure, "42P07")
            || error_has_sqlstate(failure, "42704");
    g_autoptr(PGresult) gone = session_query(session, "SELECT WHERE to_regclass(($1::text[])[1]) IS NULL",
                                             PARAMS(row_text(row, "Reads")), NULL);
    return PQntuples(gone) > 0;
}

/* Runs `sql` and moves the object's record on. If the object is there already, or its table is gone, that is all. */
static bool advance(Session *session, Row row, const char *sql, bool finishes, GError **error)
{
    g_autofree char *object = sql_literal(row_text(row, "Object"));
    g_autofree char *bookkeeping = g_strdup_printf(
        "%s WHERE Object = %s",
        finishes ? "DELETE FROM longhaul.Suspended" : "UPDATE longhaul.Suspended SET Restored = true", object);
    g_autoptr(GError) failure = NULL;
    if (stage_run(session, "", sql, bookkeeping, &failure))
        return true;
    if (error_has_sqlstate(failure, "42") && (error_context(failure) || error_has_sqlstate(failure, "42501"))
        && row_text(row, "Reads"))
        return advance_with_help(session, row, sql, bookkeeping, error);
    if (!is_moot(session, row, failure))
        return error_pass(error, &failure);
    if (!error_has_sqlstate(failure, "42710") && !g_str_has_prefix(row_text(row, "Object"), "event trigger"))
        log_warning("%s cannot come back, as %s. If that was renamed, adapt and run: %s", row_text(row, "Object"),
                    failure->message, sql);
    return session_run(session, bookkeeping, error);
}

static void add_examples(Session *session, Row row, GError **failure)
{
    if (!error_has_sqlstate(*failure, "23503") || !row_text(row, "Examples"))
        return;
    g_autofree char *sql = g_strdup_printf("%s LIMIT %d", row_text(row, "Examples"), EXAMPLE_ROWS);
    g_autoptr(PGresult) examples = session_query(session, sql, NO_PARAMS, NULL);
    g_autoptr(GString) keys = g_string_new(NULL);
    FOR_ROWS(example, examples)
        g_string_append_printf(keys, "\n%s", row_text(example, "key"));
    if (keys->len > 0)
        error_set_detail(failure, "Rows with these keys, perhaps among others, refer to rows that are missing:%s",
                         keys->str);
    error_set_hint(failure, "Mend or load the missing rows. The next copy or retry then validates the key.");
}

static bool restore(Session *session, Row row, size_t *unfinished, GError **error)
{
    const char *validation = row_text(row, "Validation");
    g_autoptr(GError) failure = NULL;
    bool back = row_flag(row, "Restored") || advance(session, row, row_text(row, "Restore"), !validation, &failure);
    if (back && (!validation || advance(session, row, validation, true, &failure)))
        return true;
    if (!error_is(failure, ERROR_FAILED))
        return error_pass(error, &failure);
    add_examples(session, row, &failure);
    error_wrap(&failure, back ? "%s stays NOT VALID" : "%s could not be restored, and stays in longhaul.Suspended",
               row_text(row, "Object"));
    log_error(failure);
    ++*unfinished;
    return true;
}

bool suspension_restore(Session *session, Row recorded, GError **error)
{
    return advance(session, recorded, row_text(recorded, "Restore"), true, error);
}

bool suspension_end(Session *session, size_t *unfinished, GError **error)
{
    g_autoptr(PGresult) objects =
        session_query(session, "SELECT * FROM longhaul.Suspended ORDER BY Stage, Object", NO_PARAMS, error);
    FOR_ROWS(row, objects) {
        if (!restore(session, row, unfinished, error))
            return false;
    }
    return objects != NULL;
}

PGresult *suspension_lift(Session *session, const GPtrArray *tables, GError **error)
{
    g_autoptr(GString) names = g_string_new("{}");
    for (size_t i = 0; i < tables->len; i++)
        sql_array_add(names, ((const Table *)tables->pdata[i])->destination);
    g_autoptr(PGresult) any = session_query_often(session, SQL_MAY_HAVE_SUSPENDABLE, PARAMS(names->str), error);
    if (PQntuples(any) == 0)
        return g_steal_pointer(&any);
    g_autoptr(PGresult) objects = list_suspendable(session, tables, error);
    FOR_ROWS(row, objects) {
        if (*row_text(row, "suspension") && !stage_run(session, "", row_text(row, "suspension"), "", error)) {
            error_wrap(error, "could not suspend %s", row_text(row, "object"));
            return NULL;
        }
    }
    return g_steal_pointer(&objects);
}

bool suspension_put_back(Session *session, const PGresult *lifted, GError **error)
{
    for (Row row = {lifted, PQntuples(lifted) - 1}; row.index >= 0; row.index--) {
        /* A partition's key must be valid before its root's can take it in. */
        const char *validation = row_text(row, "validation");
        bool at_once = validation && !*row_text(row, "suspension");
        g_autoptr(GError) failure = NULL;
        g_autofree char *statement = g_strjoin(" ", row_text(row, "restore"), at_once ? validation : NULL, NULL);
        bool back = stage_run(session, "SAVEPOINT restoring;", statement, "RELEASE restoring", &failure);
        /* A partitioned table's key that does not hold yet cannot be NOT VALID, so it waits on record. */
        bool noted = back ? !validation || at_once || record(session, row, true, error)
            : error_has_sqlstate(failure, "23503")
            ? session_run(session, "ROLLBACK TO restoring; RELEASE restoring", error)
                && record(session, row, false, error)
            : error_pass(error, &failure);
        if (!noted)
            return error_wrap(error, "could not restore %s", row_text(row, "object"));
    }
    return true;
}

bool suspension_count(Session *session, size_t *count, GError **error)
{
    g_autoptr(PGresult) counted = session_query(session, "SELECT count(*) FROM longhaul.Suspended", NO_PARAMS, error);
    if (counted)
        *count = (size_t)row_number(first_row(counted), "count");
    return counted != NULL;
}

bool suspension_add_unvalidated(Session *session, const Run *run, Step *step, GError **error)
{
    const WireStep *wire = step->wire;
    g_autofree char *table = sql_qualified(wire->table->schema, wire->table->name);
    int length = (int)strlen(wire->sql) - g_str_has_suffix(wire->sql, ";");
    bool added =
        steps_begin(session, run, step, error) && session_runf(session, error, "%.*s NOT VALID", length, wire->sql);
    g_autoptr(PGresult) key = added
        ? session_query(session, SQL_SUSPENDABLE, PARAMS("{}", "{}", "{}", "{}", table, wire->constraint_name, "{}"),
                        error)
        : NULL;
    if (!key || (PQntuples(key) > 0 && !record(session, first_row(key), true, error))
        || !session_run(session, "COMMIT", error)) {
        session_rollback(session);
        return false;
    }
    step->state = STEP_DONE;
    return true;
}
