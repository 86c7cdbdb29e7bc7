#include "agent-source/snapshot.h"

#include <inttypes.h>

#include "agent-source/sql.h"
#include "common/base/problems.h"

enum {
    MAX_ATTEMPTS = 10
};

static const char BEGIN[] = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY";

static bool check_lock_room(Session *session, size_t tables, GError **error)
{
    g_autoptr(PGresult) room = session_query(session, SQL_LOCK_ROOM, PARAMS(NUMBER(tables)), error);
    if (!room || row_flag(first_row(room), "enough"))
        return room != NULL;
    error_set(error, ERROR_REFUSED, "the database's lock table has no room for %zu tables", tables);
    error_set_detail(error,
                     "Each table is locked while it is copied. A full lock table would fail other sessions too.");
    return error_set_hint(error,
                          "Copy fewer tables at a time with --table, or run this at the source and restart it:\n"
                          "ALTER SYSTEM SET max_locks_per_transaction = %" PRId64 ";",
                          row_number(first_row(room), "suggestion"));
}

static bool find_problems(Snapshot *snapshot, Session *session, GError **error)
{
    size_t tables = 0;
    for (size_t i = 0; i < snapshot->selection->relations->len; i++) {
        const Relation *relation = snapshot->selection->relations->pdata[i];
        tables += relation->held;
    }
    selection_check_access(snapshot->selection, session, snapshot->problems);
    snapshot->crowded = !check_lock_room(session, tables, error);
    return !snapshot->crowded || problems_note(snapshot->problems, error);
}

/* Neither BEGIN nor LOCK takes the snapshot, so no rewrite or change of columns can come between the two. */
static bool begin_and_lock(const Snapshot *snapshot, Session *session, GError **error)
{
    g_autoptr(GString) sql = g_string_new(BEGIN);
    size_t tables = 0;
    for (size_t i = 0; snapshot->problems->len == 0 && i < snapshot->selection->relations->len; i++) {
        const Relation *relation = snapshot->selection->relations->pdata[i];
        if (relation->held)
            g_string_append_printf(sql, "%s ONLY %s", tables++ ? "," : "; SET LOCAL lock_timeout = '10s'; LOCK TABLE",
                                   relation->quoted);
    }
    if (session_run(session, g_string_append(sql, tables ? " IN ACCESS SHARE MODE" : "")->str, error))
        return true;
    if (error_has_sqlstate(*error, "55P03") || error_has_sqlstate(*error, "40P01")) {
        error_adopt(error, ERROR_BUSY, g_steal_pointer(error));
        error_set_hint(error, "Another session holds a table exclusively. Try again when it is done.");
    }
    return error_wrap(error, "could not lock the tables");
}

static PGresult *read_names(const Snapshot *snapshot, Session *session, GError **error)
{
    g_autofree char *tables = selection_oids(snapshot->selection, "r");
    return session_query(session, SQL_NAMES, PARAMS(tables, BOOLEAN(snapshot->selection->has_subset)), error);
}

/* Fails with ERROR_LEASE_LOST if the snapshot shows a chosen table that was not there to be locked. */
static bool check_locks(const Snapshot *snapshot, Session *session, GError **error)
{
    g_autoptr(GString) tables = g_string_new("{}");
    for (size_t i = 0; i < snapshot->selection->relations->len; i++) {
        const Relation *relation = snapshot->selection->relations->pdata[i];
        if (relation->held)
            sql_array_add(tables, NUMBER(relation->oid));
    }
    g_autoptr(PGresult) unlocked = session_query(session, SQL_UNLOCKED, PARAMS(tables->str), error);
    return unlocked
        && (PQntuples(unlocked) == 0 || snapshot->problems->len > 0
            || error_set(error, ERROR_LEASE_LOST, "a table appeared"));
}

static bool choose(Snapshot *snapshot, Session *session, const Export *export, const WireOpenRequest *request,
                   GError **error)
{
    g_clear_pointer(&snapshot->selection, selection_free);
    snapshot->selection = selection_read(session, export, request, error);
    return snapshot->selection != NULL;
}

static bool export_snapshot(Snapshot *snapshot, Session *session, GError **error)
{
    g_autoptr(PGresult) exported = session_query(session, SQL_EXPORT_SNAPSHOT, NO_PARAMS, error);
    if (!exported)
        return false;
    snapshot->id = row_copy(first_row(exported), "id");
    snapshot->time = row_copy(first_row(exported), "time");
    snapshot->search_path = row_copy(first_row(exported), "search_path");
    snapshot->time_zone = row_copy(first_row(exported), "time_zone");
    return true;
}

static Snapshot *try_to_take(Session *session, const Export *export, const WireOpenRequest *request, GError **error)
{
    g_autoptr(Snapshot) snapshot = g_new0(Snapshot, 1);
    snapshot->problems = problems_new();
    bool taken = choose(snapshot, session, export, request, error) && find_problems(snapshot, session, error)
        && (request->survey || snapshot_check_sound(snapshot, error)) && begin_and_lock(snapshot, session, error)
        && export_snapshot(snapshot, session, error) && choose(snapshot, session, export, request, error)
        && check_locks(snapshot, session, error);
    snapshot->names = taken ? read_names(snapshot, session, error) : NULL;
    return snapshot->names ? g_steal_pointer(&snapshot) : NULL;
}

Snapshot *snapshot_take(Session *session, const Export *export, const WireOpenRequest *request, GError **error)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        g_autoptr(GError) failure = NULL;
        Snapshot *snapshot = try_to_take(session, export, request, &failure);
        if (snapshot)
            return snapshot;
        if (!error_is(failure, ERROR_LEASE_LOST) && !error_has_sqlstate(failure, "42P01")
            && !error_has_sqlstate(failure, "3F000")) {
            error_pass(error, &failure);
            return NULL;
        }
        session_rollback(session);
    }
    error_set(error, ERROR_BUSY, "tables are created and dropped faster than they can be locked");
    error_set_hint(error, "Leave short-lived tables out with --exclude.");
    return NULL;
}

void snapshot_free(Snapshot *snapshot)
{
    g_free(snapshot->id);
    g_free(snapshot->time);
    g_free(snapshot->search_path);
    g_free(snapshot->time_zone);
    g_clear_pointer(&snapshot->selection, selection_free);
    g_ptr_array_unref(snapshot->problems);
    PQclear(snapshot->names);
    g_free(snapshot);
}

bool snapshot_check_sound(const Snapshot *snapshot, GError **error)
{
    if (snapshot->problems->len > 0)
        g_propagate_error(error, g_error_copy(snapshot->problems->pdata[snapshot->problems->len - 1]));
    return snapshot->problems->len == 0;
}

bool snapshot_join(const Snapshot *snapshot, Session *session, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (session_runf(session, &failure, "%s; SET TRANSACTION SNAPSHOT '%s'", BEGIN, snapshot->id))
        return true;
    if (error_is(failure, ERROR_FAILED))
        return error_set(error, ERROR_LEASE_LOST, "its transaction has ended");
    return error_pass(error, &failure);
}

bool snapshot_confirm_names(const Snapshot *snapshot, Session *session, GError **error)
{
    g_autoptr(PGresult) current = read_names(snapshot, session, error);
    if (!current)
        return false;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_ROWS(row, current)
        g_hash_table_insert(names, (char *)row_text(row, "object"), (char *)row_text(row, "name"));
    FOR_ROWS(row, snapshot->names) {
        const char *name = g_hash_table_lookup(names, row_text(row, "object"));
        if (name && !g_str_equal(name, row_text(row, "name")))
            return error_set(error, ERROR_LEASE_LOST, "%s", row_text(row, "title"));
    }
    return true;
}
