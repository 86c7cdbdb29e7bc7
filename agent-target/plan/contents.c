#include "agent-target/plan/contents.h"

#include "agent-target/plan/access.h"

#include "agent-target/sql.h"
#include "common/pg/copy.h"

typedef bool Inspection(Session *session, const GPtrArray *group, Contents *contents, GError **error);

static uint64_t rows_loaded(const GPtrArray *group)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < group->len; i++)
        rows += table_rows_loaded(group->pdata[i]) + ((const Table *)group->pdata[i])->rows_to_empty;
    return rows;
}

bool contents_has_rows(Session *session, const char *scope, bool *has_rows, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT FROM %s LIMIT 1", scope);
    g_autoptr(PGresult) any = session_query(session, sql, NO_PARAMS, error);
    *has_rows = PQntuples(any) > 0;
    return any != NULL;
}

static bool glance(Session *session, const GPtrArray *group, Contents *contents, GError **error)
{
    bool has_rows, expected = rows_loaded(group) > 0;
    bool seen = contents_has_rows(session, ((const Table *)group->pdata[0])->scope, &has_rows, error);
    *contents = has_rows == expected ? CONTENTS_ACCOUNTED : expected ? CONTENTS_EMPTIED : CONTENTS_FOREIGN;
    return seen;
}

void contents_set_readback(Table *table)
{

    g_free(table->readback);
    /* A hash of the other columns would miss a change to a computed one. */
    table->readback = table->insert ? g_strdup("")
                                    : g_strdup_printf("COPY (SELECT %s FROM %s) TO STDOUT%s", table->select_list->str,
                                                      table->scope, table->as_text ? "" : " (FORMAT binary)");
}

bool contents_digest(Session *session, const char *copy, Digest *digest, GError **error)
{
    bool binary = g_str_has_suffix(copy, "(FORMAT binary)");
    if (!session_copy_start(session, copy, error))
        return false;
    for (size_t skip = binary ? COPY_BINARY_HEADER_SIZE : 0;; skip = 0) {
        char *data = NULL;
        size_t size = 0;
        if (!session_copy_read(session, &data, &size, error))
            return false;
        if (!data)
            return true;
        if (!binary || copy_integer(data + skip, COPY_BINARY_TRAILER_SIZE) != UINT16_MAX)
            *digest = digest_sum(*digest, digest_of_row(data + skip, size - skip));
        PQfreemem(data);
    }
}

static char *list_ids(const GPtrArray *group)
{
    GString *ids = g_string_new("{}");
    for (size_t i = 0; i < group->len; i++)
        sql_array_add(ids, NUMBER(((const Table *)group->pdata[i])->id));
    return g_string_free(ids, false);
}

static bool hash(Session *session, const GPtrArray *group, Contents *contents, GError **error)
{
    g_autofree char *ids = list_ids(group);
    Digest read = {0}, found = {0};
    for (size_t i = 0; i < group->len; i++) {
        const Table *table = group->pdata[i];
        for (size_t j = 0; j < table->ranges->len; j++)
            read = digest_sum(read, ((const Range *)table->ranges->pdata[j])->digest);
    }
    g_autoptr(PGresult) queued = session_query(session, SQL_QUEUE_DIGEST, PARAMS(ids), error);
    FOR_ROWS(row, queued)
        found = (Digest){(uint64_t)row_number(row, "rows"), g_ascii_strtoull(row_text(row, "low"), NULL, 10),
                         g_ascii_strtoull(row_text(row, "high"), NULL, 10)};
    if (!queued)
        return false;
    /* A value that does not fit the source's type, or a column that is gone, is someone's change. */
    g_autoptr(GError) failure = NULL;
    bool hashed = contents_digest(session, ((const Table *)group->pdata[0])->readback, &found, &failure);
    *contents = hashed && digest_equal(read, found) ? CONTENTS_ACCOUNTED : CONTENTS_FOREIGN;
    return hashed || error_has_sqlstate(failure, "22") || error_has_sqlstate(failure, "42703")
        || error_has_sqlstate(failure, "42846") || error_pass(error, &failure);
}

/* Rows that are newer than the last checkpoint may still be the same rows, as after a change of a column's type. */
static bool examine(Session *session, const GPtrArray *group, Contents *contents, GError **error)
{
    uint64_t loaded = rows_loaded(group);
    if (loaded == 0)
        return glance(session, group, contents, error);
    g_autofree char *ids = list_ids(group);
    g_autofree char *sql = g_strdup_printf(
        "SELECT count(*), min(age(xmin)) < (SELECT min(age(xmin)) FROM longhaul.RunRange WHERE TableID = ANY ('%s'))"
        " AS written FROM %s",
        ids, ((const Table *)group->pdata[0])->scope);
    g_autoptr(PGresult) counted = session_query(session, sql, NO_PARAMS, error);
    if (!counted)
        return false;
    uint64_t rows = (uint64_t)row_number(first_row(counted), "count");
    *contents = rows == loaded ? CONTENTS_ACCOUNTED : rows == 0 ? CONTENTS_EMPTIED : CONTENTS_FOREIGN;
    if (rows != loaded || !row_flag(first_row(counted), "written"))
        return true;
    /* Rows that wait to be emptied have no digests any more. */
    *contents = CONTENTS_FOREIGN;
    const Table *first = group->pdata[0];
    return first->must_empty || !*first->readback || hash(session, group, contents, error);
}

/* The target may have large objects of its own, but not while the source's could collide with them. */
static bool inspect_large_objects(Session *session, const Table *table, bool thorough, Contents *contents,
                                  GError **error)
{
    bool begun = table_rows_loaded(table) > 0;
    g_autoptr(PGresult) state = session_query(
        session, begun ? SQL_LARGE_OBJECTS_STATE : "SELECT FROM pg_largeobject_metadata LIMIT 1", NO_PARAMS, error);
    if (!state)
        return false;
    if (!begun) {
        bool collide = PQntuples(state) > 0 && table->size_bytes > 0 && !table->may_replace;
        *contents = collide ? CONTENTS_FOREIGN : CONTENTS_ACCOUNTED;
        return true;
    }
    int64_t present = row_number(first_row(state), "present");
    *contents = present == row_number(first_row(state), "made") ? CONTENTS_ACCOUNTED
        : present == 0                                          ? CONTENTS_EMPTIED
                                                                : CONTENTS_FOREIGN;
    if (*contents != CONTENTS_ACCOUNTED || !thorough || !row_flag(first_row(state), "pages_readable"))
        return true;
    g_autoptr(PGresult) written = session_query(session, SQL_LARGE_OBJECTS_WRITTEN, PARAMS(NUMBER(table->id)), error);
    *contents = PQntuples(written) > 0 ? CONTENTS_FOREIGN : CONTENTS_ACCOUNTED;
    return written != NULL;
}

typedef struct {
    const GPtrArray *group;
    Inspection *inspection;
    Contents contents;
} Look;

static bool look(Session *session, void *data, GError **error)
{
    Look *taken = data;
    return taken->inspection(session, taken->group, &taken->contents, error);
}

static bool inspect(Session *session, const GPtrArray *group, Inspection *inspection, Contents *contents,
                    GError **error)
{
    const Table *table = group->pdata[0];
    if (table_is_large_objects(table))
        return inspect_large_objects(session, table, inspection != glance, contents, error);
    g_autoptr(GError) failure = NULL;
    Look taken = {group, inspection};
    bool seen = access_read(session, table->run, table->destination, look, &taken, &failure);
    bool gone =
        (error_has_sqlstate(failure, "42P01") || error_has_sqlstate(failure, "3F000")) && !error_context(failure);
    *contents = gone ? CONTENTS_NO_TABLE : taken.contents;
    return seen || gone || error_wrap(&failure, "could not read %s", table->destination) || error_pass(error, &failure);
}

bool contents_examine(Session *session, const GPtrArray *group, Contents *contents, GError **error)
{
    return inspect(session, group, examine, contents, error);
}

bool contents_glance(Session *session, const GPtrArray *group, Contents *contents, GError **error)
{
    return inspect(session, group, glance, contents, error);
}

bool contents_hash(Session *session, const GPtrArray *group, Contents *contents, GError **error)
{
    return inspect(session, group, *((const Table *)group->pdata[0])->readback ? hash : examine, contents, error);
}
