#include <criterion/criterion.h>

#include "common/codec/stream.h"
#include "tests/unit/codec/support.h"

static void start_random_table(Link *link, size_t column_count, bool true_hints)
{
    Kind kinds[BATCH_MAX_COLUMNS] = {0};
    for (size_t i = 0; i < column_count; i++)
        kinds[i] = (Kind)link_roll(link, KIND_COUNT);
    link_start_table(link, kinds, column_count, true_hints);
}

Test(round_trips, every_kind_of_value_comes_back_in_both_formats_at_every_effort)
{
    Kind kinds[KIND_COUNT];
    for (size_t i = 0; i < KIND_COUNT; i++)
        kinds[i] = (Kind)i;
    for (int effort = CODEC_MIN_EFFORT; effort <= CODEC_MAX_EFFORT; effort++) {
        g_autoptr(Link) link = link_new((uint32_t)effort);
        encoder_set_effort(link->encoder, effort);
        for (RowFormat format = ROW_FORMAT_BINARY; format <= ROW_FORMAT_TEXT; format++) {
            link_start_table(link, kinds, KIND_COUNT, true);
            for (size_t batch = 0; batch < 2; batch++) {
                link_fill(link, format, 400);
                link_send(link);
            }
        }
    }
}

Test(round_trips, tables_efforts_and_sizes_may_change_and_hints_may_be_wrong)
{
    static const size_t sizes[] = {1, 2, 31, 32, 63, 64, 129, 500};
    g_autoptr(Link) link = link_new(1);
    for (size_t table = 0; table < 60; table++) {
        start_random_table(link, link_roll(link, 8), table % 2);
        RowFormat format = link_roll(link, 3) ? ROW_FORMAT_BINARY : ROW_FORMAT_TEXT;
        for (size_t batches = link_roll(link, 4); batches; batches--) {
            if (link_roll(link, 8) == 0)
                encoder_set_effort(link->encoder, (int)link_roll(link, CODEC_MAX_EFFORT + 1));
            link_fill(link, format, sizes[link_roll(link, G_N_ELEMENTS(sizes))]);
            link_send(link);
        }
    }
}

Test(round_trips, values_may_stop_looking_like_the_earlier_ones)
{
    g_autoptr(Link) link = link_new(2);
    for (size_t table = 0; table < 12; table++) {
        start_random_table(link, 6, true);
        for (size_t batch = 0; batch < 4; batch++) {
            link_fill(link, ROW_FORMAT_BINARY, 200);
            link_send(link);
            for (size_t i = 0; i < link->column_count; i++)
                link->kinds[i] = (Kind)link_roll(link, KIND_COUNT);
        }
    }
}

Test(round_trips, a_table_may_have_no_columns_and_a_batch_a_million_rows)
{
    g_autoptr(Link) link = link_new(3);
    link_start_table(link, NULL, 0, true);
    link_fill(link, ROW_FORMAT_TEXT, 3);
    link_send(link);
    link_fill(link, ROW_FORMAT_BINARY, BATCH_MAX_ROWS);
    cr_assert_lt(link_send(link), BATCH_MAX_ROWS / 100);
}

Test(round_trips, a_table_may_have_the_most_columns)
{
    g_autoptr(Link) link = link_new(4);
    start_random_table(link, BATCH_MAX_COLUMNS, true);
    link_fill(link, ROW_FORMAT_BINARY, 90);
    link_send(link);
}

Test(round_trips, rowids_may_jump_anywhere)
{
    g_autoptr(Link) link = link_new(5);
    link_start_table(link, NULL, 0, true);
    link_fill(link, ROW_FORMAT_BINARY, 500);
    BatchRow *rows = link->sent->rows;
    rows[0].rowid = 0;
    for (size_t i = 1; i < 499; i++)
        rows[i].rowid = rows[i - 1].rowid + 1 + ((uint64_t)link_roll(link, 2) << link_roll(link, 50));
    rows[499].rowid = UINT64_MAX;
    link_send(link);
}

static void add_blob(Link *link, size_t size, bool noisy)
{
    g_autofree uint8_t *bytes = g_malloc(size);
    uint64_t state = link_roll(link, 1000);
    for (size_t i = 0; i < size; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        bytes[i] = noisy ? (uint8_t)(state >> 56) : (uint8_t)('a' + i % 23);
    }
    link_add_row(link, &(Span){bytes, size});
}

Test(round_trips, large_rows_may_lie_among_small_ones)
{
    static const size_t sizes[] = {1, SLICE_MAX_BYTES / 4 - 6, SLICE_MAX_BYTES / 4, 9, SLICE_MAX_BYTES + 1, 70000};
    g_autoptr(Link) link = link_new(6);
    for (RowFormat format = ROW_FORMAT_BINARY; format <= ROW_FORMAT_TEXT; format++) {
        link_start_table(link, (Kind[]){KIND_NOISE}, 1, true);
        link_fill(link, format, 10);
        for (size_t i = 0; i < 2 * G_N_ELEMENTS(sizes); i++)
            add_blob(link, sizes[i / 2], i % 2);
        link_send(link);
    }
}

Test(round_trips, the_memory_of_an_outsized_batch_is_given_back)
{
    g_autoptr(Link) link = link_new(7);
    link_start_table(link, (Kind[]){KIND_NOISE}, 1, true);
    add_blob(link, 5 * BATCH_FULL_BYTES, true);
    cr_assert_gt(link_send(link), 5 * BATCH_FULL_BYTES);
    link_fill(link, ROW_FORMAT_BINARY, 1);
    link_send(link);
    cr_assert_leq(link->packed->allocated_len, BATCH_FULL_BYTES);
}

Test(round_trips, dictionaries_may_outgrow_their_budget)
{
    g_autoptr(Link) link = link_new(8);
    g_autoptr(GString) value = g_string_new(NULL);
    link_start_table(link, (Kind[]){KIND_PROSE}, 1, true);
    for (size_t batch = 0; batch < 12; batch++) {
        batch_clear(link->sent);
        for (size_t row = 0; row < 200; row++) {
            g_string_printf(value, "%zu%*s.", batch * 100 + row / 2, 3000, "");
            Span span = span_of(value);
            link_add_row(link, &span);
        }
        link_send(link);
    }
}

Test(round_trips, a_new_encoder_resets_the_decoder)
{
    const Kind kinds[] = {KIND_PRODUCT, KIND_QUANTITY, KIND_TOTAL, KIND_STATUS, KIND_PROSE};
    g_autoptr(Link) link = link_new(9);
    for (size_t call = 0; call < 3; call++) {
        encoder_free(link->encoder);
        link->encoder = encoder_new();
        link_start_table(link, kinds, G_N_ELEMENTS(kinds), true);
        link_fill(link, ROW_FORMAT_BINARY, 500);
        link_send(link);
    }
}
