#include "agent-source/subset/search.h"

#include <inttypes.h>

#include "common/pg/copy.h"

enum {
    /* What one statement starts from. */
    MAX_START_ROWS = 1000000,
    MAX_START_TABLES = 500,
    /* Looking a key up in an index costs about as much as reading this many rows. */
    ROWS_PER_LOOKUP = 8,
    /* The planner takes a list of rowids to be about this long, whatever it is. */
    ASSUMED_ROWS = 10,
    /* Each parallel worker would fetch all the rows to start from, so those must be few beside the rows to scan. */
    SCANNED_PER_START_ROW = 20,
    /* The rowids of this many rows fit in one value, even if the estimate is far too low. */
    MAX_GATHERED_ROWS = 10000000,
    CTID_BYTES = 6,
};

/* The rows that a statement starts from, as a UNION of SELECTs. */
typedef struct {
    GString *sql;
    uint64_t rows, listed;
    size_t tables;
} Start;

static void start_clear(Start *start)
{
    g_string_free(start->sql, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Start, start_clear)

static CopyField take_field(const char **at)
{
    uint64_t size = copy_integer(*at, 4);
    CopyField field = {*at + 4, size == UINT32_MAX ? 0 : size};
    *at = field.data + field.size;
    return field;
}

static bool read_place(CopyField table, const char *ctid, Place *place, GError **error)
{
    *place = (Place){(Oid)copy_integer(table.data, table.size),
                     rowid_make((uint32_t)copy_integer(ctid, 4), (uint32_t)copy_integer(ctid + 4, 2))};
    return rowid_item(place->rowid) <= ROWSET_MAX_ITEM
        || error_set(error, ERROR_REFUSED, "a table has more than %d rows on a page", ROWSET_MAX_ITEM);
}

/* A row of a binary COPY has a table's OID and any number of its ctids, or else two OIDs with one ctid each. */
static bool tell_row(const char *at, Finder finder, GError **error)
{
    uint64_t fields = copy_integer(at, 2);
    if (fields == UINT16_MAX)
        return true;
    at += 2;
    Place places[2];
    CopyField table = take_field(&at), ctids = take_field(&at);
    if (fields == 4) {
        CopyField other = take_field(&at);
        if (!read_place(other, take_field(&at).data, &places[1], error))
            return false;
    }
    for (size_t i = 0; i < ctids.size; i += CTID_BYTES) {
        if (!read_place(table, ctids.data + i, &places[0], error))
            return false;
        finder.found(finder.data, places);
    }
    return true;
}

static bool stream(const Inquiry *inquiry, const char *settings, const char *select, Finder finder, GError **error)
{
    g_autofree char *sql = g_strconcat(settings, "COPY (", select, ") TO STDOUT (FORMAT binary)", NULL);
    bool told = inquiry_run(inquiry, inquiry->snapshot->search_path, sql, error);
    for (size_t header = COPY_BINARY_HEADER_SIZE; told; header = 0) {
        char *message = NULL;
        if (!session_copy_read(inquiry->session, &message, &(size_t){0}, error))
            return false;
        if (!message)
            return true;
        told = tell_row(message + header, finder, error);
        PQfreemem(message);
    }
    return false;
}

/* Sending each ctid as a row costs about as much as finding it, so those of a lone table go as one value if they fit. */
static bool stream_rows(const Inquiry *inquiry, const char *settings, const char *select, const Node *node,
                        uint64_t most_rows, Finder finder, GError **error)
{
    if (node->family->len > 1 || most_rows > MAX_GATHERED_ROWS)
        return stream(inquiry, settings, select, finder, error);
    g_autofree char *gather = g_strdup_printf("SELECT '%u'::oid, string_agg(tidsend(ctid), '') FROM (", node->relation->oid);
    g_autofree char *sql = g_strconcat(gather, select, ") AS found", NULL);
    return stream(inquiry, settings, sql, finder, error);
}

static bool fail(const Inquiry *inquiry, const Node *node, Reason reason, GError **error)
{
    g_autofree char *what = reason.rule ? g_strconcat(reason.rule->place, ": ", reason.rule->title, NULL)
                                        : g_strconcat("following ", reason.key->title, NULL);
    inquiry_conceal(inquiry, node->relation, what, error);
    return inquiry_blame_file(error);
}

bool search_seed(const Inquiry *inquiry, const Seed *seed, Finder finder, GError **error)
{
    return stream_rows(inquiry, "", seed->sql, seed->node, seed->node->estimate, finder, error) || fail(inquiry, seed->node, (Reason){seed->rule}, error);
}

uint64_t search_estimate(const GPtrArray *nodes)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < nodes->len; i++)
        rows += ((const Node *)nodes->pdata[i])->estimate;
    return rows;
}

/* `rowids` is NULL for all of the table. */
static void start_add(Start *start, const Link *link, const Node *node, const GArray *rowids)
{
    g_autofree char *guard = relation_name_guard(node->relation);
    g_string_append(start->sql, start->tables++ ? " UNION ALL SELECT tableoid, ctid" : "SELECT tableoid, ctid");
    for (guint i = 0, first; i < link->from_columns->len; i++) {
        g_ptr_array_find_with_equal_func(link->from_columns, link->from_columns->pdata[i], g_str_equal, &first);
        if (first == i)
            sql_append_name(g_string_append(start->sql, ", "), link->from_columns->pdata[i]);
    }
    g_string_append_printf(start->sql, " FROM ONLY %s WHERE %s", node->relation->quoted, guard);
    if (rowids)
        rowids_append_condition(g_string_append(start->sql, " AND "), rowids);
    start->listed += rowids ? rowids->len : 0;
    start->rows += rowids ? rowids->len : node->estimate;
}

static char *describe_target(const Link *link)
{
    const Relation *relation = link->target->relation;
    g_autofree char *guard = relation_name_guard(relation);
    return g_strdup_printf("%s%s AS t WHERE %s", link->inherited || relation->kind == 'p' ? "" : "ONLY ",
                           relation->quoted, guard);
}

/* The planner does not know how many rows are listed, so the choice between an index and a scan is made here. */
static bool follow(const Inquiry *inquiry, const Link *link, Start *start, Finder finder, GError **error)
{
    uint64_t target_rows = search_estimate(link->to);
    bool few = link->indexed && start->rows <= MAX_START_ROWS && start->rows * link->to->len * ROWS_PER_LOOKUP < target_rows;
    g_autoptr(GString) settings = g_string_new(NULL);
    if (!few && start->rows > ASSUMED_ROWS)
        g_string_append(settings, "SET LOCAL enable_nestloop = off;");
    if (start->listed * SCANNED_PER_START_ROW > target_rows)
        g_string_append(settings, "SET LOCAL max_parallel_workers_per_gather = 0;");
    g_autofree char *target = describe_target(link);
    g_autoptr(GString) sql = g_string_new("SELECT t.tableoid, t.ctid FROM ");
    g_string_append(sql, target);
    if (few && link->simple) {
        /* One index scan for all the keys takes half as long as one for each. */
        g_autofree char *to = sql_name(link->to_columns->pdata[0]), *from = sql_name(link->from_columns->pdata[0]);
        g_string_append_printf(sql, " AND t.%s = ANY (ARRAY(SELECT f.%s FROM (", to, from);
        g_string_append(g_string_append(sql, start->sql->str), ") AS f))");
        g_string_append(settings, "SET LOCAL enable_seqscan = off;");
    } else {
        g_string_append(g_string_append(sql, " AND EXISTS (SELECT FROM ("), start->sql->str);
        g_string_append_printf(sql, ") AS f WHERE %s)", link->match->str);
    }
    uint64_t most_rows = link->reason.key ? MIN(start->rows, target_rows) : target_rows;
    *start = (Start){g_string_truncate(start->sql, 0)};
    return stream_rows(inquiry, settings->str, sql->str, link->target, most_rows, finder, error)
        || fail(inquiry, link->target, link->reason, error);
}

bool search_link(const Inquiry *inquiry, const Link *link, GHashTable *starts, Finder finder, GError **error)
{
    g_auto(Start) start = {g_string_new(NULL)};
    GHashTableIter each;
    g_hash_table_iter_init(&each, starts);
    for (void *node, *rows; g_hash_table_iter_next(&each, &node, &rows);) {
        for (Rowid after = 0, last = rows ? rowset_last(rows) : 1; after < last;) {
            g_autoptr(GArray) rowids = rows ? rowset_slice(rows, after, last, MAX_START_ROWS - start.listed) : NULL;
            start_add(&start, link, node, rowids);
            after = rowids ? g_array_index(rowids, Rowid, rowids->len - 1) : last;
            bool full = start.listed == MAX_START_ROWS || start.tables == MAX_START_TABLES;
            if (full && !follow(inquiry, link, &start, finder, error))
                return false;
        }
    }
    return start.tables == 0 || follow(inquiry, link, &start, finder, error);
}

bool search_pairs(const Inquiry *inquiry, const Link *link, uint64_t limit, Finder finder, GError **error)
{
    g_autofree char *target = describe_target(link);
    for (size_t next = 0; next < link->from->len;) {
        g_auto(Start) start = {g_string_new(NULL)};
        while (next < link->from->len && start.tables < MAX_START_TABLES)
            start_add(&start, link, link->from->pdata[next++], NULL);
        g_autofree char *sql =
            g_strdup_printf("SELECT f.tableoid, f.ctid, t.tableoid, t.ctid FROM (%s) AS f, %s AND %s LIMIT %" PRIu64,
                            start.sql->str, target, link->match->str, limit);
        if (!stream(inquiry, "", sql, finder, error))
            return fail(inquiry, link->target, link->reason, error);
    }
    return true;
}
