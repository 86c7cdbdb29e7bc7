/* Copies rows into a table, and sifts out those that the database rejects. */
#pragma once

#include "agent-target/ledger/run.h"
#include "common/pg/session.h"

typedef struct {
    size_t row;
    GError *error;
} Reject;

/* An array of Reject that frees their errors. */
GArray *rejects_new(void);

/* What is known of how often a table's rows are rejected. It starts zeroed. */
typedef struct {
    size_t usual_gap; /* Rows between two rejects, or 0 before the first. */
    size_t since_reject;
    bool uncapped; /* Its rows are counted as errors already, so the run's cap does not stop it. */
    size_t ahead;  /* The rows that an open COPY has had. Whoever rolls that back sets this to 0. */
} Sifter;

enum {
    SIFTER_MAX_REJECTS = 2000
};

/* Begins a transaction in which rows can be written, or makes the one in progress such a transaction. */
MUST_CHECK bool sifter_prepare(Session *session, const Run *run, GError **error);

/*
 * While a table's rows go in whole, the database can take the first `end` of a batch that is still growing. The session
 * then serves nothing else until sifter_write, from row 0 to at least `end`, or a rollback.
 */
bool sifter_may_write_ahead(const Sifter *sifter, const Table *table);
MUST_CHECK bool sifter_write_ahead(Sifter *sifter, Session *session, const Table *table, const Batch *batch, size_t end,
                                   GError **error);

/*
 * Writes the rows from `first` up to `*end`. Each reject is added to `rejects` and counted in the table's errors.
 * It stops early, and lowers `*end`, after SIFTER_MAX_REJECTS or when those errors exceed `cap` or the run's
 * exceed its own. A fault that is not a row's is an error.
 */
MUST_CHECK bool sifter_write(Sifter *sifter, Session *session, Table *table, const Batch *batch, size_t first,
                             size_t *end, uint64_t cap, GArray *rejects, GError **error);
