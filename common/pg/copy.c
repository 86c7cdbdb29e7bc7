#include "common/pg/copy.h"

static bool split_binary(const char *at, const char *end, CopyField *fields, size_t count)
{
    if (end - at < 2 || copy_integer(at, 2) != count)
        return false;
    at += 2;
    for (size_t i = 0; i < count; i++) {
        if (end - at < 4)
            return false;
        uint64_t size = copy_integer(at, 4);
        at += 4;
        if (size == UINT32_MAX) {
            fields[i] = (CopyField){0};
            continue;
        }
        if (size > (size_t)(end - at))
            return false;
        fields[i] = (CopyField){at, size};
        at += size;
    }
    return at == end;
}

static bool split_text(const char *at, const char *end, CopyField *fields, size_t count)
{
    if (at == end || end[-1] != '\n')
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *tab = memchr(at, '\t', (size_t)(end - at));
        if ((tab == NULL) != (i == count - 1))
            return false;
        size_t size = (size_t)((tab ? tab : end - 1) - at);
        fields[i] = size == 2 && memcmp(at, "\\N", 2) == 0 ? (CopyField){0} : (CopyField){at, size};
        at += size + 1;
    }
    return count > 0 || end - at == 1;
}

bool copy_split_row(const Batch *batch, size_t row, CopyField *fields, size_t count, GError **error)
{
    const char *start = batch->data->str + batch_row_start(batch, row);
    const char *end = batch->data->str + batch->rows[row].end;
    return (batch->format == ROW_FORMAT_BINARY ? split_binary : split_text)(start, end, fields, count)
        || error_set(error, ERROR_MALFORMED, "a row does not have the %zu columns that were asked for", count);
}

/* COPY TO writes no other escapes, and no octal or hexadecimal ones. */
void copy_unescape(CopyField field, GString *value)
{
    static const char LETTERS[] = "bfnrtv", CONTROLS[] = "\b\f\n\r\t\v";
    g_string_truncate(value, 0);
    for (size_t i = 0; i < field.size; i++) {
        char byte = field.data[i];
        if (byte == '\\' && i + 1 < field.size) {
            byte = field.data[++i];
            const char *letter = strchr(LETTERS, byte);
            if (letter)
                byte = CONTROLS[letter - LETTERS];
        }
        g_string_append_c(value, byte);
    }
}
