#include "agent-target/load/sequences.h"

#include "agent-target/plan/mapping.h"
#include "agent-target/sql.h"
#include "common/base/log.h"
#include "common/pg/bulk.h"

/* Each takes a lock. */
enum {
    SEQUENCES_PER_STATEMENT = 500
};

typedef enum {
    FATE_PLAIN,
    FATE_REDIRECTED, /* Its column's table goes into another, or is held back. */
    FATE_LEFT,       /* Its column is dropped or computed, so the target's sequence is the target's business. */
} Fate;

/* The run's tables by name. A partitioned table has no rows, so one of its partitions stands for it. */
static GHashTable *index_tables(const Run *run)
{
    GHashTable *tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; run->loads && i < run->tables->len; i++) {
        Table *table = run->tables->pdata[i];
        g_hash_table_insert(tables, g_strdup(table->quoted), table);
        for (size_t j = 0; table->source->root && j < table->source->n_ancestors; j++)
            g_hash_table_insert(
                tables, sql_qualified(table->source->ancestors[j]->schema, table->source->ancestors[j]->name), table);
    }
    return tables;
}

static Fate find_fate(const Run *run, GHashTable *tables, const WireSequence *sequence, const Table **table)
{
    if (!run->loads || !sequence->table)
        return FATE_PLAIN;
    g_autofree char *name = sql_qualified(sequence->table->schema, sequence->table->name);
    *table = g_hash_table_lookup(tables, name);
    if (*table && !mapping_keeps(*table, sequence->column))
        return FATE_LEFT;
    return !*table || (*table)->redirected ? FATE_REDIRECTED : FATE_PLAIN;
}

GPtrArray *sequences_list_plain(const Run *run, const WireCloseResponse *closing)
{
    g_autoptr(GHashTable) tables = index_tables(run);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *plain = g_ptr_array_new();
    for (size_t i = 0; i < closing->n_sequences; i++) {
        const Table *table = NULL;
        const WireName *name = closing->sequences[i]->name;
        if (find_fate(run, tables, closing->sequences[i], &table) == FATE_PLAIN
            && g_hash_table_add(seen, sql_qualified(name->schema, name->name)))
            g_ptr_array_add(plain, closing->sequences[i]);
    }
    return plain;
}

static void add_position(Bulk *positions, const Run *run, GHashTable *tables, const WireSequence *sequence)
{
    const Table *table = NULL;
    Fate fate = find_fate(run, tables, sequence, &table);
    bool has_column = sequence->table && (table || fate == FATE_PLAIN);
    g_autoptr(WireName) place = has_column ? load_place(table ? table->load : NULL, sequence->table) : NULL;
    if (fate != FATE_LEFT)
        bulk_add(positions,
                 PARAMS(sequence->name->schema, sequence->name->name, NUMBER(sequence->last_value),
                        BOOLEAN(sequence->is_called), place ? place->schema : NULL, place ? place->name : NULL,
                        sequence->column, BOOLEAN(fate == FATE_REDIRECTED), NUMBER(run->id)));
}

static PGresult *match(Session *session, const Run *run, const WireCloseResponse *closing, GError **error)
{
    g_autoptr(GHashTable) tables = index_tables(run);
    g_autoptr(Bulk) positions = bulk_new(9);
    for (size_t i = 0; i < closing->n_sequences; i++)
        add_position(positions, run, tables, closing->sequences[i]);
    return session_query(session, SQL_SEQUENCES_MATCH, bulk_parameters(positions), error);
}

/* Sets those from `*next` on that fit in a statement. */
static bool set_some(Session *session, Row *next, GError **error)
{
    g_autoptr(Bulk) positions = bulk_new(5);
    for (; next->index < PQntuples(next->result) && bulk_count(positions) < SEQUENCES_PER_STATEMENT; next->index++)
        bulk_add(positions,
                 PARAMS(row_text(*next, "sequence"), row_text(*next, "last_value"), row_text(*next, "is_called"),
                        row_text(*next, "seqincrement"), row_text(*next, "is_shared")));
    g_autofree char *statement = g_strdup_printf("setval for %zu of the source's sequences", bulk_count(positions));
    g_autoptr(GError) failure = NULL;
    int64_t began_us = g_get_monotonic_time();
    g_autoptr(PGresult) denied = session_query(session, SQL_SEQUENCES_SET, bulk_parameters(positions), &failure);
    log_statement(statement, began_us, failure);
    FOR_ROWS(row, denied)
        log_warning("this role may not set a sequence. Grant it UPDATE on that, or have its owner run: %s;",
                    row_text(row, "statement"));
    return denied || error_pass(error, &failure);
}

bool sequences_set(Session *session, const Run *run, const WireCloseResponse *closing, GError **error)
{
    if (closing->n_sequences == 0)
        return true;
    g_autoptr(PGresult) wanted = match(session, run, closing, error);
    bool set = wanted != NULL;
    for (Row next = first_row(wanted); set && next.index < PQntuples(wanted);)
        set = set_some(session, &next, error);
    return set || error_wrap(error, "could not set the sequences");
}
