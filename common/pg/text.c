#include "common/pg/text.h"

#include <inttypes.h>
#include <stdbool.h>

static void append_quoted(GString *sql, const char *text, char quote)
{
    g_string_append_c(sql, quote);
    for (; *text; text++) {
        if (*text == quote)
            g_string_append_c(sql, quote);
        g_string_append_c(sql, *text);
    }
    g_string_append_c(sql, quote);
}

void sql_append_name(GString *sql, const char *name)
{
    append_quoted(sql, name, '"');
}

void sql_append_literal(GString *sql, const char *value)
{
    append_quoted(sql, value, '\'');
}

char *sql_qualified(const char *schema, const char *name)
{
    GString *sql = g_string_new(NULL);
    sql_append_name(sql, schema);
    g_string_append_c(sql, '.');
    sql_append_name(sql, name);
    return g_string_free(sql, false);
}

char *sql_name(const char *name)
{
    GString *sql = g_string_new(NULL);
    sql_append_name(sql, name);
    return g_string_free(sql, false);
}

char *sql_literal(const char *value)
{
    GString *sql = g_string_new(NULL);
    sql_append_literal(sql, value);
    return g_string_free(sql, false);
}

void sql_array_add(GString *array, const char *element)
{
    g_string_truncate(array, array->len - 1);
    if (array->len > 1)
        g_string_append_c(array, ',');
    if (!element) {
        g_string_append(array, "NULL}");
        return;
    }
    g_string_append_c(array, '"');
    for (; *element; element++) {
        if (*element == '"' || *element == '\\')
            g_string_append_c(array, '\\');
        g_string_append_c(array, *element);
    }
    g_string_append(array, "\"}");
}

char *sql_array(char *const *elements)
{
    GString *array = g_string_new("{}");
    for (; *elements; elements++)
        sql_array_add(array, *elements);
    return g_string_free(array, false);
}

const char *sql_number(char *buffer, int64_t number)
{
    g_snprintf(buffer, SQL_NUMBER_SIZE, "%" PRId64, number);
    return buffer;
}
