/* Asks the source to sum up its rows, so that they can be compared without being sent. */
#pragma once

#include "agent-target/link/source.h"
#include "common/codec/sketch.h"

/*
 * Sets `tallies[i]` to that of the read which `make_read` makes of `items[i]`. It uses every job's lane. `remember` is
 * as in DigestRequest.
 */
typedef WireRead *ReadMaker(const void *item);
MUST_CHECK bool summaries_read_tallies(Source *source, const GPtrArray *items, ReadMaker *make_read, size_t jobs,
                                       bool remember, Tally *tallies, GError **error);

/* Neighbouring ranges of one table, as far as they have been read. */
typedef struct {
    const Range *first, *last;
} Reach;

WireRead *reach_read(Reach reach);

/* The source's rows that are to be subtracted from a sketch. It takes over `reaches`. */
typedef struct SketchOrder SketchOrder;
SketchOrder *sketch_order_new(Sketch *sketch, GArray *reaches);
void sketch_order_free(SketchOrder *order);

/* It uses every job's lane. */
MUST_CHECK bool summaries_subtract_sketches(Source *source, const GPtrArray *orders, size_t jobs, GError **error);

/* As large_objects_list. */
MUST_CHECK GArray *summaries_read_large_objects(Source *source, bool no_owner, GError **error);
