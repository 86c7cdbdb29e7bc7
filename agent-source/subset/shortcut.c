#include "agent-source/subset/shortcut.h"

enum {
    MAX_PAIRS = 2000000,
    MIN_STATEMENTS = 16,
    US_PER_ROW = 1,
};

typedef struct {
    Place from, to;
} Pair;

struct Shortcut {
    GArray *pairs; /* By `from`. */
};

bool shortcut_would_pay(const Link *link, uint64_t statements, int64_t spent_us)
{
    if (statements < MIN_STATEMENTS)
        return false;
    uint64_t rows = MAX(search_estimate(link->from), search_estimate(link->to));
    return rows <= MAX_PAIRS && (uint64_t)spent_us >= rows * US_PER_ROW;
}

static void add_pair(void *data, const Place *places)
{
    GArray *pairs = data;
    Pair pair = {places[0], places[1]};
    if (pairs->len <= MAX_PAIRS)
        g_array_append_val(pairs, pair);
}

/* A Pair begins with the Place that it is ordered by. */
static int compare_places(const void *first, const void *second)
{
    const Place *a = first, *b = second;
    if (a->table != b->table)
        return a->table < b->table ? -1 : 1;
    return (a->rowid > b->rowid) - (a->rowid < b->rowid);
}

bool shortcut_read(const Inquiry *inquiry, const Link *link, Shortcut **shortcut, GError **error)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(Pair));
    if (!search_pairs(inquiry, link, MAX_PAIRS + 1, (Finder){add_pair, pairs}, error))
        return false;
    if (pairs->len <= MAX_PAIRS) {
        g_array_sort(pairs, compare_places);
        *shortcut = g_new(Shortcut, 1);
        (*shortcut)->pairs = g_steal_pointer(&pairs);
    }
    return true;
}

void shortcut_free(Shortcut *shortcut)
{
    g_array_unref(shortcut->pairs);
    g_free(shortcut);
}

static void follow_row(const GArray *pairs, Place from, Finder finder)
{
    guint low = 0;
    for (guint high = pairs->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (compare_places(&g_array_index(pairs, Pair, middle), &from) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < pairs->len && compare_places(&g_array_index(pairs, Pair, low), &from) == 0; low++)
        finder.found(finder.data, &g_array_index(pairs, Pair, low).to);
}

void shortcut_follow(const Shortcut *shortcut, GHashTable *starts, Finder finder)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, starts);
    for (void *node, *rows; g_hash_table_iter_next(&each, &node, &rows);) {
        g_autoptr(GArray) rowids = rowset_slice(rows, 0, UINT64_MAX, SIZE_MAX);
        for (guint i = 0; i < rowids->len; i++)
            follow_row(shortcut->pairs, (Place){((const Node *)node)->relation->oid, g_array_index(rowids, Rowid, i)},
                       finder);
    }
}
