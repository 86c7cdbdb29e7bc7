/* Batches as a header and slices. docs/batch-format.md describes the bytes. */
#include "common/codec/codec.h"

#include "common/codec/planner.h"
#include "common/codec/rows.h"

enum {
    FLAG_TEXT = 1,
    FLAG_NEW_TABLE = 2,
    FLAG_NEW_FRAME = 4,
    ALL_FLAGS = 7,
};

enum {
    MAX_DICTIONARY_BYTES = 2 << 20,
    /* A larger row is a slice of its own, and is neither taken apart nor copied. */
    MAX_SPLIT_ROW_BYTES = SLICE_MAX_BYTES / 4,
    /* A larger batch gets at most the default effort, or a gigabyte would hold up its call for minutes. */
    OUTSIZED_BYTES = 4 * BATCH_FULL_BYTES,
};

/* What an encoder and its decoder both keep. */
typedef struct {
    uint64_t batch_number; /* That of the next batch. Batch 0 starts everything afresh. */
    ColumnState *columns;
    size_t column_count;
    Slice slice;
    size_t slice_capacity;
} Shared;

struct Encoder {
    Shared shared;
    Writer *writer;
    Planner *planner;
    int effort, frame_effort;
    bool new_table;
};

struct Decoder {
    Shared shared;
    Reader *reader;
};

static void clear_columns(Shared *shared)
{
    for (size_t i = 0; i < shared->column_count; i++)
        column_state_clear(&shared->columns[i]);
}

static void shared_clear(Shared *shared)
{
    clear_columns(shared);
    g_free(shared->columns);
    g_free(shared->slice.values);
    g_free(shared->slice.numbers);
    g_clear_pointer(&shared->slice.memory, memory_free);
}

static void shared_restart(Shared *shared)
{
    clear_columns(shared);
    g_clear_pointer(&shared->slice.memory, memory_free);
    shared->slice.memory = memory_new();
}

static void shared_start_table(Shared *shared, size_t column_count)
{
    clear_columns(shared);
    g_free(shared->columns);
    shared->columns = g_new0(ColumnState, column_count);
    shared->column_count = column_count;
}

static size_t max_slice_rows(const Shared *shared)
{
    return MIN((size_t)SLICE_MAX_ROWS, SLICE_MAX_VALUES / MAX(shared->column_count, 1));
}

/* Empties the dictionaries of the columns that hold at least their share, until the rest are within the budget. */
static void trim_dictionaries(Shared *shared)
{
    for (;;) {
        size_t total = 0, holders = 0;
        for (size_t i = 0; i < shared->column_count; i++) {
            size_t size = column_state_size(&shared->columns[i]);
            total += size;
            holders += size > 0;
        }
        if (total <= MAX_DICTIONARY_BYTES)
            return;
        for (size_t i = 0; i < shared->column_count; i++) {
            if (column_state_size(&shared->columns[i]) * holders >= total)
                column_state_clear(&shared->columns[i]);
        }
    }
}

static Slice *shared_start_slice(Shared *shared, size_t row_count)
{
    trim_dictionaries(shared);
    size_t value_count = row_count * MAX(shared->column_count, 1);
    Slice *slice = &shared->slice;
    if (value_count > shared->slice_capacity) {
        slice->values = g_renew(Span, slice->values, value_count);
        slice->numbers = g_renew(uint64_t, slice->numbers, value_count);
        shared->slice_capacity = value_count;
    }
    slice->row_count = row_count;
    return slice;
}

static bool rowids_ascend(const Batch *batch)
{
    for (size_t row = 1; row < batch->count; row++) {
        if (batch->rows[row].rowid <= batch->rows[row - 1].rowid)
            return false;
    }
    return true;
}

static Span row_bytes(const Batch *batch, size_t row)
{
    size_t start = batch_row_start(batch, row);
    return (Span){span_of(batch->data).bytes + start, batch->rows[row].end - start};
}

Encoder *encoder_new(void)
{
    Encoder *encoder = g_new0(Encoder, 1);
    encoder->writer = writer_new();
    encoder->planner = planner_new();
    encoder->effort = CODEC_DEFAULT_EFFORT;
    return encoder;
}

void encoder_free(Encoder *encoder)
{
    shared_clear(&encoder->shared);
    writer_free(encoder->writer);
    planner_free(encoder->planner);
    g_free(encoder);
}

void encoder_start_table(Encoder *encoder, const uint32_t *types, size_t column_count)
{
    shared_start_table(&encoder->shared, column_count);
    planner_start_table(encoder->planner, types, column_count);
    encoder->new_table = true;
}

void encoder_restart(Encoder *encoder)
{
    encoder->shared.batch_number = 0;
}

void encoder_set_effort(Encoder *encoder, int effort)
{
    encoder->effort = CLAMP(effort, CODEC_MIN_EFFORT, CODEC_MAX_EFFORT);
}

static void write_header(Encoder *encoder, const Batch *batch, GString *packed)
{
    Shared *shared = &encoder->shared;
    int effort = batch->data->len > OUTSIZED_BYTES ? MIN(encoder->effort, CODEC_DEFAULT_EFFORT) : encoder->effort;
    bool first = shared->batch_number == 0, new_table = first || encoder->new_table;
    bool new_frame = first || effort != encoder->frame_effort;
    if (first)
        shared_restart(shared);
    if (new_frame)
        writer_restart(encoder->writer, effort);
    encoder->frame_effort = effort;
    encoder->new_table = false;

    wire_put_varint(packed, shared->batch_number++);
    wire_put_varint(packed,
                    (batch->format == ROW_FORMAT_TEXT ? FLAG_TEXT : 0U) | (new_table ? FLAG_NEW_TABLE : 0U)
                        | (new_frame ? FLAG_NEW_FRAME : 0U));
    if (new_table)
        wire_put_varint(packed, shared->column_count);
    wire_put_varint(packed, batch->count);
}

static bool read_header(Decoder *decoder, Span *packed, Batch *batch, size_t *row_count)
{
    Shared *shared = &decoder->shared;
    uint64_t number;
    size_t flags, column_count;
    if (!wire_take_varint(packed, &number) || !wire_take_size(packed, ALL_FLAGS, &flags))
        return false;
    if (number == 0 ? (flags | FLAG_TEXT) != ALL_FLAGS : number != shared->batch_number)
        return false;
    if (number == 0)
        shared_restart(shared);
    if (flags & FLAG_NEW_FRAME)
        reader_restart(decoder->reader);
    if (flags & FLAG_NEW_TABLE) {
        if (!wire_take_size(packed, BATCH_MAX_COLUMNS, &column_count))
            return false;
        shared_start_table(shared, column_count);
    }
    shared->batch_number = number + 1;
    batch->format = flags & FLAG_TEXT ? ROW_FORMAT_TEXT : ROW_FORMAT_BINARY;
    return wire_take_size(packed, BATCH_MAX_ROWS, row_count) && *row_count > 0;
}

static bool write_large_row(Encoder *encoder, const Batch *batch, size_t row, GString *packed)
{
    Span bytes = row_bytes(batch, row);
    if (!row_is_whole(batch->format, bytes, encoder->shared.column_count))
        return false;
    wire_put_varint(packed, batch->rows[row].rowid);
    wire_put_varint(packed, bytes.size);
    writer_pass(encoder->writer, bytes, packed);
    return true;
}

static bool read_large_row(Decoder *decoder, Span *packed, Batch *batch)
{
    Rowid rowid;
    size_t size;
    if (!wire_take_varint(packed, &rowid) || !wire_take_size(packed, BATCH_MAX_BYTES - batch->data->len, &size)
        || !reader_pass(decoder->reader, packed, size, batch->data))
        return false;
    batch_end_row(batch, rowid);
    return row_is_whole(batch->format, row_bytes(batch, batch->count - 1), decoder->shared.column_count);
}

static bool write_slice(Encoder *encoder, const Batch *batch, size_t first, size_t row_count, GString *packed)
{
    Shared *shared = &encoder->shared;
    Slice *slice = shared_start_slice(shared, row_count);
    if (!rows_split(batch, first, shared->column_count, slice))
        return false;
    for (size_t column = 0; column < shared->column_count; column++) {
        Present present;
        column_gather(slice, column, &present);
        const Plan *plan = planner_plan(encoder->planner, slice, &present, encoder->frame_effort);
        size_t before = writer_guess_size(encoder->writer);
        if (column_write(encoder->writer, slice, &present, plan, &shared->columns[column]))
            planner_note_size(encoder->planner, &present, writer_guess_size(encoder->writer) - before);
        else
            planner_discard(encoder->planner, column);
    }
    rowids_write(encoder->writer, batch->rows + first, row_count);
    writer_finish(encoder->writer, packed);
    return true;
}

static bool read_slice(Decoder *decoder, Span *packed, size_t row_count, Batch *batch)
{
    Shared *shared = &decoder->shared;
    Slice *slice = shared_start_slice(shared, row_count);
    if (!reader_start(decoder->reader, packed))
        return false;
    for (size_t column = 0; column < shared->column_count; column++) {
        if (!column_read(decoder->reader, slice, column, &shared->columns[column]))
            return false;
    }
    return rows_join(slice, shared->column_count, batch)
        && rowids_read(decoder->reader, batch->rows + batch->count - row_count, row_count)
        && reader_finished(decoder->reader);
}

/* How many rows from `first` on make the next slice, or 0 if that row is too large for one. */
static size_t count_slice_rows(const Shared *shared, const Batch *batch, size_t first)
{
    /* Equal shares leave no short slice at the end. */
    size_t left = batch->count - first, slices = (left - 1) / max_slice_rows(shared) + 1;
    size_t most = (left - 1) / slices + 1, start = batch_row_start(batch, first), count = 0;
    while (count < most && row_bytes(batch, first + count).size <= MAX_SPLIT_ROW_BYTES
           && batch->rows[first + count].end - start <= SLICE_MAX_BYTES)
        count++;
    return count;
}

static bool write_rows(Encoder *encoder, const Batch *batch, GString *packed)
{
    for (size_t first = 0; first < batch->count;) {
        size_t count = count_slice_rows(&encoder->shared, batch, first);
        wire_put_varint(packed, count);
        if (!(count ? write_slice(encoder, batch, first, count, packed)
                    : write_large_row(encoder, batch, first, packed)))
            return false;
        first += MAX(count, 1);
    }
    return true;
}

static bool read_rows(Decoder *decoder, Span *packed, size_t row_count, Batch *batch)
{
    while (batch->count < row_count) {
        size_t count;
        if (!wire_take_size(packed, MIN(row_count - batch->count, max_slice_rows(&decoder->shared)), &count)
            || !(count ? read_slice(decoder, packed, count, batch) : read_large_row(decoder, packed, batch)))
            return false;
    }
    return true;
}

/* Empties `packed`, and gives back what an outsized batch made it take. */
static void clear_packed(GString *packed)
{
    g_string_truncate(packed, 0);
    if (packed->allocated_len > OUTSIZED_BYTES) {
        packed->allocated_len = SLICE_MAX_BYTES;
        packed->str = g_realloc(packed->str, packed->allocated_len);
    }
}

bool encoder_encode(Encoder *encoder, const Batch *batch, GString *packed, GError **error)
{
    size_t column_count = encoder->shared.column_count;
    clear_packed(packed);
    if (batch->count == 0 || batch->count > BATCH_MAX_ROWS || column_count > BATCH_MAX_COLUMNS
        || batch->data->len > BATCH_MAX_BYTES)
        return error_set(error, ERROR_FAILED, "could not encode a batch of %zu rows, %zu columns and %zu bytes",
                         batch->count, column_count, batch->data->len);
    if (!rowids_ascend(batch))
        return error_set(error, ERROR_FAILED, "could not encode a batch: its rowids do not ascend");

    wire_extend(batch->data, 0); /* This gives its last values slack. */
    write_header(encoder, batch, packed);
    if (write_rows(encoder, batch, packed))
        return true;
    /* No decoder will see the slices that were written, so the next batch must not build on them. */
    encoder_restart(encoder);
    return error_set(error, ERROR_FAILED, "could not encode a batch: a row does not have %zu columns", column_count);
}

Decoder *decoder_new(void)
{
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->reader = reader_new();
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    shared_clear(&decoder->shared);
    reader_free(decoder->reader);
    g_free(decoder);
}

bool decoder_decode(Decoder *decoder, const uint8_t *packed, size_t size, Batch *batch, GError **error)
{
    Span rest = {packed, size};
    size_t row_count;
    batch_clear(batch);
    if (read_header(decoder, &rest, batch, &row_count) && read_rows(decoder, &rest, row_count, batch) && rest.size == 0
        && rowids_ascend(batch))
        return true;
    decoder->shared.batch_number = 0;
    batch_clear(batch);
    return error_set(error, ERROR_MALFORMED, "could not decode a batch: it is damaged or out of turn");
}
