#include "common/pg/copy.h"

#include <criterion/criterion.h>

static const char BINARY_ROW[] = "\0\3"
                                 "\0\0\0\2hi"
                                 "\377\377\377\377"
                                 "\0\0\0\0";

/* Row 1 is the given one, so that a split which strays from it finds bytes on either side. */
static Batch *batch_around(RowFormat format, const char *row, size_t size)
{
    Batch *batch = batch_new();
    batch->format = format;
    g_string_append(batch->data, "before\t\n");
    batch_end_row(batch, 1);
    g_string_append_len(batch->data, row, (gssize)size);
    batch_end_row(batch, 2);
    g_string_append(batch->data, "\tafter\n");
    batch_end_row(batch, 3);
    return batch;
}

static bool holds(CopyField field, const char *expected)
{
    return field.data && field.size == strlen(expected) && memcmp(field.data, expected, field.size) == 0;
}

static bool is_malformed(RowFormat format, const char *row, size_t size, size_t count)
{
    g_autoptr(Batch) batch = batch_around(format, row, size);
    g_autoptr(GError) error = NULL;
    CopyField fields[4];
    return !copy_split_row(batch, 1, fields, count, &error) && error_is(error, ERROR_MALFORMED);
}

Test(copy, tells_null_from_empty_in_a_binary_row)
{
    g_autoptr(Batch) batch = batch_around(ROW_FORMAT_BINARY, BINARY_ROW, sizeof BINARY_ROW - 1);
    CopyField fields[3];
    cr_assert(copy_split_row(batch, 1, fields, 3, NULL));
    cr_assert(holds(fields[0], "hi") && !fields[1].data && holds(fields[2], ""));
}

Test(copy, refuses_a_binary_row_of_any_other_length_or_column_count)
{
    for (size_t size = 0; size <= sizeof BINARY_ROW; size++)
        cr_assert_eq(is_malformed(ROW_FORMAT_BINARY, BINARY_ROW, size, 3), size != sizeof BINARY_ROW - 1, "%zu", size);
    cr_assert(is_malformed(ROW_FORMAT_BINARY, BINARY_ROW, sizeof BINARY_ROW - 1, 2));
    cr_assert(is_malformed(ROW_FORMAT_BINARY, "\0\1\377\377\377\376", 6, 1));
}

Test(copy, tells_null_from_its_lookalikes_in_a_text_row)
{
    const char *row = "\\N\t\\\\N\t\ta\\tb\n";
    g_autoptr(Batch) batch = batch_around(ROW_FORMAT_TEXT, row, strlen(row));
    CopyField fields[4];
    cr_assert(copy_split_row(batch, 1, fields, 4, NULL));
    cr_assert(!fields[0].data && holds(fields[1], "\\\\N") && holds(fields[2], "") && holds(fields[3], "a\\tb"));
}

Test(copy, refuses_a_text_row_without_its_newline_or_with_another_column_count)
{
    for (size_t count = 0; count <= 3; count++) {
        cr_assert_eq(is_malformed(ROW_FORMAT_TEXT, "a\tb\n", 4, count), count != 2);
        cr_assert_eq(is_malformed(ROW_FORMAT_TEXT, "\n", 1, count), count > 1);
        cr_assert(is_malformed(ROW_FORMAT_TEXT, "a\tb", 3, count));
        cr_assert(is_malformed(ROW_FORMAT_TEXT, "", 0, count));
    }
}

Test(copy, undoes_each_escape_once)
{
    const char *escaped = "\\b\\f\\n\\r\\t\\v \\\\n\\\\";
    g_autoptr(GString) value = g_string_new("earlier");
    copy_unescape((CopyField){escaped, strlen(escaped)}, value);
    cr_assert_str_eq(value->str, "\b\f\n\r\t\v \\n\\");
}
