#include <criterion/criterion.h>

#include "agent-source/subset/rowset.h"

/* Near the pages at which one bitmap ends and the next begins, and near the last page there can be. */
static Rowid random_rowid(GRand *random, int items)
{
    static const uint32_t PAGES[] = {2, 1 << 21, 5 << 21, UINT32_MAX - 2};
    uint32_t page = PAGES[g_rand_int(random) % G_N_ELEMENTS(PAGES)] - 2 + g_rand_int(random) % 5;
    return rowid_make(
        page,
        (uint32_t)(g_rand_boolean(random) ? g_rand_int_range(random, 1, 4) : items - g_rand_int_range(random, 0, 3)));
}

static int compare_rowids(const void *first, const void *second)
{
    return (*(const Rowid *)first > *(const Rowid *)second) - (*(const Rowid *)first < *(const Rowid *)second);
}

Test(rowset, gives_the_slices_that_a_sorted_list_would)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(RowSet) original = rowset_new();
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(Rowid));
    for (int i = 0; i < 80; i++) {
        Rowid rowid = random_rowid(random, ROWSET_MAX_ITEM);
        if (rowset_add(original, rowid))
            g_array_append_val(list, rowid);
    }
    g_array_sort(list, compare_rowids);
    g_autoptr(RowSet) set = rowset_copy(original);
    cr_assert(rowset_count(set) == list->len && rowset_last(set) == g_array_index(list, Rowid, list->len - 1));

    for (int round = 0; round < 2000; round++) {
        Rowid after = random_rowid(random, ROWSET_MAX_ITEM + 1), last = random_rowid(random, ROWSET_MAX_ITEM + 1);
        guint limit = g_rand_int(random) % 40 + 1, seen = 0;
        g_autoptr(GArray) slice = rowset_slice(set, after, last, limit);
        for (guint i = 0; i < list->len && seen < limit; i++) {
            Rowid rowid = g_array_index(list, Rowid, i);
            if (rowid > after && rowid <= last)
                cr_assert(seen < slice->len && g_array_index(slice, Rowid, seen++) == rowid);
        }
        cr_assert(seen == slice->len);
        cr_assert(rowset_contains(set, after) == (bool)g_array_binary_search(list, &after, compare_rowids, NULL));
    }
}
