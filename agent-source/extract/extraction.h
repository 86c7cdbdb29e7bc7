/* Extractions of one export, each from the lease of the one before if that still holds. */
#pragma once

#include "agent-source/extract/monitor.h"

typedef struct {
    const SourceOptions *options;
    Export *export;
    Monitor *monitor;

    Lease *lease;
    WireIdentity *identity;
    DumpFile *dump;
    SubsetRules *chosen; /* The rules whose rows the lease has, or NULL. */
} Extraction;

/* Chooses by `rules`, which are NULL for the whole export, writes the file and prints the counts. */
MUST_CHECK bool extraction_run(Extraction *extraction, SubsetRules *rules, GError **error);

/* Gives the lease up. */
void extraction_clear(Extraction *extraction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Extraction, extraction_clear)
