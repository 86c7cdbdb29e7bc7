/* Writing names and values into SQL. All of it assumes a session of session.h. */
#pragma once

#include <glib.h>
#include <stdint.h>

void sql_append_name(GString *sql, const char *name);
void sql_append_literal(GString *sql, const char *value);

/* The quoted form of `schema`.`name`. */
char *sql_qualified(const char *schema, const char *name);
char *sql_name(const char *name);
char *sql_literal(const char *value);

/* Adds an element, which may be NULL, to the text of an array that began as "{}". */
void sql_array_add(GString *array, const char *element);

/* The text of an array of the strings. */
char *sql_array(char *const *elements);

enum {
    SQL_NUMBER_SIZE = 24
};
const char *sql_number(char *buffer, int64_t number);

/* A number as a parameter. It lasts until the end of the enclosing block. */
#define NUMBER(number) sql_number((char[SQL_NUMBER_SIZE]){0}, (int64_t)(number))
#define BOOLEAN(value) ((value) ? "t" : "f")
