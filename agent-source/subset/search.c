#include "agent-source/subset/search.h"

#include <inttypes.h>

enum {
    /* What one statement starts from. */
    MAX_START_ROWS = 1000000,
    MAX_START_TABLES = 500,
    /* Looking a key up in an index costs about as much as reading this many rows. */
    ROWS_PER_LOOKUP = 8,
    /* The planner takes a list of rowids to be about this long, whatever it is. */
    ASSUMED_ROWS = 10,
    /* Fetching a row to start from costs about as much as scanning this many. */
    ROWS_PER_START = 6,
    /* Fewer rows to start from are not worth dividing between the sessions. */
    MIN_DIVIDED_ROWS = 2000,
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

bool search_seed(const Inquiry *inquiry, const Seed *seed, Finder finder, GError **error)
{
    Harvest harvest = {inquiry, finder, seed->node, {.rule = seed->rule}};
    return harvest_add(&harvest, "", seed->sql, seed->node->estimate, error) && harvest_finish(&harvest, error);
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
    g_autofree char *guard = relation_name_guard(link->target->relation);
    GString *sql = g_string_new(NULL);
    node_append_leaves(sql, link->target, link->inherited);
    g_string_append_printf(sql, " AS t WHERE %s", guard);
    return g_string_free(sql, false);
}

static bool is_few(const Link *link, uint64_t rows)
{
    return link->indexed && rows <= MAX_START_ROWS
        && rows * link->to->len * ROWS_PER_LOOKUP < search_estimate(link->to);
}

/* Whether scanning is the larger part of the work, which parallel workers can share. Each fetches all of the start. */
static bool is_mostly_scanning(const Link *link, uint64_t listed)
{
    return !is_few(link, listed) && listed * ROWS_PER_START < search_estimate(link->to);
}

/* The planner does not know how many rows are listed, so the choice between an index and a scan is made here. */
static bool follow(Harvest *harvest, const Link *link, Start *start, bool divided, GError **error)
{
    bool few = is_few(link, start->rows);
    g_autoptr(GString) settings = g_string_new(divided ? "SET LOCAL max_parallel_workers_per_gather = 0;" : "");
    if (!few && start->rows > ASSUMED_ROWS)
        g_string_append(settings, "SET LOCAL enable_nestloop = off;");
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
    uint64_t most_rows = MIN(link->reason.key ? start->rows : UINT64_MAX, search_estimate(link->to));
    *start = (Start){g_string_truncate(start->sql, 0)};
    return harvest_add(harvest, settings->str, sql->str, most_rows, error);
}

static uint64_t count_listed(GHashTable *starts)
{
    uint64_t listed = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, starts);
    for (void *rows; g_hash_table_iter_next(&each, NULL, &rows);)
        listed += rows ? rowset_count(rows) : 0;
    return listed;
}

bool search_link(const Inquiry *inquiry, const Link *link, GHashTable *starts, Finder finder, GError **error)
{
    uint64_t listed = count_listed(starts);
    bool divided = listed >= MIN_DIVIDED_ROWS && !is_mostly_scanning(link, MIN(listed, MAX_START_ROWS));
    uint64_t share = divided ? MIN((listed + 1) / 2, MAX_START_ROWS) : MAX_START_ROWS;
    Harvest harvest = {inquiry, finder, link->target, link->reason};
    g_auto(Start) start = {g_string_new(NULL)};
    GHashTableIter each;
    g_hash_table_iter_init(&each, starts);
    for (void *node, *rows; g_hash_table_iter_next(&each, &node, &rows);) {
        for (Rowid after = 0, last = rows ? rowset_last(rows) : 1; after < last;) {
            g_autoptr(GArray) rowids = rows ? rowset_slice(rows, after, last, share - start.listed) : NULL;
            start_add(&start, link, node, rowids);
            after = rowids ? g_array_index(rowids, Rowid, rowids->len - 1) : last;
            bool full = start.listed == share || start.tables == MAX_START_TABLES;
            if (full && !follow(&harvest, link, &start, divided, error))
                return false;
        }
    }
    return (start.tables == 0 || follow(&harvest, link, &start, divided, error)) && harvest_finish(&harvest, error);
}

bool search_pairs(const Inquiry *inquiry, const Link *link, uint64_t limit, Finder finder, GError **error)
{
    Harvest harvest = {inquiry, finder, link->target, link->reason};
    g_autofree char *target = describe_target(link);
    for (size_t next = 0; next < link->from->len;) {
        g_auto(Start) start = {g_string_new(NULL)};
        while (next < link->from->len && start.tables < MAX_START_TABLES)
            start_add(&start, link, link->from->pdata[next++], NULL);
        g_autofree char *sql =
            g_strdup_printf("SELECT f.tableoid, f.ctid, t.tableoid, t.ctid FROM (%s) AS f, %s AND %s LIMIT %" PRIu64,
                            start.sql->str, target, link->match->str, limit);
        if (!harvest_add(&harvest, "", sql, UINT64_MAX, error))
            return false;
    }
    return harvest_finish(&harvest, error);
}
