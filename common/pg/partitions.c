#include "common/pg/partitions.h"

#include "common/pg/sql.h"

GHashTable *partitions_read_layouts(Session *session, const char *relations, GError **error)
{
    g_autoptr(PGresult) rows = session_query(session, SQL_PARTITION_TREES, PARAMS(relations), error);
    GHashTable *layouts = rows ? g_hash_table_new_full(NULL, NULL, NULL, g_free) : NULL;
    FOR_ROWS(row, rows)
        g_hash_table_insert(layouts, GUINT_TO_POINTER(row_oid(row, "root")), row_copy(row, "layout"));
    return layouts;
}
