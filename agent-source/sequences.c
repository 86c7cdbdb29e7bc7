#include "agent-source/sequences.h"

#include "agent-source/sql.h"

static WireSequence *read_sequence(const Relation *relation, Session *session, GError **error)
{
    g_autofree char *guard = relation_name_guard(relation);
    g_autofree char *sql = g_strdup_printf("SELECT last_value, is_called FROM %s WHERE %s", relation->quoted, guard);
    g_autoptr(PGresult) position = session_query(session, sql, NO_PARAMS, error);
    if (!position) {
        relation_explain_failure(relation, error);
        return NULL;
    }
    WireSequence *sequence = wire_sequence_new();
    sequence->name = wire_name(relation->schema, relation->name);
    sequence->last_value = row_number(first_row(position), "last_value");
    sequence->is_called = row_flag(first_row(position), "is_called");
    return sequence;
}

bool sequences_read(const Selection *selection, Session *session, WireCloseResponse *response, GError **error)
{
    g_autoptr(GHashTable) by_oid = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        if (relation->kind != 'S' || !selection_brings(selection, relation))
            continue;
        WireSequence *sequence = read_sequence(relation, session, error);
        if (!sequence)
            return false;
        WIRE_ADD(response, sequences, sequence);
        g_hash_table_insert(by_oid, GUINT_TO_POINTER(relation->oid), sequence);
    }
    if (response->n_sequences == 0)
        return true;

    g_autoptr(PGresult) owners = session_query(session, SQL_SEQUENCE_OWNERS, NO_PARAMS, error);
    FOR_ROWS(row, owners) {
        WireSequence *sequence = g_hash_table_lookup(by_oid, GUINT_TO_POINTER(row_oid(row, "sequence")));
        const Relation *table = selection_find(selection, row_oid(row, "relation"));
        if (!sequence || !table || !table->chosen)
            continue;
        if (sequence->table) {
            sequence = wire_copy(sequence);
            WIRE_ADD(response, sequences, sequence);
            wire_free(sequence->table);
            g_free(sequence->column);
        }
        sequence->table = wire_name(table->schema, table->name);
        sequence->column = row_copy(row, "name");
    }
    return owners != NULL;
}
