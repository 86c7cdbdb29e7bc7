/* Each limit is a little above the information that the column holds. */
#include <criterion/criterion.h>

#include "tests/unit/codec/support.h"

enum {
    ROWS = 1000,
    MEASURED_BATCHES = 2,
};

/* The bits that a row takes, with its rowid, once a first batch has filled the dictionaries. */
static double bits_per_row(RowFormat format, const Kind *kinds, size_t count)
{
    g_autoptr(Link) link = link_new(1);
    link_start_table(link, kinds, count, true);
    size_t bytes = 0;
    for (size_t batch = 0; batch <= MEASURED_BATCHES; batch++) {
        link_fill(link, format, ROWS);
        size_t size = link_send(link);
        bytes += batch ? size : 0;
    }
    return 8.0 * (double)bytes / (MEASURED_BATCHES * ROWS);
}

#define EXPECT_BITS(limit, format, ...)                                                                                \
    do {                                                                                                               \
        const Kind kinds[] = {__VA_ARGS__};                                                                            \
        double bits = bits_per_row(format, kinds, G_N_ELEMENTS(kinds));                                                \
        cr_expect_leq(bits, limit, "%s: %.2f bits a row", #__VA_ARGS__, bits);                                         \
    } while (0)

Test(sizes, rowids_and_serial_numbers_cost_next_to_nothing)
{
    EXPECT_BITS(0.6, ROW_FORMAT_BINARY, KIND_SERIAL, KIND_CODE);
}

Test(sizes, numbers_cost_their_range)
{
    EXPECT_BITS(4.6, ROW_FORMAT_BINARY, KIND_QUANTITY);
    EXPECT_BITS(26, ROW_FORMAT_BINARY, KIND_START);
    EXPECT_BITS(17, ROW_FORMAT_BINARY, KIND_MONEY);
    EXPECT_BITS(11, ROW_FORMAT_BINARY, KIND_READING);
}

Test(sizes, nulls_cost_little)
{
    EXPECT_BITS(0.7, ROW_FORMAT_BINARY, KIND_MOSTLY_NULL);
}

Test(sizes, a_column_costs_only_what_earlier_columns_do_not_say)
{
    EXPECT_BITS(25 + 8 + 1, ROW_FORMAT_BINARY, KIND_START, KIND_END, KIND_DURATION);
    EXPECT_BITS(8 + 4 + 1, ROW_FORMAT_BINARY, KIND_PRODUCT, KIND_QUANTITY, KIND_TOTAL);
}

Test(sizes, text_costs_what_it_says)
{
    EXPECT_BITS(2.6, ROW_FORMAT_BINARY, KIND_STATUS);
    EXPECT_BITS(12 * 6 + 4, ROW_FORMAT_BINARY, KIND_PROSE);
    EXPECT_BITS(9, ROW_FORMAT_BINARY, KIND_PATH);
    EXPECT_BITS(140, ROW_FORMAT_BINARY, KIND_UUID_TEXT);
}

Test(sizes, text_format_is_split_into_columns_too)
{
    EXPECT_BITS(3, ROW_FORMAT_TEXT, KIND_CODE, KIND_STATUS);
    EXPECT_BITS(24, ROW_FORMAT_TEXT, KIND_ODD_DECIMAL);
}

Test(sizes, keys_that_seldom_repeat_within_a_batch_are_remembered)
{
    g_autoptr(Link) link = link_new(1);
    link_start_table(link, (Kind[]){KIND_REFERENCE}, 1, true);
    size_t bytes = 0;
    for (size_t batch = 0; batch < 30; batch++) {
        link_fill(link, ROW_FORMAT_BINARY, ROWS);
        bytes = link_send(link);
    }
    cr_assert_leq(bytes, 3 * ROWS);
}

Test(sizes, noise_hardly_grows)
{
    EXPECT_BITS(64 * 8 + 1, ROW_FORMAT_BINARY, KIND_NOISE);
}
