#include "agent-target/load/large_objects.h"

#include "agent-target/sql.h"
#include "common/pg/copy.h"

enum {
    MAX_OBJECTS_PER_TRANSACTION = 500
};

typedef enum {
    FIELD_START,
    FIELD_DATA,
    FIELD_OWNER,
    FIELD_ACL,
    FIELD_COMMENT,
    FIELD_COUNT,
} Field;

/* Pieces that follow on from one another are written as one. */
typedef struct {
    Session *session;
    Oid object;
    uint64_t start;
    GString *bytes;
} Span;

static bool write_span(Span *span, GError **error)
{
    if (span->bytes->len == 0)
        return true;
    Parameters parameters = PARAMS(NUMBER(span->object), NUMBER(span->start), span->bytes->str);
    parameters.lengths = (const int[]){0, 0, (int)span->bytes->len};
    parameters.formats = (const int[]){0, 0, 1};
    g_autoptr(PGresult) written = session_query_often(span->session, "SELECT lo_put($1, $2, $3)", parameters, error);
    g_string_truncate(span->bytes, 0);
    return written != NULL;
}

static bool add_piece(Span *span, Oid object, const CopyField *fields, GError **error)
{
    if (fields[FIELD_START].size != sizeof(uint64_t))
        return error_set(error, ERROR_MALFORMED, "a piece of a large object has no position");
    uint64_t start = copy_integer(fields[FIELD_START].data, sizeof start);
    if (object != span->object || start != span->start + span->bytes->len) {
        if (!write_span(span, error))
            return false;
        span->object = object;
        span->start = start;
    }
    g_string_append_len(span->bytes, fields[FIELD_DATA].data, (gssize)fields[FIELD_DATA].size);
    return true;
}

static bool set_properties(Session *session, const Run *run, Oid object, const CopyField *fields, GError **error)
{
    g_autofree char *owner = run->no_owner ? NULL : g_strndup(fields[FIELD_OWNER].data, fields[FIELD_OWNER].size);
    g_autofree char *acl = run->no_owner ? NULL : g_strndup(fields[FIELD_ACL].data, fields[FIELD_ACL].size);
    g_autofree char *comment = g_strndup(fields[FIELD_COMMENT].data, fields[FIELD_COMMENT].size);
    if (!acl && !comment && (!owner || g_str_equal(owner, PQuser(session_connection(session)))))
        return true;
    g_autoptr(PGresult) made =
        session_query_often(session, SQL_LARGE_OBJECT_PROPERTIES, PARAMS(NUMBER(object), owner, acl, comment), error);
    return made && session_run(session, row_text(first_row(made), "statements"), error);
}

static bool create_object(Session *session, const Table *table, Oid object, GError **error)
{
    static const char UNLINK[] = "SELECT lo_unlink(oid) FROM pg_largeobject_metadata WHERE oid = $1";
    g_autoptr(PGresult) unlinked =
        table->may_replace ? session_query_often(session, UNLINK, PARAMS(NUMBER(object)), error) : NULL;
    if (table->may_replace && !unlinked)
        return false;
    g_autoptr(PGresult) created = session_query_often(
        session, "INSERT INTO longhaul.LargeObject VALUES (lo_create($1))", PARAMS(NUMBER(object)), error);
    return created || error_wrap(error, "could not create large object %u", object);
}

bool large_objects_write(Session *session, const Run *run, const Table *table, const Batch *batch, size_t first,
                         size_t *end, GError **error)
{
    if (first < *end && batch->format != ROW_FORMAT_BINARY)
        return error_set(error, ERROR_MALFORMED, "large objects came in the text format");
    if (!session_run(session, "SET LOCAL search_path = ''", error))
        return false;
    g_autoptr(GString) bytes = g_string_new(NULL);
    Span span = {session, .bytes = bytes};
    size_t row = first;
    for (size_t objects = 0; row < *end && objects < MAX_OBJECTS_PER_TRANSACTION; row++) {
        CopyField fields[FIELD_COUNT];
        Oid object = rowid_page(batch->rows[row].rowid);
        bool begins = rowid_item(batch->rows[row].rowid) == 0;
        objects += begins;
        if (!copy_split_row(batch, row, fields, FIELD_COUNT, error))
            return false;
        if (begins
                ? !create_object(session, table, object, error) || !set_properties(session, run, object, fields, error)
                : !add_piece(&span, object, fields, error))
            return false;
    }
    *end = row;
    return write_span(&span, error);
}

bool large_objects_empty(Session *session, GError **error)
{
    for (;;) {
        g_autoptr(PGresult) removed = session_query(session, SQL_LARGE_OBJECTS_UNLINK, NO_PARAMS, error);
        if (!removed || PQntuples(removed) == 0)
            return removed != NULL;
    }
}
