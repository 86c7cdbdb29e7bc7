#include "agent-target/compare/difference.h"

#include "agent-target/plan/access.h"

enum {
    ROWIDS_PER_DELETE = 10000,
    /* A further share may add one byte on the wire for so many of the tables, about a thousandth of a copy. */
    TABLE_BYTES_PER_SHARE_BYTE = 8000,
};

static void leaf_free(void *data)
{
    Leaf *leaf = data;
    g_free(leaf->name);
    g_array_unref(leaf->extra_rowids);
    g_free(leaf);
}

static void part_free(void *data)
{
    Part *part = data;
    g_clear_pointer(&part->roster, roster_free);
    g_free(part);
}

Difference *difference_new(GPtrArray *group)
{
    Difference *difference = g_new0(Difference, 1);
    difference->group = g_ptr_array_ref(group);
    difference->ranges = g_ptr_array_new();
    difference->leaves = g_ptr_array_new_with_free_func(leaf_free);
    difference->parts = g_ptr_array_new_with_free_func(part_free);
    pthread_mutex_init(&difference->mutex, NULL);
    for (size_t i = 0; i < group->len; i++) {
        const Table *table = group->pdata[i];
        for (size_t j = 0; j < table->ranges->len; j++) {
            Range *range = table->ranges->pdata[j];
            if (range_is_begun(range))
                g_ptr_array_add(difference->ranges, range);
        }
    }
    difference->source_digests = g_new0(Digest, difference->ranges->len);
    return difference;
}

void difference_free(Difference *difference)
{
    g_ptr_array_unref(difference->group);
    g_ptr_array_unref(difference->ranges);
    g_ptr_array_unref(difference->leaves);
    g_ptr_array_unref(difference->parts);
    g_clear_pointer(&difference->sketch, sketch_free);
    g_free(difference->source_digests);
    fingerprints_clear(&difference->missing);
    fingerprints_clear(&difference->extra);
    g_free(difference);
}

uint64_t difference_size_bytes(const Difference *difference)
{
    uint64_t size_bytes = 0;
    for (size_t i = 0; i < difference->group->len; i++)
        size_bytes += ((const Table *)difference->group->pdata[i])->size_bytes;
    return size_bytes;
}

char *differences_list_destinations(const GPtrArray *differences)
{
    GString *names = g_string_new("{}");
    for (size_t i = 0; i < differences->len; i++)
        sql_array_add(names, difference_table(differences->pdata[i])->destination);
    return g_string_free(names, false);
}

size_t difference_count_shares(const Difference *difference, size_t share_bytes, size_t jobs)
{
    uint64_t affordable = 1 + difference_size_bytes(difference) / TABLE_BYTES_PER_SHARE_BYTE / MAX(share_bytes, 1);
    return (size_t)MIN(affordable, MIN(jobs, difference->ranges->len));
}

/* Neighbours become one reach, so that a request stays small however large the table is. */
GArray *difference_share(const Difference *difference, size_t share, size_t shares)
{
    GArray *reaches = g_array_new(false, false, sizeof(Reach));
    size_t count = difference->ranges->len;
    for (size_t i = count * share / shares; i < count * (share + 1) / shares; i++) {
        const Range *range = difference->ranges->pdata[i];
        Reach *before = reaches->len ? &g_array_index(reaches, Reach, reaches->len - 1) : NULL;
        if (before && before->last->table == range->table && before->last->done
            && before->last->end_page == range->first_page)
            before->last = range;
        else
            g_array_append_vals(reaches, &(Reach){range, range}, 1);
    }
    return reaches;
}

/* A statement whose rows are a ctid and the table's columns, and whom to show them. */
typedef struct {
    const Table *table;
    const char *statement;
    ScanVisitor *visit;
    void *data;
} Reading;

static bool read_rows(Session *session, void *data, GError **error)
{
    const Reading *reading = data;
    const Table *table = reading->table;
    g_auto(ScanShape) shape = {0};
    scan_shape_init(&shape, table->as_text ? ROW_FORMAT_TEXT : ROW_FORMAT_BINARY);
    for (size_t i = 0; i < table->columns->len; i++)
        scan_shape_add(&shape, table->columns->pdata[i]);
    g_autofree char *sql = g_strdup_printf("SET LOCAL enable_seqscan = off; SET LOCAL synchronize_seqscans = off;"
                                           " SET LOCAL max_parallel_workers_per_gather = 0; COPY (%s) TO STDOUT%s",
                                           reading->statement, table->as_text ? "" : " (FORMAT binary)");
    g_autoptr(Scan) scan = scan_start(session, sql, &shape, error);
    return scan && scan_each(scan, reading->visit, reading->data, error);
}

/* Appends what follows a select list. */
static void append_part(GString *sql, const Part *part)
{
    const char *condition = difference_table(part->difference)->source->condition;
    g_string_append_printf(
        sql, *condition ? " FROM (SELECT ctid, xmin, * FROM ONLY %s %s\n) t WHERE true" : " FROM ONLY %s%s WHERE true",
        part->leaf->name, condition);
    if (part->first_page)
        g_string_append_printf(sql, " AND ctid >= '(%u,0)'", part->first_page);
    if (part->end_page)
        g_string_append_printf(sql, " AND ctid < '(%u,0)'", part->end_page);
}

bool difference_scan_part(const Part *part, Session *session, ScanVisitor *visit, void *data, GError **error)
{
    const Table *table = difference_table(part->difference);
    const char *columns = table->select_list->str;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT ctid%s%s", *columns ? ", " : "", columns);
    append_part(sql, part);
    g_string_append(sql, *table->source->condition ? " ORDER BY 1" : "");
    return access_read(session, table->run, part->leaf->name, read_rows, &(Reading){table, sql->str, visit, data},
                       error);
}

typedef struct {
    const Part *part;
    const char *horizon;
    bool untouched;
} Glance;

static bool glance(Session *session, void *data, GError **error)
{
    Glance *taken = data;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(
        sql,
        "SET LOCAL enable_seqscan = off; SELECT count(*), count(*) FILTER (WHERE age(xmin) <= age('%s'::xid)) AS newer",
        taken->horizon);
    append_part(sql, taken->part);
    g_autoptr(PGresult) counted = session_query(session, sql->str, NO_PARAMS, error);
    taken->untouched = counted && (uint64_t)row_number(first_row(counted), "count") == taken->part->digest.rows
        && row_number(first_row(counted), "newer") == 0;
    return counted != NULL;
}

/* A row that looks newer may be older than the tally all the same, so only the digest can show a change. */
bool difference_confirm_part(const Part *part, Session *session, const char *horizon, GError **error)
{
    Glance taken = {part, horizon};
    Digest digest = {0};
    return access_read(session, difference_table(part->difference)->run, part->leaf->name, glance, &taken, error)
        && (taken.untouched
            || (difference_scan_part(part, session, scan_into_digest, &digest, error)
                && (digest_equal(digest, part->digest) || difference_refuse_written(part->difference, error))));
}

bool difference_refuse_written(const Difference *difference, GError **error)
{
    error_set(error, ERROR_FAILED, "%s was written to while it was compared", difference_table(difference)->label);
    return error_set_hint(error, "It keeps its old rows at the target. Run the same command again.");
}

bool difference_delete_extra(const Difference *difference, Session *session, Digest *deleted, GError **error)
{
    const Table *table = difference_table(difference);
    const char *columns = table->select_list->str;
    g_autoptr(GString) sql = g_string_new(NULL);
    for (size_t i = 0; i < difference->leaves->len; i++) {
        const Leaf *leaf = difference->leaves->pdata[i];
        for (guint next = 0; next < leaf->extra_rowids->len;) {
            g_string_printf(sql, "DELETE FROM ONLY %s WHERE ctid = ANY ('{", leaf->name);
            for (guint listed = 0; listed < ROWIDS_PER_DELETE && next < leaf->extra_rowids->len; listed++, next++) {
                rowid_print(g_string_append(sql, listed ? ",\"" : "\""),
                            g_array_index(leaf->extra_rowids, Rowid, next));
                g_string_append_c(sql, '"');
            }
            g_string_append_printf(sql, "}') RETURNING ctid%s%s", *columns ? ", " : "", columns);
            if (!read_rows(session, &(Reading){table, sql->str, scan_into_digest, deleted}, error))
                return false;
        }
    }
    return true;
}
