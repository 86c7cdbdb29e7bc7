/* A made-up catalog for the tests and the fuzz target that turn requests into SQL. */
#pragma once

#include "agent-source/read_query.h"

enum {
    SAMPLE_MAX_NAME_BYTES = 63 /* PostgreSQL's limit. */
};

/* The places of its tables. */
enum {
    SAMPLE_KEYED,   /* s.t, with a key of one column, an array and a generated column. */
    SAMPLE_AWKWARD, /* Quotes in its names, a key of two columns, a column that needs text, and a condition. */
    SAMPLE_KEYLESS, /* It has no columns either. */
    SAMPLE_LARGE_OBJECTS,
};

const Catalog *sample_catalog(void);

/* Appends the literals of `sql` to `literals`, if given, and returns the rest. NULL if a quote is not closed. */
char *sample_split_sql(const char *sql, GPtrArray *literals);

/* Whether the query differs only inside literals from the one for the same read with empty key values. */
bool sample_is_only_literals(const WireRead *read, const ReadQuery *query);
