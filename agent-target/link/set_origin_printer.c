#include "agent-target/link/set_origin_printer.h"

#include "common/pg/columns.h"

/* Below the 1,664 columns that a SELECT may have. */
enum {
    MAX_VALUES_PER_QUERY = 1024
};

struct Printer {
    const char *conninfo;
    const Stop *stop;
    Session *session;
    GStringChunk *texts;
    GString *escaped;
};

Printer *printer_new(const char *conninfo, const Stop *stop)
{
    return g_memdup2(&(Printer){conninfo, stop, NULL, g_string_chunk_new(BATCH_FULL_BYTES / 16), g_string_new(NULL)},
                     sizeof(Printer));
}

void printer_free(Printer *printer)
{
    g_clear_pointer(&printer->session, session_close);
    g_string_chunk_free(printer->texts);
    g_string_free(printer->escaped, true);
    g_free(printer);
}

void printer_clear(Printer *printer)
{
    g_string_chunk_clear(printer->texts);
}

/* Byte for byte as COPY does it, since rows are hashed in this form. */
static CopyField escape(Printer *printer, CopyField text)
{
    static const char LETTERS[UINT8_MAX + 1] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['\v'] = 'v', ['\\'] = '\\'};
    GString *escaped = g_string_truncate(printer->escaped, 0);
    for (size_t i = 0; i < text.size; i++) {
        char letter = LETTERS[(uint8_t)text.data[i]];
        if (letter)
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, letter ? letter : text.data[i]);
    }
    return (CopyField){g_string_chunk_insert_len(printer->texts, escaped->str, (gssize)escaped->len), escaped->len};
}

/* NULLs fill the parameters up to a power of two, so that few statements are prepared. */
static bool ask_database(Printer *printer, Oid type, CopyField *fields, size_t count, GError **error)
{
    size_t slots = (size_t)1 << g_bit_storage(count - 1);
    g_autofree const char **values = g_new0(const char *, slots);
    g_autofree int *lengths = g_new0(int, slots), *formats = g_new(int, slots);
    g_autofree Oid *types = g_new(Oid, slots);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT /* type %u */ ", type);
    for (size_t i = 0; i < slots; i++) {
        g_string_append(g_string_append(sql, i ? ", $" : "$"), NUMBER(i + 1));
        values[i] = i < count ? fields[i].data : NULL;
        lengths[i] = i < count ? (int)fields[i].size : 0;
        formats[i] = 1;
        types[i] = type;
    }
    if (!printer->session)
        printer->session = session_open(printer->conninfo, SESSION_READING, printer->stop, error);
    g_autoptr(PGresult) printed = printer->session
        ? session_query_often(printer->session, sql->str, (Parameters){(int)slots, values, lengths, formats, types},
                              error)
        : NULL;
    for (int i = 0; printed && i < (int)count; i++) {
        if (fields[i].data)
            fields[i] = escape(printer, (CopyField){PQgetvalue(printed, 0, i), (size_t)PQgetlength(printed, 0, i)});
    }
    return printed != NULL;
}

/* Text does not pass through the database, whose encoding may not hold it. Such a row is for ReplQueue. */
bool printer_print(Printer *printer, const WireColumn *column, CopyField *fields, size_t count, GError **error)
{
    if (columns_is_sent_as_text(column)) {
        for (size_t i = 0; i < count; i++) {
            if (fields[i].data)
                fields[i] = escape(printer, columns_text_of(column, fields[i]));
        }
        return true;
    }
    for (size_t first = 0; first < count; first += MAX_VALUES_PER_QUERY) {
        if (!ask_database(printer, column->type_oid, fields + first, MIN(count - first, MAX_VALUES_PER_QUERY), error))
            return error_wrap(error, "could not turn the values of column \"%s\" into text", column->name);
    }
    return true;
}
