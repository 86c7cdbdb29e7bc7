#include "agent-target/load/sequences.h"

#include "agent-target/sql.h"
#include "common/base/log.h"
#include "common/pg/bulk.h"

/* Each takes a lock. */
enum {
    SEQUENCES_PER_STATEMENT = 500
};

bool sequences_set(Session *session, int run_id, const WireCloseResponse *closing, GError **error)
{
    for (size_t next = 0; next < closing->n_sequences;) {
        g_autoptr(Bulk) positions = bulk_new(8);
        for (; next < closing->n_sequences && bulk_count(positions) < SEQUENCES_PER_STATEMENT; next++) {
            const WireSequence *sequence = closing->sequences[next];

            bulk_add(positions,
                     PARAMS(sequence->name->schema, sequence->name->name, NUMBER(sequence->last_value),
                            BOOLEAN(sequence->is_called), sequence->table ? sequence->table->schema : NULL,
                            sequence->table ? sequence->table->name : NULL, sequence->column, NUMBER(run_id)));
        }
        g_autoptr(PGresult) denied = session_query(session, SQL_SEQUENCES_SET, bulk_parameters(positions), error);
        if (!denied)
            return error_wrap(error, "could not set the sequences");
        FOR_ROWS(row, denied)
            log_warning("a sequence belongs to another role, which should run: %s", row_text(row, "statement"));
    }
    return true;
}
