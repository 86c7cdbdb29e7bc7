#include "agent-target/load/large_objects.h"

#include "agent-target/compare/large_objects.h"
#include "agent-target/link/batches.h"
#include "agent-target/sql.h"
#include "common/base/log.h"
#include "common/pg/bulk.h"
#include "common/pg/copy.h"
#include "common/pg/large_objects.h"

enum {
    MAX_OBJECTS_PER_TRANSACTION = 500
};

/* What some rows ask for, which a few statements then do for all of their objects. */
typedef struct {
    GString *begun; /* An array of the objects to create. */
    size_t begun_count;
    Bulk *properties, *spans;
    GString *bytes; /* Of all spans. */

    /* The span that is open. Pieces that follow on from one another are written as one. */
    Oid object;
    uint64_t start;
    size_t skipped;
} Writing;

static void end_span(Writing *writing)
{
    size_t size = writing->bytes->len - writing->skipped;
    if (size > 0)
        bulk_add(writing->spans,
                 PARAMS(NUMBER(writing->object), NUMBER(writing->start), NUMBER(writing->skipped), NUMBER(size)));
    writing->skipped = writing->bytes->len;
}

static bool add_piece(Writing *writing, Oid object, const CopyField *fields, GError **error)
{
    if (fields[LARGE_OBJECT_START].size != sizeof(uint64_t))
        return error_set(error, ERROR_MALFORMED, "a piece of a large object has no position");
    uint64_t start = copy_integer(fields[LARGE_OBJECT_START].data, sizeof start);
    if (object != writing->object || start != writing->start + writing->bytes->len - writing->skipped) {
        end_span(writing);
        writing->object = object;
        writing->start = start;
    }
    g_string_append_len(writing->bytes, fields[LARGE_OBJECT_DATA].data, (gssize)fields[LARGE_OBJECT_DATA].size);
    return true;
}

static void add_object(Writing *writing, Session *session, const Run *run, Oid object, const CopyField *fields)
{
    g_autofree char *owner =
        run->no_owner ? NULL : g_strndup(fields[LARGE_OBJECT_OWNER].data, fields[LARGE_OBJECT_OWNER].size);
    g_autofree char *acl =
        run->no_owner ? NULL : g_strndup(fields[LARGE_OBJECT_ACL].data, fields[LARGE_OBJECT_ACL].size);
    g_autofree char *comment = g_strndup(fields[LARGE_OBJECT_COMMENT].data, fields[LARGE_OBJECT_COMMENT].size);
    sql_array_add(writing->begun, NUMBER(object));
    writing->begun_count++;
    if (acl || comment || (owner && !g_str_equal(owner, PQuser(session_connection(session)))))
        bulk_add(writing->properties, PARAMS(NUMBER(object), owner, acl, comment));
}

static bool create_objects(Session *session, const Table *table, const char *objects, GError **error)
{
    g_autoptr(PGresult) found =
        session_query_often(session, SQL_LARGE_OBJECTS_MAKE_ROOM,
                            PARAMS(objects, table->run->database_id, BOOLEAN(table->may_replace)), error);
    FOR_ROWS(row, found) {
        if (!row_flag(row, "kept"))
            continue;
        error_set(error, ERROR_FAILED, "could not create large object %s: the target has its own with that OID",
                  row_text(row, "oid"));
        return error_set_hint(error, "To replace it, run copy with --truncate, or sync with --adopt.");
    }
    g_autoptr(PGresult) created = found
        ? session_query_often(session, SQL_LARGE_OBJECTS_CREATE, PARAMS(objects, table->run->database_id), error)
        : NULL;
    return created || error_wrap(error, "could not create large objects");
}

static bool put_spans(Session *session, Writing *writing, GError **error)
{
    end_span(writing);
    if (bulk_count(writing->spans) == 0)
        return true;
    const char *const *arrays = bulk_parameters(writing->spans).values;
    Parameters parameters = PARAMS(arrays[0], arrays[1], arrays[2], arrays[3], writing->bytes->str);
    parameters.lengths = (const int[]){0, 0, 0, 0, (int)writing->bytes->len};
    parameters.formats = (const int[]){0, 0, 0, 0, 1};
    g_autoptr(PGresult) written = session_query_often(session, SQL_LARGE_OBJECTS_PUT, parameters, error);
    return written != NULL;
}

static bool set_properties(Session *session, Bulk *properties, GError **error)
{
    if (bulk_count(properties) == 0)
        return true;
    g_autoptr(PGresult) made =
        session_query_often(session, SQL_LARGE_OBJECTS_PROPERTIES, bulk_parameters(properties), error);
    return made && session_run(session, row_text(first_row(made), "statements"), error);
}

bool large_objects_write(Session *session, const Run *run, const Table *table, const Batch *batch, size_t first,
                         size_t *end, GError **error)
{
    if (first < *end && batch->format != ROW_FORMAT_BINARY)
        return error_set(error, ERROR_MALFORMED, "large objects came in the text format");
    g_autoptr(GString) begun = g_string_new("{}"), bytes = g_string_new(NULL);
    g_autoptr(Bulk) properties = bulk_new(4), spans = bulk_new(4);
    Writing writing = {begun, 0, properties, spans, bytes};
    size_t row = first;
    for (; row < *end && writing.begun_count < MAX_OBJECTS_PER_TRANSACTION; row++) {
        CopyField fields[LARGE_OBJECT_FIELDS];
        Oid object = rowid_page(batch->rows[row].rowid);
        if (!copy_split_row(batch, row, fields, LARGE_OBJECT_FIELDS, error))
            return false;
        if (rowid_item(batch->rows[row].rowid) == 0)
            add_object(&writing, session, run, object, fields);
        else if (!add_piece(&writing, object, fields, error))
            return false;
    }
    *end = row;
    return session_run(session, "SET LOCAL search_path = ''", error)
        && (writing.begun_count == 0 || create_objects(session, table, begun->str, error))
        && put_spans(session, &writing, error) && set_properties(session, properties, error);
}

/* Removes those that Longhaul made, of the array `objects` or with NULL of all. */
static bool unlink_objects(Session *session, const Table *table, const char *objects, uint64_t *count, GError **error)
{
    while (!table->source->partial) {
        g_autoptr(PGresult) removed =
            session_query(session, SQL_LARGE_OBJECTS_UNLINK, PARAMS(objects, table->run->database_id), error);
        if (!removed || PQntuples(removed) == 0)
            return removed != NULL;
        *count += (uint64_t)PQntuples(removed);
    }
    return true;
}

bool large_objects_empty(Session *session, const Table *table, GError **error)
{
    return unlink_objects(session, table, NULL, &(uint64_t){0}, error);
}

/* The fetching of objects [first, end) of `wanted`. */
typedef struct {
    Job *job;
    Table *table;
    const GArray *wanted;
    guint first, end;
    BatchStream stream;
} Replacing;

static void *request_objects(void *data)
{
    Replacing *replacing = data;
    if (replacing->stream.ended)
        return NULL;
    WireRead *read = table_read(replacing->table);
    for (guint i = replacing->first; i < replacing->end; i++) {
        WireRequestedRow *row = wire_requested_row_new();
        row->rowid = wire_rowid(rowid_make(g_array_index(replacing->wanted, Oid, i), 0));
        WIRE_ADD(read, request_table, row);
    }
    return batches_resume(&replacing->stream, replacing->job->source, (uint32_t)replacing->job->properties->fetch_count,
                          read);
}

static bool receive_objects(void *data, void *response, GError **error)
{
    Replacing *replacing = data;
    Session *session = replacing->job->session;
    g_autoptr(WireGetResponse) whole = NULL;
    if (!batches_receive(&replacing->stream, response, &whole, error))
        return false;
    const Batch *batch = replacing->stream.batch;
    for (size_t first = 0, end = 0; whole && first < batch->count; first = end) {
        while (end < batch->count && rowid_page(batch->rows[end].rowid) == rowid_page(batch->rows[first].rowid))
            end++;
        bool begins = rowid_item(batch->rows[first].rowid) == 0;
        replacing->table->rows_added += begins;
        if ((begins && !session_run(session, "COMMIT; BEGIN", error))
            || !large_objects_write(session, replacing->job->run, replacing->table, batch, first, &end, error))
            return false;
    }
    return true;
}

static bool replace_objects(Job *job, Table *table, const GArray *wanted, GError **error)
{
    bool replaced = true;
    for (guint first = 0; replaced && first < wanted->len; first += WIRE_MAX_REQUESTED_ROWS) {
        Replacing replacing = {
            job, table, wanted, first, MIN(wanted->len, first + WIRE_MAX_REQUESTED_ROWS), batches_stream()};
        replaced = session_run(job->session, "BEGIN", error)
            && batches_drain(&replacing.stream, job->source, LINK_CONTROL,
                             &(LinkCall){&RPC_GET, request_objects, receive_objects, &replacing}, NULL, error)
            && session_run(job->session, "COMMIT", error);
        batches_stream_clear(&replacing.stream);
    }
    return replaced;
}

bool large_objects_repair(Job *job, GError **error)
{
    static const char ADOPT[] = "INSERT INTO longhaul.LargeObject SELECT unnest($1::oid[]), $2 ON CONFLICT DO NOTHING";
    static const char FORGET[] =
        "DELETE FROM longhaul.LargeObject WHERE NOT EXISTS (SELECT FROM pg_largeobject_metadata WHERE oid = ObjectID)";
    Table *table = run_find_table(job->run, "pg_catalog", "pg_largeobject");
    g_autofree char *equal = large_objects_array(job->large_objects->equal),
                    *extra = large_objects_array(job->large_objects->extra);
    /* Where only some tables are chosen, the others may have objects of their own. */
    bool adopts_extra = job->options->adopt && job->run->patterns->len + job->run->excludes->len == 0
        && !job->source->catalog->restricted;
    table->may_replace = true;
    if (!session_execute(job->session, ADOPT, PARAMS(equal, job->run->database_id), error)
        || (adopts_extra && !session_execute(job->session, ADOPT, PARAMS(extra, job->run->database_id), error))
        || !replace_objects(job, table, job->large_objects->missing, error)
        || !replace_objects(job, table, job->large_objects->changed, error)
        || !unlink_objects(job->session, table, extra, &table->rows_removed, error))
        return false;
    if (!table->source->partial && table->rows_removed < job->large_objects->extra->len)
        log_warning("large objects that only the target has, and that Longhaul did not make, are kept");
    table->rows_removed += job->large_objects->changed->len;
    return session_run(job->session, FORGET, error);
}
