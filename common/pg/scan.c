#include "common/pg/scan.h"

#include "common/pg/copy.h"

enum {
    CTID_BYTES = 6
};

struct Scan {
    Session *session;
    const ScanShape *shape;
    ScanSeries series; /* Zeroed for a single COPY. */
    uint64_t rows;
    bool begun; /* The binary header has been passed. */
    Rowid last;
    /* One row is read ahead, so that a batch can say whether it is the last. */
    char *message;
    const char *row, *end;
};

void scan_shape_init(ScanShape *shape, RowFormat format)
{
    *shape = (ScanShape){format, g_array_new(false, false, sizeof(uint32_t)), g_array_new(false, false, sizeof(guint))};
}

void scan_shape_add(ScanShape *shape, const WireColumn *column)
{
    if (g_str_has_suffix(column->type, "[]"))
        g_array_append_val(shape->arrays, shape->types->len);
    g_array_append_val(shape->types, column->type_oid);
}

void scan_shape_clear(ScanShape *shape)
{
    g_clear_pointer(&shape->types, g_array_unref);
    g_clear_pointer(&shape->arrays, g_array_unref);
}

static bool read_message(Scan *scan, GError **error)
{
    bool trailer;
    do {
        size_t size = 0;
        g_clear_pointer(&scan->message, PQfreemem);
        if (!session_copy_read(scan->session, &scan->message, &size, error))
            return false;
        if (!scan->message)
            return true;
        bool binary = scan->shape->format == ROW_FORMAT_BINARY;
        scan->row = scan->message + (binary && !scan->begun ? COPY_BINARY_HEADER_SIZE : 0);
        scan->end = scan->message + size;
        scan->begun = true;
        trailer = binary && scan->end - scan->row == COPY_BINARY_TRAILER_SIZE;
    } while (trailer);
    return true;
}

/* `copying` is whether a COPY is under way. */
static bool read_ahead(Scan *scan, bool copying, GError **error)
{
    for (;;) {
        if (copying && !read_message(scan, error))
            return false;
        if (scan->message || !scan->series.begin)
            return true;
        scan->begun = false;
        if (!scan->series.begin(scan->series.data, scan->rows, &copying, error))
            return false;
        if (!copying)
            return true;
    }
}

/* The first field is a ctid, or for large objects a bigint that is the rowid itself. */
static Rowid take_binary_row(const Scan *scan, GString *data)
{
    uint16_t fields = GUINT16_TO_BE((uint16_t)scan->shape->types->len);
    size_t size = copy_integer(scan->row + 2, 4);
    char *rest = (char *)scan->row + 6 + size - sizeof fields;
    Rowid rowid = size == CTID_BYTES
        ? rowid_make((uint32_t)copy_integer(scan->row + 6, 4), (uint32_t)copy_integer(scan->row + 10, 2))
        : copy_integer(scan->row + 6, 8);
    memcpy(rest, &fields, sizeof fields);
    g_string_append_len(data, rest, scan->end - rest);
    return rowid;
}

static Rowid take_text_row(const Scan *scan, GString *data)
{
    char *rest;
    bool is_ctid = *scan->row == '(';
    Rowid rowid = g_ascii_strtoull(scan->row + is_ctid, &rest, 10);
    if (is_ctid)
        rowid = rowid_make((uint32_t)rowid, (uint32_t)g_ascii_strtoull(rest + 1, &rest, 10));
    rest += is_ctid;
    rest += *rest == '\t';
    g_string_append_len(data, rest, scan->end - rest);
    return rowid;
}

static Scan *scan_new(Session *session, ScanSeries series, const ScanShape *shape)
{
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){.session = session, .shape = shape, .series = series, .last = shape->after};
    return scan;
}

Scan *scan_start(Session *session, const char *sql, const ScanShape *shape, GError **error)
{
    g_autoptr(Scan) scan = scan_new(session, (ScanSeries){0}, shape);
    return session_copy_start(session, sql, error) && read_ahead(scan, true, error) ? g_steal_pointer(&scan) : NULL;
}

Scan *scan_start_series(Session *session, ScanSeries series, const ScanShape *shape, GError **error)
{
    g_autoptr(Scan) scan = scan_new(session, series, shape);
    return read_ahead(scan, false, error) ? g_steal_pointer(&scan) : NULL;
}

void scan_free(Scan *scan)
{
    PQfreemem(scan->message);
    g_free(scan->series.data);
    g_free(scan);
}

/*
 * An array that once had a NULL may still say that it has, which a copy of it will not. Without that flag, equal
 * arrays hash alike.
 */
static void correct_null_flag(CopyField array)
{
    enum {
        FLAG_END = 8,
        HEADER_BYTES = 12,
        DIMENSION_BYTES = 8
    };
    if (array.size < HEADER_BYTES || !array.data[FLAG_END - 1])
        return;
    for (size_t at = HEADER_BYTES + DIMENSION_BYTES * copy_integer(array.data, 4); at < array.size; at += 4) {
        uint64_t size = copy_integer(array.data + at, 4);
        if (size == UINT32_MAX)
            return;
        at += size;
    }
    ((char *)array.data)[FLAG_END - 1] = 0;
}

static bool correct_arrays(const ScanShape *shape, Batch *batch, size_t first, GError **error)
{
    g_autofree CopyField *fields = g_new(CopyField, shape->types->len);
    for (size_t row = first; row < batch->count; row++) {
        if (!copy_split_row(batch, row, fields, shape->types->len, error))
            return false;
        for (guint i = 0; i < shape->arrays->len; i++)
            correct_null_flag(fields[g_array_index(shape->arrays, guint, i)]);
    }
    return true;
}

bool scan_next(Scan *scan, size_t count, Batch *batch, GError **error)
{
    size_t first = batch->count;
    batch->format = scan->shape->format;
    while (scan->message && batch->count < count && batch->data->len < BATCH_FULL_BYTES) {
        Rowid rowid =
            batch->format == ROW_FORMAT_BINARY ? take_binary_row(scan, batch->data) : take_text_row(scan, batch->data);
        if (rowid <= scan->last)
            return error_set(error, ERROR_FAILED, "the database returned rows out of rowid order");
        scan->last = rowid;
        batch_end_row(batch, rowid);
        scan->rows++;
        if (read_ahead(scan, true, error))
            continue;
        if (scan->series.explain)
            scan->series.explain(scan->series.data, error);
        return false;
    }
    return batch->format == ROW_FORMAT_TEXT || scan->shape->arrays->len == 0
        || correct_arrays(scan->shape, batch, first, error);
}

bool scan_has_more(const Scan *scan)
{
    return scan->message != NULL;
}

bool scan_each(Scan *scan, ScanVisitor *visit, void *data, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (; scan_has_more(scan); batch_clear(batch)) {
        if (!scan_next(scan, WIRE_DEFAULT_FETCH_COUNT, batch, error) || !visit(data, batch, error))
            return false;
    }
    return true;
}

bool scan_into_digest(void *digest, const Batch *batch, GError **error)
{
    (void)error;
    *(Digest *)digest = digest_sum(*(Digest *)digest, digest_of_rows(batch, 0, batch->count));
    return true;
}

bool scan_into_tally(void *tallying, const Batch *batch, GError **error)
{
    (void)error;
    roster_tally_rows(((Tallying *)tallying)->roster, &((Tallying *)tallying)->tally, batch);
    return true;
}

bool scan_into_sketch(void *sketch, const Batch *batch, GError **error)
{
    (void)error;
    sketch_add_rows(sketch, batch);
    return true;
}
