#include "agent-source/sequences.h"

#include "agent-source/sql.h"
#include "common/pg/positions.h"

static bool read_positions(const Selection *selection, Session *session, WireCloseResponse *response,
                           GHashTable *by_oid, GError **error)
{
    g_autoptr(GPtrArray) relations = g_ptr_array_new(), scopes = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < selection->relations->len; i++) {
        Relation *relation = selection->relations->pdata[i];
        if (relation->kind != 'S' || !selection_brings(selection, relation))
            continue;
        g_autofree char *guard = relation_name_guard(relation);
        g_ptr_array_add(relations, relation);
        g_ptr_array_add(scopes, g_strdup_printf("%s WHERE %s", relation->quoted, guard));
    }
    g_autoptr(GArray) positions = positions_read(session, scopes, error);
    for (guint i = 0; positions && i < positions->len; i++) {
        const Relation *relation = relations->pdata[i];
        Position *position = &g_array_index(positions, Position, i);
        if (position->failure)
            return relation_explain_failure(relation, &position->failure) || error_pass(error, &position->failure);
        WireSequence *sequence = wire_sequence_new();
        sequence->name = wire_name(relation->schema, relation->name);
        sequence->last_value = position->last_value;
        sequence->is_called = position->is_called;
        WIRE_ADD(response, sequences, sequence);
        g_hash_table_insert(by_oid, GUINT_TO_POINTER(relation->oid), sequence);
    }
    return positions != NULL;
}

bool sequences_read(const Selection *selection, Session *session, WireCloseResponse *response, GError **error)
{
    g_autoptr(GHashTable) by_oid = g_hash_table_new(NULL, NULL);
    if (!read_positions(selection, session, response, by_oid, error))
        return false;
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
