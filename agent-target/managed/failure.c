#include "agent-target/managed/failure.h"

#include <inttypes.h>

#include "agent-target/managed/order.h"
#include "common/base/log.h"

enum {
    NAMED_TABLES = 5
};

static bool exceeds_own_cap(const Job *job, const Table *table)
{
    return table->errors > properties_error_cap(job->properties, table->dotted);
}

bool failure_exceeds_cap(const Job *job, const Table *table)
{
    return exceeds_own_cap(job, table) || (table->errors > 0 && run_has_too_many_errors(job->run));
}

bool failure_describe_cap(const Job *job, const Table *table, GError **error)
{
    if (exceeds_own_cap(job, table))
        error_set(error, ERROR_FAILED, "its rejected rows exceed BULK_MAX_ERRORS (%" PRIu64 ")",
                  properties_error_cap(job->properties, table->dotted));
    else
        error_set(error, ERROR_FAILED, "the run's rejected rows exceed --max-errors (%" PRIu64 ")",
                  job->run->max_errors);
    return false;
}

static bool aborts(const Job *job, const Table *failed)
{
    const char *chosen = job->options->on_error;
    return run_has_too_many_errors(job->run) || (chosen ? g_str_equal(chosen, "abort") : load_aborts(failed->load));
}

static bool is_outstanding(const Table *table)
{
    return table_is_loading(table) || (table->awaits_repair && !table->skipped_for);
}

void failure_spread(const Job *job, const Table *failed)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    if (aborts(job, failed))
        g_ptr_array_extend(tables, job->run->tables, NULL, NULL);
    else
        order_find_dependents(failed, is_outstanding, tables);
    for (size_t i = 0; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        const Table *none = NULL;
        /* Large objects have no report where there are none. */
        if (!table->report || !is_outstanding(table)
            || !atomic_compare_exchange_strong(&table->skipped_for, &none, failed))
            continue;
        g_autoptr(GError) why = NULL;
        error_set(&why, ERROR_FAILED, "it is skipped because %s failed", failed->label);
        report_table_end(table->report, REPORT_SKIPPED, why);
    }
}

void failure_give_up(const Job *job, Table *table, const GError *why)
{
    if (atomic_exchange(&table->given_up, true))
        return;
    if (table->report)
        report_table_end(table->report, REPORT_GIVEN_UP, why);
    failure_spread(job, table);
}

static void list_for_cause(const Table *cause, const GPtrArray *skipped, GString *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "Skipped because %s failed:", cause->label);
    for (size_t i = 0; i < MIN(skipped->len, NAMED_TABLES); i++)
        g_string_append_printf(line, "%s %s", i ? "," : "", ((const Table *)skipped->pdata[i])->label);
    if (skipped->len > NAMED_TABLES)
        g_string_append_printf(line, " and %u more", skipped->len - NAMED_TABLES);
    g_autofree char *printable = log_printable(line->str);
    g_string_append_printf(text, "%s.\n", printable);
}

size_t failure_list_skipped(const Run *run, GString *text)
{
    g_autoptr(GHashTable) by_cause = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    size_t count = 0;
    for (size_t i = 0; i < run->tables->len; i++) {
        Table *table = run->tables->pdata[i];
        void *cause = (void *)table->skipped_for;
        if (!table_is_skipped(table))
            continue;
        if (!g_hash_table_contains(by_cause, cause))
            g_hash_table_insert(by_cause, cause, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_cause, cause), table);
        count++;
    }
    for (size_t i = 0; i < run->tables->len; i++) {
        if (g_hash_table_contains(by_cause, run->tables->pdata[i]))
            list_for_cause(run->tables->pdata[i], g_hash_table_lookup(by_cause, run->tables->pdata[i]), text);
    }
    return count;
}
