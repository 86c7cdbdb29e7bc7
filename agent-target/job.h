/* What the parts of a copy or a retry share. */
#pragma once

#include "agent-target/ledger/ledger.h"
#include "agent-target/ledger/properties.h"
#include "agent-target/link/source.h"

typedef struct {
    const TargetOptions *options;
    bool retrying; /* The command is retry. */
    Report *report;
    Link *link;

    /* These belong to one attempt. A new connection to the database, or a new lease, begins another. */
    Session *session; /* It has the lock, and belongs to the main thread. */
    bool has_ledger;
    Properties *properties;
    Run *run;
    Source *source;
    bool may_truncate;
    size_t unfinished; /* Steps that failed and keys that do not hold. */
} Job;
