#include <criterion/criterion.h>

#include "common/codec/column.h"
#include "common/codec/lists.h"
#include "common/codec/rows.h"
#include "tests/unit/codec/support.h"

enum {
    FIRST_BINARY = 6,
    FIRST_TEXT = 7,
};

static const Kind KINDS[] = {KIND_QUANTITY, KIND_TOTAL, KIND_STATUS, KIND_ODD_NUMERIC, KIND_PATH, KIND_ODD_TEXT};

static Link *link_with_batch(RowFormat format)
{
    Link *link = link_new(1);
    link_start_table(link, KINDS, G_N_ELEMENTS(KINDS), true);
    link_fill(link, format, 130);
    return link;
}

/* Decodes from a block of exactly that size, so that ASan sees any read past its end. */
static bool decodes(Link *link, Span packed)
{
    g_autoptr(GError) error = NULL;
    g_autofree uint8_t *copy = g_memdup2(packed.bytes, packed.size);
    if (decoder_decode(link->decoder, copy, packed.size, link->received, &error))
        return true;
    cr_assert(error_is(error, ERROR_MALFORMED) && link->received->count == 0);
    return false;
}

static bool encodes(Link *link)
{
    g_autoptr(GError) error = NULL;
    bool encoded = encoder_encode(link->encoder, link->sent, link->packed, &error);
    cr_assert_eq(encoded, error == NULL);
    return encoded;
}

Test(refusals, a_batch_cut_anywhere_or_with_more_after_it)
{
    g_autoptr(Link) link = link_with_batch(ROW_FORMAT_BINARY);
    size_t size = link_send(link);
    for (size_t cut = 0; cut < size; cut++)
        cr_assert_not(decodes(link, (Span){span_of(link->packed).bytes, cut}), "cut at %zu", cut);
    cr_assert(decodes(link, span_of(link->packed)));
    g_string_append_c(link->packed, 0);
    cr_assert_not(decodes(link, span_of(link->packed)));
}

Test(refusals, a_mutated_batch_fails_or_gives_whole_rows)
{
    for (RowFormat format = ROW_FORMAT_BINARY; format <= ROW_FORMAT_TEXT; format++) {
        g_autoptr(Link) link = link_with_batch(format);
        size_t size = link_send(link), refused = 0;
        for (size_t round = 0; round < 500; round++) {
            uint8_t *byte = (uint8_t *)link->packed->str + link_roll(link, size), was = *byte;
            *byte ^= (uint8_t)(1U << link_roll(link, 8));
            refused += !decodes(link, span_of(link->packed));
            *byte = was;
            const Batch *batch = link->received;
            bool whole = true;
            for (size_t row = 0; row < batch->count; row++) {
                size_t start = batch_row_start(batch, row);
                Span bytes = {span_of(batch->data).bytes + start, batch->rows[row].end - start};
                whole = whole && row_is_whole(batch->format, bytes, G_N_ELEMENTS(KINDS));
            }
            cr_assert(whole);
        }
        cr_assert_gt(refused, 0);
    }
}

Test(refusals, a_batch_out_of_turn_and_all_that_build_on_it)
{
    g_autoptr(Link) link = link_with_batch(ROW_FORMAT_BINARY);
    link_send(link);
    cr_assert(encodes(link));
    g_autoptr(GString) skipped = g_string_new_len(link->packed->str, (gssize)link->packed->len);
    cr_assert(encodes(link));
    cr_assert_not(decodes(link, span_of(link->packed)));
    cr_assert_not(decodes(link, span_of(skipped)));
}

Test(refusals, rows_with_other_columns_than_the_table_and_the_encoder_goes_on)
{
    for (RowFormat format = ROW_FORMAT_BINARY; format <= ROW_FORMAT_TEXT; format++) {
        g_autoptr(Link) link = link_with_batch(format);
        link_send(link);
        link->column_count--;
        link_fill(link, format, 5);
        cr_assert_not(encodes(link));

        link->column_count++;
        link_fill(link, format, SLICE_MAX_ROWS + 1);
        link->sent->rows[SLICE_MAX_ROWS].end--;
        cr_assert_not(encodes(link));

        link_fill(link, format, 200);
        link_send(link);
    }
}

Test(refusals, an_empty_batch_and_rowids_that_do_not_ascend)
{
    g_autoptr(Link) link = link_with_batch(ROW_FORMAT_BINARY);
    link->sent->rows[9].rowid = link->sent->rows[8].rowid;
    cr_assert_not(encodes(link));
    batch_clear(link->sent);
    cr_assert_not(encodes(link));
}

static void forge_header(Link *link, size_t flags, size_t column_count, size_t row_count, size_t slice_rows)
{
    const size_t fields[] = {0, flags, column_count, row_count, slice_rows};
    g_string_truncate(link->packed, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        wire_put_varint(link->packed, fields[i]);
}

Test(refusals, a_size_that_is_claimed_but_not_sent_takes_no_memory)
{
    g_autoptr(Link) link = link_new(1);
    forge_header(link, FIRST_BINARY, 1, BATCH_MAX_ROWS, 0);
    wire_put_varint(link->packed, 1);
    wire_put_varint(link->packed, BATCH_MAX_BYTES);
    wire_put_varint(link->packed, 1);
    cr_assert_not(decodes(link, span_of(link->packed)));
    cr_assert(link->received->data->allocated_len < BATCH_FULL_BYTES && link->received->capacity == 0);
}

static bool forged_frame_decodes(uint8_t window_log, bool ends)
{
    /* A frame's header, and one block that repeats a newline once. */
    const uint8_t frame[] = {0x28, 0xb5, 0x2f, 0xfd, 0, (uint8_t)((window_log - 10) << 3), 0x0a | ends, 0, 0, '\n'};
    const uint8_t row[] = {1, 1, 0, sizeof frame};
    g_autoptr(Link) link = link_new(1);
    forge_header(link, FIRST_TEXT, 0, 1, 0);
    wire_put(link->packed, (Span){row, sizeof row});
    wire_put(link->packed, (Span){frame, sizeof frame});
    return decodes(link, span_of(link->packed));
}

Test(refusals, a_zstd_frame_that_ends_or_wants_a_larger_window)
{
    cr_assert(forged_frame_decodes(21, false));
    cr_assert_not(forged_frame_decodes(22, false));
    cr_assert_not(forged_frame_decodes(21, true));
}

/* Whether a slice decodes whose columns each hold `value` in every row, as a dictionary's one entry. */
static bool forged_slice_decodes(size_t flags, size_t column_count, size_t row_count, Span value, size_t width)
{
    g_autoptr(Link) link = link_new(1);
    Writer *writer = writer_new();
    writer_restart(writer, CODEC_MIN_EFFORT);
    const bool has_value[] = {true, true, true};
    const uint64_t codes[] = {0, 1, 1};
    for (size_t column = 0; column < column_count; column++) {
        flags_write(writer, has_value, row_count);
        wire_put_varint(writer->head, FORM_DICTIONARY);
        wire_put_varint(writer->head, 1);
        wire_put_varint(writer->head, width << 1 | 1);
        size_t start = writer->text->len;
        wire_put(writer->text, (Span){value.bytes, value.size + 1});
        writer_end_text(writer, start);
        wire_put_varint(writer->head, GUESS_NOTHING);
        integers_write(writer, codes, row_count);
    }
    rowids_write(writer, (BatchRow[]){{1}, {2}, {3}}, row_count);
    forge_header(link, flags, column_count, row_count, row_count);
    writer_finish(writer, link->packed);
    writer_free(writer);
    return decodes(link, span_of(link->packed));
}

Test(refusals, a_slice_that_swells_beyond_its_limits)
{
    Span value = {(const uint8_t *)"a", 1};
    cr_assert(forged_slice_decodes(FIRST_BINARY, BATCH_MAX_COLUMNS, 3, value, 100));
    cr_assert_not(forged_slice_decodes(FIRST_BINARY, BATCH_MAX_COLUMNS + 1, 3, value, 100));
    cr_assert_not(forged_slice_decodes(FIRST_BINARY, BATCH_MAX_COLUMNS, 1, value, SLICE_MAX_BYTES - 1));
    cr_assert_not(forged_slice_decodes(FIRST_BINARY, 1, 3, value, SLICE_MAX_BYTES / 2));
    cr_assert_not(forged_slice_decodes(FIRST_BINARY, 1, 1, value, SIZE_MAX / 2));
}

Test(refusals, a_text_value_that_would_forge_a_column_or_a_row)
{
    cr_assert(forged_slice_decodes(FIRST_TEXT, 2, 3, (Span){(const uint8_t *)"a b", 3}, 0));
    cr_assert_not(forged_slice_decodes(FIRST_TEXT, 2, 3, (Span){(const uint8_t *)"a\tb", 3}, 0));
    cr_assert_not(forged_slice_decodes(FIRST_TEXT, 1, 3, (Span){(const uint8_t *)"a\nb", 3}, 0));
}
