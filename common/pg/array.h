/* Arrays of one dimension in PostgreSQL's binary form. */
#pragma once

#include "common/pg/copy.h"
#include "common/pg/session.h"

/* Begins one that is to have `count` elements. */
GString *array_new(Oid element_type, size_t count);

static inline void array_append(GString *array, CopyField element)
{
    uint32_t size = GUINT32_TO_BE(element.data ? (uint32_t)element.size : UINT32_MAX);
    size_t at = array->len, end = at + sizeof size + (element.data ? element.size : 0);
    if (end >= array->allocated_len)
        g_string_set_size(array, end);
    array->len = end;
    memcpy(array->str + at, &size, sizeof size);
    if (element.data)
        memcpy(array->str + at + sizeof size, element.data, element.size);
}

/* With `query`, which is session_query or session_query_often, runs a statement that has the arrays as its parameters,
 * and says how many rows it wrote. */
MUST_CHECK bool array_execute(Session *session, SessionQuery *query, const char *sql, GString *const *arrays,
                              size_t count, uint64_t *rows, GError **error);
