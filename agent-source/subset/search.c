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
    /* A table's OID and a ctid in a binary COPY, each after its length. */
    PLACE_BYTES = 4 + 4 + 4 + 6,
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

static bool tell_row(const char *fields, size_t count, Finder finder, GError **error)
{
    Place places[2];
    for (size_t i = 0; i < count; i++, fields += PLACE_BYTES) {
        places[i] = (Place){(Oid)copy_integer(fields + 4, 4),
                            rowid_make((uint32_t)copy_integer(fields + 12, 4), (uint32_t)copy_integer(fields + 16, 2))};
        if (rowid_item(places[i].rowid) > ROWSET_MAX_ITEM)
            return error_set(error, ERROR_REFUSED, "a table has more than %d rows on a page", ROWSET_MAX_ITEM);
    }
    finder.found(finder.data, places);
    return true;
}

/* `select` gives `count` places in each row. */
static bool stream(const Inquiry *inquiry, const char *settings, const char *select, size_t count, Finder finder,
                   GError **error)
{
    g_autofree char *sql = g_strconcat(settings, "COPY (", select, ") TO STDOUT (FORMAT binary)", NULL);
    if (!inquiry_run(inquiry, inquiry->snapshot->search_path, sql, error))
        return false;
    for (bool told = true; told;) {
        char *message = NULL;
        size_t size = 0;
        if (!session_copy_read(inquiry->session, &message, &size, error))
            return false;
        if (!message)
            return true;
        /* The header comes before the first row, and is too short to pass for one. */
        bool is_row = size >= 2 + count * PLACE_BYTES && size != COPY_BINARY_HEADER_SIZE + COPY_BINARY_TRAILER_SIZE;
        told = !is_row || tell_row(message + size - count * PLACE_BYTES, count, finder, error);
        PQfreemem(message);
    }
    return false;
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
    return stream(inquiry, "", seed->sql, 1, finder, error) || fail(inquiry, seed->node, (Reason){seed->rule}, error);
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
    bool few = link->indexed && start->rows <= MAX_START_ROWS
        && start->rows * link->to->len * ROWS_PER_LOOKUP < search_estimate(link->to);
    const char *settings = few || start->rows <= ASSUMED_ROWS ? "" : "SET LOCAL enable_nestloop = off;";
    g_autofree char *target = describe_target(link);
    g_autoptr(GString) sql = g_string_new("SELECT t.tableoid, t.ctid FROM ");
    g_string_append(sql, target);
    if (few && link->simple) {
        /* One index scan for all the keys takes half as long as one for each. */
        g_autofree char *to = sql_name(link->to_columns->pdata[0]), *from = sql_name(link->from_columns->pdata[0]);
        g_string_append_printf(sql, " AND t.%s = ANY (ARRAY(SELECT f.%s FROM (", to, from);
        g_string_append(g_string_append(sql, start->sql->str), ") AS f))");
        settings = "SET LOCAL enable_seqscan = off;";
    } else {
        g_string_append(g_string_append(sql, " AND EXISTS (SELECT FROM ("), start->sql->str);
        g_string_append_printf(sql, ") AS f WHERE %s)", link->match->str);
    }
    *start = (Start){g_string_truncate(start->sql, 0)};
    return stream(inquiry, settings, sql->str, 1, finder, error) || fail(inquiry, link->target, link->reason, error);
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
        if (!stream(inquiry, "", sql, 2, finder, error))
            return fail(inquiry, link->target, link->reason, error);
    }
    return true;
}
