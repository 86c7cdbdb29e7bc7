#include "agent-target/load/generated.h"

#include "agent-target/plan/access.h"
#include "agent-target/plan/contents.h"

static WireRead *read_computed(const void *item)
{
    const WireTable *source = ((const Table *)item)->source;
    WireRead *read = wire_read_new();
    read->table = wire_name(source->name->schema, source->name->name);
    read->as_text = true;
    for (size_t i = 0; i < source->n_columns; i++) {
        if (source->columns[i]->generated)
            WIRE_ADD(read, columns, g_strdup(source->columns[i]->name));
    }
    for (size_t i = 0; i < source->n_key; i++)
        WIRE_ADD(read, columns, g_strdup(source->columns[source->key[i]]->name));
    return read;
}

typedef struct {
    const char *copy;
    Digest digest;
} Hashing;

static bool hash_rows(Session *session, void *data, GError **error)
{
    Hashing *hashing = data;
    return contents_digest(session, hashing->copy, &hashing->digest, error);
}

static bool verify(Job *job, Table *table, Digest expected, GError **error)
{
    g_autoptr(WireRead) read = read_computed(table);
    g_autoptr(GString) sql = g_string_new("COPY (SELECT ");
    for (size_t i = 0; i < read->n_columns; i++)
        sql_append_name(g_string_append(sql, i ? ", " : ""), read->columns[i]);
    g_string_append_printf(sql, " FROM %s) TO STDOUT", table->scope);

    g_autoptr(GError) failure = NULL;
    Hashing found = {sql->str};
    if (!access_read(job->session, job->run, table->destination, hash_rows, &found,
                     &failure)) /* The target's own table may lack the column. */
        return error_has_sqlstate(failure, "42703") || error_pass(error, &failure);
    if (digest_equal(found.digest, expected))
        return true;
    error_set(&failure, ERROR_FAILED, "its generated columns came out differently from what the source has stored");
    error_set_detail(&failure, "They call a function that depends on more than its arguments, or that has changed.");
    error_set_hint(&failure, "Have the source compute them again, by updating its rows, and copy again.");
    report_table_end(table->report, REPORT_FAILED, failure);
    return ledger_set_failed(job->session, table, true, error);
}

bool generated_verify(Job *job, GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    for (size_t i = 0; i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        if (table->source->generates_with_functions && table->state == TABLE_COMPLETED && table->report
            && table_rows_loaded(table) == table_rows_read(table) && g_str_equal(table->destination, table->quoted))
            g_ptr_array_add(tables, table);
    }
    g_autofree Digest *digests = g_new(Digest, tables->len);
    if (!source_read_digests(job->source, tables, read_computed, (size_t)job->options->jobs, digests, error))
        return false;
    for (size_t i = 0; i < tables->len; i++) {
        if (!verify(job, tables->pdata[i], digests[i], error))
            return false;
    }
    return true;
}
