#include "common/codec/batch.h"

enum {
    KEPT_BYTES = 16 * BATCH_FULL_BYTES
};

void rowid_print(GString *text, Rowid rowid)
{
    g_string_append_printf(text, "(%u,%u)", rowid_page(rowid), rowid_item(rowid));
}

Batch *batch_new(void)
{
    Batch *batch = g_new0(Batch, 1);
    batch->data = g_string_new(NULL);
    return batch;
}

void batch_free(Batch *batch)
{
    g_string_free(batch->data, true);
    g_free(batch->rows);
    g_free(batch);
}

void batch_clear(Batch *batch)
{
    batch->count = 0;
    if (batch->data->allocated_len > KEPT_BYTES) {
        g_string_free(batch->data, true);
        batch->data = g_string_new(NULL);
    }
    g_string_truncate(batch->data, 0);
}

void batch_reserve(Batch *batch, size_t count)
{
    if (count <= batch->capacity)
        return;
    batch->capacity = MAX(count, 2 * batch->capacity);
    batch->rows = g_renew(BatchRow, batch->rows, batch->capacity);
}

void batch_append(Batch *batch, const Batch *from, size_t first, size_t end)
{
    size_t start = batch_row_start(from, first);
    batch->format = from->format;
    batch_reserve(batch, batch->count + end - first);
    for (size_t row = first; row < end; row++)
        batch->rows[batch->count++] = (BatchRow){from->rows[row].rowid, batch->data->len + from->rows[row].end - start};
    g_string_append_len(batch->data, from->data->str + start, (gssize)(batch_row_start(from, end) - start));
}
