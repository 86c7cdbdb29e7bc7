#include "common/pg/array.h"

GString *array_new(Oid element_type, size_t count)
{
    /* Dimensions, whether it may hold NULLs, the type, the length and the lower bound. */
    const uint32_t header[] = {GUINT32_TO_BE(1), GUINT32_TO_BE(1), GUINT32_TO_BE(element_type),
                               GUINT32_TO_BE((uint32_t)count), GUINT32_TO_BE(1)};
    return g_string_new_len((const char *)header, sizeof header);
}

bool array_execute(Session *session, SessionQuery *query, const char *sql, GString *const *arrays, size_t count,
                   uint64_t *rows, GError **error)
{
    g_autofree const char **values = g_new(const char *, count);
    g_autofree int *lengths = g_new(int, count), *formats = g_new(int, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = arrays[i]->str;
        lengths[i] = (int)arrays[i]->len;
        formats[i] = 1;
    }
    g_autoptr(PGresult) result = query(session, sql, (Parameters){(int)count, values, lengths, formats}, error);
    if (result)
        *rows = g_ascii_strtoull(PQcmdTuples(result), NULL, 10);
    return result != NULL;
}
