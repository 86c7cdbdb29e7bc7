#include "agent-source/snapshot.h"

#include <inttypes.h>

#include "agent-source/sql.h"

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

/* Neither BEGIN nor LOCK takes the snapshot, so no rewrite or change of columns can come between the two. */
static bool begin_and_lock(Session *session, const WireOpenRequest *request, GError **error)
{
    g_autoptr(Selection) selection = selection_read(session, request, error);
    if (!selection || !selection_check_access(selection, session, error))
        return false;
    g_autoptr(GString) sql = g_string_new(BEGIN);
    size_t tables = 0;
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        if (relation->chosen && relation_is_lockable(relation))
            g_string_append_printf(sql, "%s ONLY %s", tables++ ? "," : "; SET LOCAL lock_timeout = '10s'; LOCK TABLE",
                                   relation->quoted);
    }
    g_string_append(sql, tables ? " IN ACCESS SHARE MODE" : "");
    if (!check_lock_room(session, tables, error))
        return false;
    if (session_run(session, sql->str, error))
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
    return session_query(session, SQL_NAMES, PARAMS(tables), error);
}

/* Fails with ERROR_LEASE_LOST if the snapshot shows a chosen table that was not there to be locked. */
static Snapshot *export_snapshot(Session *session, const WireOpenRequest *request, GError **error)
{
    g_autoptr(PGresult) exported = session_query(session, SQL_EXPORT_SNAPSHOT, NO_PARAMS, error);
    g_autoptr(Selection) selection = exported ? selection_read(session, request, error) : NULL;
    if (!selection)
        return NULL;
    g_autofree char *tables = selection_oids(selection, "rp");
    g_autoptr(PGresult) unlocked = session_query(session, SQL_UNLOCKED, PARAMS(tables), error);
    if (!unlocked)
        return NULL;
    if (PQntuples(unlocked) > 0) {
        error_set(error, ERROR_LEASE_LOST, "a table appeared");
        return NULL;
    }

    g_autoptr(Snapshot) snapshot = g_new0(Snapshot, 1);
    snapshot->id = row_copy(first_row(exported), "id");
    snapshot->time = row_copy(first_row(exported), "time");
    snapshot->search_path = row_copy(first_row(exported), "search_path");
    snapshot->selection = g_steal_pointer(&selection);
    snapshot->names = read_names(snapshot, session, error);
    return snapshot->names ? g_steal_pointer(&snapshot) : NULL;
}

Snapshot *snapshot_take(Session *session, const WireOpenRequest *request, GError **error)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        g_autoptr(GError) failure = NULL;
        Snapshot *snapshot =
            begin_and_lock(session, request, &failure) ? export_snapshot(session, request, &failure) : NULL;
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
    selection_free(snapshot->selection);
    PQclear(snapshot->names);
    g_free(snapshot);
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
            return error_set(error, ERROR_LEASE_LOST, "%s was renamed", row_text(row, "name"));
    }
    return true;
}
