/* Reading query results by column name. */
#pragma once

#include <glib.h>
#include <libpq-fe.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef struct {
    const PGresult *result;
    int index;
} Row;

#define FOR_ROWS(row, rows) for (Row row = {(rows), 0}; (row).index < PQntuples(rows); (row).index++)

static inline Row first_row(const PGresult *result)
{
    return (Row){result, 0};
}

/* NULL for SQL's NULL. The text belongs to the result. */
static inline const char *row_text(Row row, const char *column)
{
    int number = PQfnumber(row.result, column);
    g_assert(number >= 0);
    return PQgetisnull(row.result, row.index, number) ? NULL : PQgetvalue(row.result, row.index, number);
}

/* These read SQL's NULL as "", 0 and false. */
static inline char *row_copy(Row row, const char *column)
{
    const char *text = row_text(row, column);
    return g_strdup(text ? text : "");
}

static inline int64_t row_number(Row row, const char *column)
{
    const char *text = row_text(row, column);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

static inline Oid row_oid(Row row, const char *column)
{
    return (Oid)row_number(row, column);
}

static inline bool row_flag(Row row, const char *column)
{
    return g_strcmp0(row_text(row, column), "t") == 0;
}
