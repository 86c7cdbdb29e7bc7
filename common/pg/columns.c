#include "common/pg/columns.h"

#include "common/pg/sql.h"

PGresult *columns_query(Session *session, const char *relations, GError **error)
{
    return session_query(session, SQL_COLUMNS, PARAMS(relations), error);
}

PGresult *columns_query_keys(Session *session, const char *relations, GError **error)
{
    return session_query(session, SQL_KEYS, PARAMS(relations), error);
}

WireColumn *column_from_row(Row row)
{
    WireColumn *column = wire_column_new();
    column->name = row_copy(row, "name");
    column->type = row_copy(row, "type");
    column->type_oid = row_oid(row, "type_oid");
    column->type_modifier = (int32_t)row_number(row, "modifier");
    column->generated = row_flag(row, "generated");
    column->is_enum = row_flag(row, "is_enum");
    column->needs_text = row_flag(row, "needs_text");
    column->shape = row_copy(row, "shape");
    return column;
}

size_t columns_find(WireColumn *const *columns, size_t count, const char *name)
{
    size_t i = 0;
    while (i < count && !g_str_equal(columns[i]->name, name))
        i++;
    return i;
}

char *columns_default_collation(Session *session, GError **error)
{
    g_autoptr(PGresult) rows = session_query(session, SQL_COLLATION, NO_PARAMS, error);
    return rows ? row_copy(first_row(rows), "collation") : NULL;
}

bool columns_is_sent_as_text(const WireColumn *column)
{
    static const char *const TYPES[] = {"text", "character varying", "bpchar", "name", "json", "jsonb", NULL};
    return column->is_enum || g_strv_contains(TYPES, column->type);
}

CopyField columns_text_of(const WireColumn *column, CopyField binary)
{
    size_t version_bytes = binary.size > 0 && g_str_equal(column->type, "jsonb");
    return (CopyField){binary.data + version_bytes, binary.size - version_bytes};
}
