/* Fetches the rows that a difference lacks: those that it lists, or all where it is vast. */
#pragma once

#include "agent-target/compare/difference.h"

/* `packed` is the batch as it came. One decoder can unpack again all that one table's visits were shown, in order. */
typedef bool MissingVisitor(void *data, Table *table, const Batch *batch, ProtobufCBinaryData packed, GError **error);

typedef struct {
    Source *source;
    size_t lane;
    uint32_t fetch_count;
    const Stop *stop;
    MissingVisitor *visit;
    void *data;
} MissingFetch;

/* It uses the difference's missing rows up. */
MUST_CHECK bool missing_fetch(Difference *difference, const MissingFetch *fetch, GError **error);
