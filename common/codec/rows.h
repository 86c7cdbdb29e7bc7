/* Takes COPY rows apart into a slice's values and puts them together again. Also codes their rowids. */
#pragma once

#include "common/codec/batch.h"
#include "common/codec/column.h"

/* Whether the bytes are one row with that many columns. */
bool row_is_whole(RowFormat format, Span row, size_t column_count);

/* Points the slice's values at the batch's rows from `first` on, which must have slack. Fails unless each is whole. */
MUST_CHECK bool rows_split(const Batch *batch, size_t first, size_t column_count, Slice *slice);

/* Appends the slice's rows to the batch, without rowids. Fails if they are larger than a slice, or not whole. */
MUST_CHECK bool rows_join(const Slice *slice, size_t column_count, Batch *batch);

void rowids_write(Writer *writer, const BatchRow *rows, size_t count);
MUST_CHECK bool rowids_read(Reader *reader, BatchRow *rows, size_t count);
