#include "common/pg/positions.h"

/* Each takes a lock, and planning a longer statement costs more than the round trips that it saves. */
enum {
    SEQUENCES_PER_STATEMENT = 50
};

static void position_clear(void *position)
{
    g_clear_error(&((Position *)position)->failure);
}

static bool blames_scope(const GError *failure)
{
    return error_has_sqlstate(failure, "22") || error_has_sqlstate(failure, "3F") || error_has_sqlstate(failure, "42");
}

static bool select_positions(Session *session, const GPtrArray *scopes, guint first, guint end, GArray *positions,
                             GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    for (guint i = first; i < end; i++)
        g_string_append_printf(sql, "%sSELECT %u AS place, last_value, is_called FROM %s",
                               i > first ? " UNION ALL " : "", i, (const char *)scopes->pdata[i]);
    g_autoptr(PGresult) rows = session_query(session, sql->str, NO_PARAMS, error);
    FOR_ROWS(row, rows)
        g_array_index(positions, Position, row_number(row, "place")) =
            (Position){row_number(row, "last_value"), row_flag(row, "is_called")};
    return rows != NULL;
}

/* Reads the scopes [first, end) at once, or else each alone, to find those that are at fault. */
static bool read_some(Session *session, const GPtrArray *scopes, guint first, guint end, GArray *positions,
                      GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (select_positions(session, scopes, first, end, positions, &failure))
        return true;
    if (!blames_scope(failure))
        return error_pass(error, &failure);
    for (guint i = first; i < end; i++) {
        GError **own = &g_array_index(positions, Position, i).failure;
        if (!select_positions(session, scopes, i, i + 1, positions, own) && !blames_scope(*own))
            return error_pass(error, own);
    }
    return true;
}

GArray *positions_read(Session *session, const GPtrArray *scopes, GError **error)
{
    g_autoptr(GArray) positions = g_array_set_size(g_array_new(false, true, sizeof(Position)), scopes->len);
    g_array_set_clear_func(positions, position_clear);
    for (guint first = 0; first < scopes->len; first += SEQUENCES_PER_STATEMENT) {
        if (!read_some(session, scopes, first, MIN(first + SEQUENCES_PER_STATEMENT, scopes->len), positions, error))
            return NULL;
    }
    return g_steal_pointer(&positions);
}
