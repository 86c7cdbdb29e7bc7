#include "agent-target/plan/transform.h"

#include "agent-target/plan/types.h"
#include "agent-target/sql.h"
#include "common/pg/columns.h"

/* The fetched values, each named by its number, from which both the source's row and the kept values are made. */
#define RAW "\"fetched row\""

typedef struct {
    const WireColumn *from;
    const char *type;     /* In which expressions see it. */
    size_t number;        /* Among those that are fetched, from 1. It is 0 for one that is not. */
    const WireColumn *to; /* If it is kept. */
} Input;

typedef struct {
    const char *column, *expression;
    char *type;
} Output;

struct Transform {
    Table *table;
    const char *alias; /* The source's row goes by its table's name. */
    bool reads_all;    /* An expression reads that row as a whole. */
    GArray *inputs, *outputs;
    GHashTable *places; /* Of each WireColumn among the inputs. */
    size_t fetched;
};

static void output_clear(void *output)
{
    g_free(((Output *)output)->type);
}

Transform *transform_new(Table *table)
{
    const LoadObject *object = table->load;
    const WireName *name = table->source->root ? table->source->root : table->source->name;
    Transform *transform = g_new(Transform, 1);
    *transform = (Transform){table,
                             object && load_is_named(object) ? pattern_table(object->pattern) : name->name,
                             false,
                             g_array_new(false, false, sizeof(Input)),
                             g_array_new(false, false, sizeof(Output)),
                             g_hash_table_new(NULL, NULL)};
    g_array_set_clear_func(transform->outputs, output_clear);
    return transform;
}

void transform_free(Transform *transform)
{

    g_array_unref(transform->inputs);
    g_array_unref(transform->outputs);
    g_hash_table_unref(transform->places);
    g_free(transform);
}

static Input *input_at(const Transform *transform, size_t index)
{
    return &g_array_index(transform->inputs, Input, index);
}

static Output *output_at(const Transform *transform, size_t index)
{
    return &g_array_index(transform->outputs, Output, index);
}

static Input *input_of(const Transform *transform, const WireColumn *from)
{
    return input_at(transform, GPOINTER_TO_SIZE(g_hash_table_lookup(transform->places, from)));
}

/* A type of the source's users is known here only where the destination has it in the same place. */
void transform_offer(Transform *transform, const WireColumn *from, const WireColumn *to)
{
    bool known = from->type_oid < TYPE_FIRST_LOCAL || transform->table->run->direct_db
        || (to && to != from && g_str_equal(from->type, to->type));
    Input input = {from, known ? from->type : "text"};
    g_hash_table_insert(transform->places, (void *)from, GSIZE_TO_POINTER(transform->inputs->len));
    g_array_append_val(transform->inputs, input);
}

void transform_compute(Transform *transform, const char *column, const char *expression)
{
    Output output = {column, expression};
    g_array_append_val(transform->outputs, output);
}

void transform_fetch(Transform *transform, const WireColumn *from)
{
    input_of(transform, from)->number = ++transform->fetched;
}

void transform_keep(Transform *transform, const WireColumn *from, const WireColumn *to)
{
    input_of(transform, from)->to = to;
}

bool transform_needs_text(const Transform *transform)
{
    for (size_t i = 0; i < transform->inputs->len; i++) {
        const Input *input = input_at(transform, i);
        if (input->number && (input->from->type_oid >= TYPE_FIRST_LOCAL || g_str_has_suffix(input->from->type, "[]")))
            return true;
    }
    return false;
}

/* The statement is alone in its message, so that an expression cannot end it and begin another. */
static PGresult *try_statement(Session *session, const char *settings, const char *sql, GError **error)
{
    PGresult *result = session_runf(session, error, "BEGIN; " TRANSFORM_SETTINGS "%s", settings)
        ? session_query(session, sql, ONE_STATEMENT, error)
        : NULL;
    session_rollback(session);
    return result;
}

/*
 * WHERE takes no aggregate and no set, and OFFSET keeps the planner from computing anything of the NULLs. The name
 * `doubled`, unless it is NULL, is made ambiguous, so that an expression which reads it fails.
 */
static PGresult *try_expression(const Transform *transform, Session *session, const Output *output, const char *doubled,
                                GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT (%s\n) FROM (SELECT ", output->expression);
    for (size_t i = 0; i < transform->inputs->len + (doubled ? 2 : 0); i++) {
        const Input *input = i < transform->inputs->len ? input_at(transform, i) : NULL;
        g_string_append_printf(sql, "%sNULL::%s AS ", i ? ", " : "", input ? input->type : "text");
        sql_append_name(sql, input ? input->from->name : doubled);
    }
    g_autofree char *alias = sql_name(transform->alias);
    g_string_append_printf(sql, " OFFSET 0) AS %s WHERE pg_catalog.num_nulls((%s\n)) >= 0 LIMIT 0", alias,
                           output->expression);
    return try_statement(session, "", sql->str, error);
}

static bool reads_name(const Transform *transform, Session *session, const Output *output, const char *name,
                       bool *reads, GError **error)
{
    g_autoptr(GError) failure = NULL;
    PQclear(try_expression(transform, session, output, name, &failure));
    *reads = error_has_sqlstate(failure, "42702");
    return !failure || error_is(failure, ERROR_FAILED) || error_pass(error, &failure);
}

/* Where no column has the table's name, that name stands for the whole row. */
static bool check_whole_row(Transform *transform, Session *session, const Output *output, GError **error)
{
    const WireTable *source = transform->table->source;
    size_t namesake = columns_find(source->columns, source->n_columns, transform->alias);
    bool reads = false;
    if (namesake < source->n_columns && g_hash_table_contains(transform->places, source->columns[namesake]))
        return true;
    if (!reads_name(transform, session, output, transform->alias, &reads, error))
        return false;
    transform->reads_all |= reads;
    if (!reads || namesake == source->n_columns)
        return true;
    error_set(error, ERROR_FAILED, "column \"%s\" does not exist", transform->alias);
    error_set_sql(error, "42703", NULL);
    return false;
}

static bool refuse_expression(const Transform *transform, const Output *output, GError **failure, GError **error)
{
    const Table *table = transform->table;
    if (!error_is(*failure, ERROR_FAILED))
        return error_pass(error, failure);
    error_set(error, ERROR_REFUSED, "the expression for column %s of %s is wrong: %s", output->column,
              table_destination_label(table), (*failure)->message);
    error_set_detail(error, "It is: %s", output->expression);
    if (error_has_sqlstate(*failure, "42703") && json_array_size(load_list(table->load, "drop")) > 0)
        return error_set_hint(error,
                              "A column under \"drop\" is not fetched. One that only an expression reads need not be "
                              "listed there.");
    return error_hint(*failure) && error_set_hint(error, "%s", error_hint(*failure));
}

bool transform_check(Transform *transform, Session *session, GError **error)
{
    for (size_t i = 0; i < transform->outputs->len; i++) {
        Output *output = output_at(transform, i);
        g_autoptr(GError) failure = NULL;
        g_autoptr(PGresult) shape = try_expression(transform, session, output, NULL, &failure);
        if (shape && PQnfields(shape) != 1)
            error_set(&failure, ERROR_FAILED, "it gives %d values", PQnfields(shape));
        if (failure || !check_whole_row(transform, session, output, &failure))
            return refuse_expression(transform, output, &failure, error);
        if (transform->table->existed)
            continue;
        g_autoptr(PGresult) type = session_query(session, "SELECT format_type($1, $2) AS name",
                                                 PARAMS(NUMBER(PQftype(shape, 0)), NUMBER(PQfmod(shape, 0))), error);
        if (!type)
            return false;
        output->type = row_copy(first_row(type), "name");
    }
    return true;
}

bool transform_reads(const Transform *transform, Session *session, const WireColumn *from, bool *reads, GError **error)
{
    *reads = transform->reads_all;
    for (size_t i = 0; !*reads && i < transform->outputs->len; i++) {
        if (!reads_name(transform, session, output_at(transform, i), from->name, reads, error))
            return false;
    }
    return true;
}

/* As COPY would read it. The cast to regclass is not that, since it takes no OID. */
static char *read_as(const char *text, const char *type)
{
    return g_str_equal(type, "regclass") ? g_strdup_printf("pg_catalog.regclassin(pg_catalog.textout(%s))", text)
                                         : g_strdup_printf("%s::%s", text, type);
}

/* A value goes from one type to another as text, as it does in a COPY. */
static char *kept_value(const Transform *transform, const Input *input)
{
    g_autofree char *raw = g_strdup_printf(RAW ".\"%zu\"", input->number);
    if (transform->table->as_text)
        return read_as(raw, input->to->type);
    if (types_match(input->from, input->to) == TYPES_SAME)
        return g_steal_pointer(&raw);
    return g_strdup_printf("(CASE pg_catalog.num_nulls(%s) WHEN 0 THEN pg_catalog.concat(%s) END)::%s", raw, raw,
                           input->to->type);
}

/* The database would cut spaces off a value that is too long for its varchar. It rejects one that ends otherwise. */
static void append_kept(const Transform *transform, const Input *input, GString *values)
{
    g_autofree char *value = kept_value(transform, input);
    size_t limit = types_length_limit(input->from, input->to);
    if (limit)
        g_string_append_printf(values, "CASE WHEN pg_catalog.length(%s) > %zu THEN %s || '.' ELSE %s END", value, limit,
                               value, value);
    else
        g_string_append(values, value);
}

static void separate(GString *list)
{
    g_string_append(list, list->len ? ", " : "");
}

/* It ends with FROM, which a query for the fetched values is to follow. */
static char *make_insert(const Transform *transform)
{
    g_autoptr(GString) names = g_string_new(NULL), values = g_string_new(NULL);
    for (size_t i = 0; i < transform->inputs->len; i++) {
        const Input *input = input_at(transform, i);
        if (!input->to)
            continue;
        separate(names);
        separate(values);
        sql_append_name(names, input->from->name);
        append_kept(transform, input, values);
    }
    for (size_t i = 0; i < transform->outputs->len; i++) {
        separate(names);
        separate(values);
        sql_append_name(names, output_at(transform, i)->column);
        g_string_append_printf(values, "(%s\n)", output_at(transform, i)->expression);
    }
    return g_strdup_printf(names->len ? "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM "
                                      : "INSERT INTO %s%s SELECT %s FROM ",
                           transform->table->destination, names->str, values->str);
}

/* What follows that query: its columns' names, and the source's row. */
static char *make_insert_end(const Transform *transform)
{
    g_autoptr(GString) numbers = g_string_new(NULL), row = g_string_new(NULL);
    for (size_t i = 0; i < transform->inputs->len; i++) {
        const Input *input = input_at(transform, i);
        if (!input->number)
            continue;
        separate(numbers);
        separate(row);
        g_string_append_printf(numbers, "\"%zu\"", input->number);
        g_autofree char *raw = g_strdup_printf(RAW ".\"%zu\"", input->number);
        g_autofree char *value =
            transform->table->as_text ? read_as(raw, input->type) : g_strconcat(raw, "::", input->type, NULL);
        g_string_append_printf(row, "%s AS ", value);
        sql_append_name(row, input->from->name);
    }
    if (numbers->len == 0)
        return g_strdup(" AS " RAW);
    g_autofree char *alias = sql_name(transform->alias);
    return g_strdup_printf(" AS " RAW " (%s), LATERAL (SELECT %s) AS %s", numbers->str, row->str, alias);
}

static bool check_insert(const Transform *transform, Session *session, GError **error)
{
    const Table *table = transform->table;
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < table->columns->len; i++) {
        separate(values);
        g_string_append_printf(values, "NULL::%s",
                               table->as_text ? "text" : ((const WireColumn *)table->columns->pdata[i])->type);
    }
    g_autofree char *sql =
        g_strdup_printf("EXPLAIN %s(SELECT %s OFFSET 0)%s", table->insert, values->str, table->insert_end);
    g_autoptr(GError) failure = NULL;
    /* Row security that is forced on the owner is lifted for the load. */
    PQclear(try_statement(session, "SET LOCAL row_security = on", sql, &failure));
    if (!error_is(failure, ERROR_FAILED))
        return !failure || error_pass(error, &failure);
    error_set(error, ERROR_REFUSED, "%s cannot take what \"set\" computes: %s", table_destination_label(table),
              failure->message);
    return error_hint(failure) && error_set_hint(error, "%s", error_hint(failure));
}

/* The source's key holds if it arrives as it is, and no other table's rows join these. */
static void append_key(const Transform *transform, GString *definition)
{
    const Table *table = transform->table;
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; i < table->source->n_key; i++) {
        const WireColumn *column = table->source->columns[table->source->key[i]];
        if (table->routed || !g_hash_table_contains(transform->places, column) || !input_of(transform, column)->to)
            return;
        separate(key);
        sql_append_name(key, column->name);
    }
    if (key->len > 0)
        g_string_append_printf(definition, ", PRIMARY KEY (%s)", key->str);
}

static void append_definition(GString *definition, const char *name, const char *type)
{
    separate(definition);
    sql_append_name(definition, name);
    g_string_append_printf(definition, " %s", type);
}

static const Output *find_output(const Transform *transform, const char *column)
{
    for (size_t i = 0; i < transform->outputs->len; i++) {
        if (g_str_equal(output_at(transform, i)->column, column))
            return output_at(transform, i);
    }
    return NULL;
}

/* The source's columns keep their order, and new ones follow. */
static char *define_columns(const Transform *transform)
{
    const WireTable *source = transform->table->source;
    GString *definition = g_string_new(NULL);
    for (size_t i = 0; i < source->n_columns; i++) {
        const WireColumn *column = source->columns[i];
        const Output *output = find_output(transform, column->name);
        g_autofree char *type = output ? g_strdup(output->type) : types_declare(column);
        if (output || g_hash_table_contains(transform->places, column))
            append_definition(definition, column->name, type);
    }
    for (size_t i = 0; i < transform->outputs->len; i++) {
        const Output *output = output_at(transform, i);
        if (columns_find(source->columns, source->n_columns, output->column) == source->n_columns)
            append_definition(definition, output->column, output->type);
    }
    append_key(transform, definition);
    return g_string_free(definition, false);
}

static bool plan_creation(const Transform *transform, Session *session, GError **error)
{
    Table *table = transform->table;
    g_autoptr(PGresult) schema = session_query(session, SQL_SCHEMA_ACCESS, PARAMS(table->place->schema), error);
    if (!schema)
        return false;
    g_autofree char *name = sql_name(table->place->schema), *columns = define_columns(transform);
    if (!row_flag(first_row(schema), "permitted")) {
        error_set(error, ERROR_REFUSED, "%s does not exist, and this role may not create it", table->destination);
        return error_set_hint(error, "Have it created, for example with:\nCREATE TABLE %s (%s);", table->destination,
                              columns);
    }
    g_autofree char *prelude = row_flag(first_row(schema), "present")
        ? g_strdup("")
        : g_strdup_printf("CREATE SCHEMA IF NOT EXISTS %s; ", name);
    table->creation = g_strdup_printf("%sCREATE TABLE IF NOT EXISTS %s (%s);", prelude, table->destination, columns);
    return true;
}

bool transform_finish(Transform *transform, Session *session, GError **error)
{
    Table *table = transform->table;
    if (table->shaped && !table->existed && !plan_creation(transform, session, error))
        return false;
    if (transform->outputs->len == 0 && !table->run->direct_db)
        return true;
    table->insert = make_insert(transform);
    table->insert_end = make_insert_end(transform);
    g_array_set_size(table->length_limits, 0);
    return !table->existed || transform->outputs->len == 0 || check_insert(transform, session, error);
}
