#include "common/codec/rows.h"

#include "common/codec/lists.h"

enum {
    COUNT_BYTES = 2,
    LENGTH_BYTES = 4,
};

static const uint32_t NULL_LENGTH = UINT32_MAX;
static const uint8_t NULL_TEXT_BYTES[SLACK_BYTES] = "\\N";
static const Span NULL_TEXT = {NULL_TEXT_BYTES, 2};

/* Both splitters put the values `stride` apart. With a stride of 0 they only check the row. */
static bool split_binary(Span row, size_t column_count, Span *values, size_t stride)
{
    if (row.size < COUNT_BYTES || big_endian_load(row.bytes, COUNT_BYTES) != column_count)
        return false;
    size_t at = COUNT_BYTES;
    for (size_t column = 0; column < column_count; column++) {
        if (row.size - at < LENGTH_BYTES)
            return false;
        size_t length = (size_t)big_endian_load(row.bytes + at, LENGTH_BYTES);
        at += LENGTH_BYTES;
        Span value = length == NULL_LENGTH ? (Span){0} : (Span){row.bytes + at, length};
        if (value.size > row.size - at)
            return false;
        values[column * stride] = value;
        at += value.size;
    }
    return at == row.size;
}

static bool split_text(Span row, size_t column_count, Span *values, size_t stride)
{
    if (row.size == 0 || memchr(row.bytes, '\n', row.size) != row.bytes + row.size - 1)
        return false;
    const uint8_t *at = row.bytes, *end = row.bytes + row.size - 1;
    for (size_t column = 0; column < column_count; column++) {
        const uint8_t *tab = memchr(at, '\t', (size_t)(end - at));
        if ((tab == NULL) != (column == column_count - 1))
            return false;
        Span value = {at, (size_t)((tab ? tab : end) - at)};
        values[column * stride] = span_equal(value, NULL_TEXT) ? (Span){0} : value;
        at += value.size + 1;
    }
    return column_count || row.size == 1;
}

bool row_is_whole(RowFormat format, Span row, size_t column_count)
{
    Span ignored;
    return (format == ROW_FORMAT_BINARY ? split_binary : split_text)(row, column_count, &ignored, 0);
}

bool rows_split(const Batch *batch, size_t first, size_t column_count, Slice *slice)
{
    for (size_t i = 0; i < slice->row_count; i++) {
        size_t start = batch_row_start(batch, first + i);
        Span row = {span_of(batch->data).bytes + start, batch->rows[first + i].end - start};
        if (!(batch->format == ROW_FORMAT_BINARY ? split_binary : split_text)(row, column_count, slice->values + i,
                                                                              slice->row_count))
            return false;
    }
    return true;
}

/* Both joiners take the values `stride` apart, and return where the row ends. */
static uint8_t *join_binary(uint8_t *at, const Span *values, size_t column_count, size_t stride)
{
    big_endian_store(at, COUNT_BYTES, column_count);
    at += COUNT_BYTES;
    for (size_t column = 0; column < column_count; column++) {
        Span value = values[column * stride];
        big_endian_store(at, LENGTH_BYTES, value.bytes ? value.size : NULL_LENGTH);
        at += LENGTH_BYTES;
        if (value.bytes)
            at = span_copy(at, value);
    }
    return at;
}

static uint8_t *join_text(uint8_t *at, const Span *values, size_t column_count, size_t stride)
{
    for (size_t column = 0; column < column_count; column++) {
        Span value = values[column * stride].bytes ? values[column * stride] : NULL_TEXT;
        if (column)
            *at++ = '\t';
        at = span_copy(at, value);
    }
    *at++ = '\n';
    return at;
}

static uint64_t joined_size(const Slice *slice, size_t column_count, RowFormat format)
{
    uint64_t size = 0, nulls = 0;
    for (size_t i = 0; i < slice->row_count * column_count; i++) {
        size += slice->values[i].size;
        nulls += slice->values[i].bytes == NULL;
    }
    if (format == ROW_FORMAT_BINARY)
        return size + slice->row_count * (COUNT_BYTES + LENGTH_BYTES * column_count);
    return size + slice->row_count * MAX(column_count, 1) + nulls * NULL_TEXT.size;
}

bool rows_join(const Slice *slice, size_t column_count, Batch *batch)
{
    uint64_t size = joined_size(slice, column_count, batch->format);
    if (size > SLICE_MAX_BYTES || size > BATCH_MAX_BYTES - batch->data->len)
        return false;
    bool binary = batch->format == ROW_FORMAT_BINARY;
    uint8_t *at = wire_extend(batch->data, (size_t)size);
    batch_reserve(batch, batch->count + slice->row_count);
    for (size_t i = 0; i < slice->row_count; i++) {
        uint8_t *end = (binary ? join_binary : join_text)(at, slice->values + i, column_count, slice->row_count);
        /* A tab or a newline in a value would make other columns or rows of it. */
        if (!binary && !row_is_whole(ROW_FORMAT_TEXT, (Span){at, (size_t)(end - at)}, column_count))
            return false;
        batch->rows[batch->count++] = (BatchRow){.end = (size_t)(end - span_of(batch->data).bytes)};
        at = end;
    }
    return true;
}

/* The rowids after the first that do not simply follow the one before. */
typedef struct {
    bool jumps[SLICE_MAX_ROWS];
    uint64_t pages[SLICE_MAX_ROWS]; /* How many pages on each is. */
    uint64_t items[SLICE_MAX_ROWS]; /* Its item on a new page, or else how many items on it is. */
    size_t count;
} Jumps;

void rowids_write(Writer *writer, const BatchRow *rows, size_t count)
{
    Jumps jumps;
    jumps.count = 0;
    for (size_t i = 1; i < count; i++) {
        Rowid before = rows[i - 1].rowid, rowid = rows[i].rowid;
        jumps.jumps[i - 1] = rowid != before + 1;
        if (!jumps.jumps[i - 1])
            continue;
        uint32_t pages = rowid_page(rowid) - rowid_page(before);
        jumps.pages[jumps.count] = pages;
        jumps.items[jumps.count++] = rowid_item(rowid) - (pages ? 0 : rowid_item(before));
    }
    wire_put_varint(writer->head, rowid_page(rows[0].rowid));
    wire_put_varint(writer->head, rowid_item(rows[0].rowid));
    flags_write(writer, jumps.jumps, count - 1);
    integers_write(writer, jumps.pages, jumps.count);
    integers_write(writer, jumps.items, jumps.count);
}

bool rowids_read(Reader *reader, BatchRow *rows, size_t count)
{
    Jumps jumps;
    size_t page, item;
    if (!wire_take_size(&reader->head, UINT32_MAX, &page) || !wire_take_size(&reader->head, UINT32_MAX, &item)
        || !flags_read(reader, jumps.jumps, count - 1, &jumps.count) || !integers_read(reader, jumps.pages, jumps.count)
        || !integers_read(reader, jumps.items, jumps.count))
        return false;
    Rowid rowid = rows[0].rowid = rowid_make((uint32_t)page, (uint32_t)item);
    for (size_t i = 1, jump = 0; i < count; i++) {
        if (jumps.jumps[i - 1]) {
            uint32_t pages = (uint32_t)jumps.pages[jump], items = (uint32_t)jumps.items[jump++];
            rowid = rowid_make(rowid_page(rowid) + pages, items + (pages ? 0 : rowid_item(rowid)));
        } else {
            rowid++;
        }
        rows[i].rowid = rowid;
    }
    return true;
}
