/* Rows as COPY reads and writes them, each with its rowid. */
#pragma once

#include "common/base/error.h"

/* A ctid's page in the upper half and its item in the lower, so that rowids compare as numbers. */
typedef uint64_t Rowid;

static inline Rowid rowid_make(uint32_t page, uint32_t item)
{
    return (Rowid)page << 32 | item;
}

static inline uint32_t rowid_page(Rowid rowid)
{
    return (uint32_t)(rowid >> 32);
}

static inline uint32_t rowid_item(Rowid rowid)
{
    return (uint32_t)rowid;
}

/* Appends "(page,item)". */
void rowid_print(GString *text, Rowid rowid);

typedef enum {
    /* A 16-bit field count, then each field's 32-bit length (-1 for NULL) and bytes. No file header or trailer. */
    ROW_FORMAT_BINARY,
    /* Escaped fields with tabs between them, then a newline. A row without columns is just the newline. */
    ROW_FORMAT_TEXT,
} RowFormat;

enum {
    BATCH_MAX_ROWS = 1000000,
    BATCH_MAX_COLUMNS = 1600,
    /* A batch ends with the row that takes it to this size, however few rows it has. */
    BATCH_FULL_BYTES = 4 << 20,
    /* PostgreSQL itself sends no row above 1 GiB. */
    BATCH_MAX_BYTES = BATCH_FULL_BYTES + (1 << 30),
};

typedef struct {
    Rowid rowid;
    size_t end; /* Where the row ends in `data`. It starts where the one before it ends. */
} BatchRow;

typedef struct {
    RowFormat format;
    GString *data;
    BatchRow *rows; /* In ascending rowid order. */
    size_t count, capacity;
} Batch;

Batch *batch_new(void);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Empties the batch. Memory that an outsized row took is given back. */
void batch_clear(Batch *batch);

/* Makes room in `rows` for `count` rows in all. */
void batch_reserve(Batch *batch, size_t count);

/* Makes a row of what has been appended to `data` since the last row. */
static inline void batch_end_row(Batch *batch, Rowid rowid)
{
    if (batch->count == batch->capacity)
        batch_reserve(batch, batch->count + 1);
    batch->rows[batch->count++] = (BatchRow){rowid, batch->data->len};
}

/* Where a row starts in `data`. `row` may be the count, which gives the end of the last row. */
static inline size_t batch_row_start(const Batch *batch, size_t row)
{
    return row ? batch->rows[row - 1].end : 0;
}

/* Appends rows [first, end) of `from`. */
void batch_append(Batch *batch, const Batch *from, size_t first, size_t end);
