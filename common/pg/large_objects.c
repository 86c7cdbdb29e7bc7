#include "common/pg/large_objects.h"

#include "common/pg/copy.h"
#include "common/pg/sql.h"

/* Every piece begins at a multiple of this, whichever way it was read. */
enum {
    BLOCK_BYTES = 256
};

bool large_objects_may_be_in(const char *type)
{
    return g_str_equal(type, "oid") || g_str_equal(type, "oid[]") || g_str_has_suffix(type, ".lo[]");
}

void large_objects_select(GString *sql, LargeObjectAccess access, Rowid after, Rowid last)
{
    g_autoptr(GString) select = g_string_new(SQL_LARGE_OBJECTS);
    g_string_replace(select, "{pieces}", access.pages_readable ? SQL_LARGE_OBJECTS_BY_PAGE : SQL_LARGE_OBJECTS_BY_CALL,
                     0);
    g_string_replace(select, "{after_page}", NUMBER(rowid_page(after)), 0);
    g_string_replace(select, "{after_item}", NUMBER(rowid_item(after)), 0);
    g_string_replace(select, "{last_page}", NUMBER(rowid_page(last)), 0);
    g_string_replace(select, "{last_item}", NUMBER(rowid_item(last)), 0);
    g_string_replace(select, "{objects}", access.objects, 0); /* Last, since it holds names. */
    g_string_append(sql, select->str);
}

static uint64_t hash_at(const char *bytes, size_t size, uint64_t place)
{
    uint64_t pair[] = {GUINT64_TO_LE(digest_of_row(bytes, size).low), GUINT64_TO_LE(place)};
    return digest_of_row((const char *)pair, sizeof pair).low;
}

/* A hole reads as zeros, so zeros at the end of a block count for nothing. */
static uint64_t hash_piece(CopyField piece, uint64_t start)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < piece.size; at += BLOCK_BYTES) {
        size_t size = MIN(BLOCK_BYTES, piece.size - at);
        while (size > 0 && piece.data[at + size - 1] == 0)
            size--;
        hash += size ? hash_at(piece.data + at, size, start + at) : 0;
    }
    return hash;
}

bool large_objects_into_listing(void *data, const Batch *batch, GError **error)
{
    LargeObjectListing *listing = data;
    for (size_t row = 0; row < batch->count; row++) {
        CopyField fields[LARGE_OBJECT_FIELDS];
        if (!copy_split_row(batch, row, fields, LARGE_OBJECT_FIELDS, error))
            return false;
        if (rowid_item(batch->rows[row].rowid) == 0) {
            LargeObjectHash begun = {rowid_page(batch->rows[row].rowid)};
            for (int i = listing->no_owner ? LARGE_OBJECT_COMMENT : LARGE_OBJECT_OWNER; i < LARGE_OBJECT_FIELDS; i++)
                begun.hash += fields[i].data ? hash_at(fields[i].data, fields[i].size, (uint64_t)i) : 0;
            g_array_append_val(listing->hashes, begun);
            listing->length = 0;
            continue;
        }
        if (listing->hashes->len == 0)
            return error_set(error, ERROR_MALFORMED, "a piece of a large object came before the object");
        uint64_t start = copy_integer(fields[LARGE_OBJECT_START].data, fields[LARGE_OBJECT_START].size);
        uint64_t length = start + fields[LARGE_OBJECT_DATA].size;
        g_array_index(listing->hashes, LargeObjectHash, listing->hashes->len - 1).hash +=
            hash_piece(fields[LARGE_OBJECT_DATA], start) + length - listing->length;
        listing->length = length;
    }
    return true;
}

GArray *large_objects_list(Session *session, LargeObjectAccess access, bool no_owner, GError **error)
{
    g_autoptr(GString) sql = g_string_new("COPY (");
    large_objects_select(sql, access, 0, UINT64_MAX);
    g_auto(ScanShape) shape = {0};
    scan_shape_init(&shape, ROW_FORMAT_BINARY);
    g_array_set_size(shape.types, LARGE_OBJECT_FIELDS);
    g_autoptr(GArray) hashes = g_array_new(false, false, sizeof(LargeObjectHash));
    g_autoptr(Scan) scan = scan_start(session, g_string_append(sql, ") TO STDOUT (FORMAT binary)")->str, &shape, error);
    return scan && scan_each(scan, large_objects_into_listing, &(LargeObjectListing){hashes, no_owner}, error)
        ? g_steal_pointer(&hashes)
        : NULL;
}
