#include "agent-target/load/generated.h"

#include "agent-target/link/summaries.h"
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

static bool compare(Job *job, Table *table, Digest expected, GPtrArray *different, GError **error)
{
    g_autoptr(WireRead) read = read_computed(table);
    g_autoptr(GString) sql = g_string_new("COPY (SELECT ");
    for (size_t i = 0; i < read->n_columns; i++)
        sql_append_name(g_string_append(sql, i ? ", " : ""), read->columns[i]);
    g_string_append_printf(sql, " FROM %s) TO STDOUT", table->scope);

    g_autoptr(GError) failure = NULL;
    Hashing found = {sql->str};
    if (!access_read(job->session, job->run, table->destination, hash_rows, &found, &failure))
        return error_has_sqlstate(failure, "42703")
            || error_pass(error, &failure); /* The target may lack the column. */
    if (!digest_equal(found.digest, expected))
        g_ptr_array_add(different, table);
    return true;
}

GPtrArray *generated_find_different(Job *job, const GPtrArray *tables, GError **error)
{
    g_autoptr(GPtrArray) computing = g_ptr_array_new(), different = g_ptr_array_new();
    for (size_t i = 0; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        if (table->source->generates_with_functions && !table->routed && !*table->transform)
            g_ptr_array_add(computing, table);
    }
    g_autofree Tally *tallies = g_new(Tally, computing->len);
    bool compared = summaries_read_tallies(job->source, computing, read_computed, (size_t)job->options->jobs, false,
                                           tallies, error);
    for (size_t i = 0; compared && i < computing->len; i++)
        compared = compare(job, computing->pdata[i], tallies[i].digest, different, error);
    return compared ? g_steal_pointer(&different) : NULL;
}

bool generated_verify(Job *job, GError **error)
{
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    for (size_t i = 0; i < job->run->tables->len; i++) {
        Table *table = job->run->tables->pdata[i];
        if (table->state == TABLE_COMPLETED && table_rows_loaded(table) == table_rows_read(table))
            g_ptr_array_add(whole, table);
    }
    g_autoptr(GPtrArray) different = generated_find_different(job, whole, error);
    for (size_t i = 0; different && i < different->len; i++) {
        Table *table = different->pdata[i];
        g_autoptr(GError) why = NULL;
        error_set(&why, ERROR_FAILED, "its generated columns came out differently from what the source has stored");
        error_set_detail(&why, "They call a function that depends on more than its arguments, or that has changed.");
        error_set_hint(&why, "Have the source compute them again, by updating its rows, and copy again.");
        report_table_end(table->report, REPORT_FAILED, why);
        if (!ledger_set_failed(job->session, table, true, error))
            return false;
    }
    return different != NULL;
}
