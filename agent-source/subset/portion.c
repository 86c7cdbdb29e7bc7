#include "agent-source/subset/portion.h"

void portion_append_select(GString *sql, const Portion *portion, const char *columns, const GArray *rowids)
{
    g_autofree char *guard = relation_name_guard(portion->node->relation);
    g_string_append_printf(sql, "SELECT %s FROM ", columns);
    mask_append_table(sql, portion->mask, portion->node);
    g_string_append_printf(sql, " WHERE %s", guard);
    if (rowids)
        rowids_append_condition(g_string_append(sql, " AND "), rowids);
}

bool portion_conceal(const Portion *portion, const Inquiry *inquiry, GError **error)
{
    g_autofree char *plain = g_strconcat("reading ", portion->node->title, NULL);
    return inquiry_conceal(inquiry, portion->node->relation,
                           mask_changes_any(portion->mask) ? portion->mask->title : plain, error);
}

GPtrArray *portion_query(const Portion *portion, const Inquiry *inquiry, PortionQuery query, GError **error)
{
    const char *search_path = portion->mask ? portion->mask->search_path : inquiry->snapshot->search_path;
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)PQclear);
    for (Rowid after = 0, last = portion->whole ? 1 : rowset_last(portion->rows); after < last;) {
        g_autoptr(GArray) rowids = portion->whole ? NULL : rowset_slice(portion->rows, after, last, PORTION_SLICE_ROWS);
        g_autoptr(GString) sql = g_string_new(query.before);
        portion_append_select(sql, portion, query.columns, rowids);
        g_string_append(sql, query.after);
        PGresult *result = inquiry_query(inquiry, search_path, sql->str, error);
        if (!result) {
            portion_conceal(portion, inquiry, error);
            inquiry_blame_file(error);
            return NULL;
        }
        g_ptr_array_add(results, result);
        after = rowids ? g_array_index(rowids, Rowid, rowids->len - 1) : last;
    }
    return g_steal_pointer(&results);
}
