#include "agent-source/subset/rowset.h"

#include <roaring/roaring.h>

/* A bitmap holds 32-bit numbers, so each covers a part of the table: 16 GB with pages of 8 kB. */
enum {
    ITEM_BITS = 11,
    PART_BITS = 32,
};

struct RowSet {
    roaring_bitmap_t **parts; /* NULL for one that never had a row. */
    size_t count;
};

static uint64_t pack(Rowid rowid)
{
    return (uint64_t)rowid_page(rowid) << ITEM_BITS | MIN(rowid_item(rowid), ROWSET_MAX_ITEM);
}

static Rowid unpack(size_t part, uint32_t number)
{
    uint64_t packed = (uint64_t)part << PART_BITS | number;
    return rowid_make((uint32_t)(packed >> ITEM_BITS), packed & ROWSET_MAX_ITEM);
}

static roaring_bitmap_t *find_part(const RowSet *set, size_t part)
{
    return part < set->count ? set->parts[part] : NULL;
}

static roaring_bitmap_t *make_part(RowSet *set, size_t part)
{
    if (part >= set->count)
        set->parts = g_renew(roaring_bitmap_t *, set->parts, part + 1);
    while (set->count <= part)
        set->parts[set->count++] = NULL;
    if (!set->parts[part])
        set->parts[part] = roaring_bitmap_create();
    return set->parts[part];
}

RowSet *rowset_new(void)
{
    return g_new0(RowSet, 1);
}

void rowset_free(RowSet *set)
{
    for (size_t i = 0; i < set->count; i++)
        g_clear_pointer(&set->parts[i], roaring_bitmap_free);
    g_free(set->parts);
    g_free(set);
}

RowSet *rowset_copy(const RowSet *set)
{
    RowSet *copy = g_new(RowSet, 1);
    *copy = (RowSet){g_new(roaring_bitmap_t *, set->count), set->count};
    for (size_t i = 0; i < set->count; i++)
        copy->parts[i] = set->parts[i] ? roaring_bitmap_copy(set->parts[i]) : NULL;
    return copy;
}

bool rowset_add(RowSet *set, Rowid rowid)
{
    return roaring_bitmap_add_checked(make_part(set, pack(rowid) >> PART_BITS), (uint32_t)pack(rowid));
}

bool rowset_contains(const RowSet *set, Rowid rowid)
{
    const roaring_bitmap_t *part = find_part(set, pack(rowid) >> PART_BITS);
    return part && rowid_item(rowid) <= ROWSET_MAX_ITEM && roaring_bitmap_contains(part, (uint32_t)pack(rowid));
}

uint64_t rowset_count(const RowSet *set)
{
    uint64_t count = 0;
    for (size_t i = 0; i < set->count; i++)
        count += set->parts[i] ? roaring_bitmap_get_cardinality(set->parts[i]) : 0;
    return count;
}

Rowid rowset_last(const RowSet *set)
{
    for (size_t i = set->count; i-- > 0;) {
        if (set->parts[i] && !roaring_bitmap_is_empty(set->parts[i]))
            return unpack(i, roaring_bitmap_maximum(set->parts[i]));
    }
    return 0;
}

GArray *rowset_slice(const RowSet *set, Rowid after, Rowid last, size_t limit)
{
    GArray *rowids = g_array_new(false, false, sizeof(Rowid));
    uint64_t first = pack(after) + 1;
    for (size_t i = first >> PART_BITS; i < set->count; i++) {
        if (!set->parts[i])
            continue;
        roaring_uint32_iterator_t at;
        roaring_init_iterator(set->parts[i], &at);
        if (i == first >> PART_BITS)
            roaring_move_uint32_iterator_equalorlarger(&at, (uint32_t)first);
        for (; at.has_value; roaring_advance_uint32_iterator(&at)) {
            Rowid rowid = unpack(i, at.current_value);
            if (rowid > last || rowids->len == limit)
                return rowids;
            g_array_append_val(rowids, rowid);
        }
    }
    return rowids;
}

/* Writes the digits so that they end before `end`, and returns where they begin. */
static char *prepend_number(char *end, uint32_t number)
{
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

/* There may be a million of them, for which printf would take longer than the database. */
void rowids_append_condition(GString *sql, const GArray *rowids)
{
    g_string_append(sql, "ctid = ANY ((SELECT '{");
    for (guint i = 0; i < rowids->len; i++) {
        char element[] = ",(4294967295\\,4294967295)";
        char *close = element + sizeof element - 2;
        char *at = prepend_number(close, rowid_item(g_array_index(rowids, Rowid, i)));
        *--at = ',';
        *--at = '\\';
        at = prepend_number(at, rowid_page(g_array_index(rowids, Rowid, i)));
        *--at = '(';
        if (i > 0)
            *--at = ',';
        g_string_append_len(sql, at, close + 1 - at);
    }
    g_string_append(sql, "}'::tid[])::tid[])");
}
