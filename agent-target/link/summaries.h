/* Asks the source to sum up its rows, so that they can be compared without being sent. */
#pragma once

#include "agent-target/link/source.h"
#include "common/codec/sketch.h"

/* Sets `tallies[i]` to that of the read which `make_read` makes of `items[i]`. It uses every job's lane. */
typedef WireRead *ReadMaker(const void *item);
MUST_CHECK bool summaries_read_tallies(Source *source, const GPtrArray *items, ReadMaker *make_read, size_t jobs,
                                       Tally *tallies, GError **error);

/* The packed cells of a sketch of the parts of `ranges` that have been read. */
MUST_CHECK GString *summaries_read_sketch(Source *source, size_t lane, const GPtrArray *ranges, SketchShape shape,
                                          const Stop *stop, GError **error);

/* As large_objects_list. */
MUST_CHECK GArray *summaries_read_large_objects(Source *source, bool no_owner, GError **error);
