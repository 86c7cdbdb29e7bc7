#include "agent-target/link/set_origin_read.h"

#include "common/pg/columns.h"

GHashTable *set_read_index_tables(const SetFile *file)
{
    const WireCatalog *catalog = setfile_manifest(file)->catalog;
    GHashTable *tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireName *name = catalog->tables[i]->name;
        g_hash_table_insert(tables, sql_qualified(name->schema, name->name), GSIZE_TO_POINTER(i));
    }
    return tables;
}

static bool find_table(SetRead *read, const WireName *name, GError **error)
{
    const WireManifest *manifest = setfile_manifest(read->call->file);
    g_autofree char *quoted = sql_qualified(name->schema, name->name);
    void *index;
    if (!g_hash_table_lookup_extended(read->call->tables, quoted, NULL, &index)) {
        error_set(error, ERROR_MALFORMED, "the set file has no table %s", quoted);
        return false;
    }
    read->description = manifest->catalog->tables[GPOINTER_TO_SIZE(index)];
    read->table = manifest->tables[GPOINTER_TO_SIZE(index)];
    return true;
}

static bool find_columns(SetRead *read, const WireRead *wanted, GError **error)
{
    const WireTable *table = read->description;
    size_t count = wanted->n_columns ? wanted->n_columns : table->n_columns;
    read->as_stored = count == table->n_columns;
    for (size_t i = 0; i < count; i++) {
        size_t place = wanted->n_columns ? columns_find(table->columns, table->n_columns, wanted->columns[i]) : i;
        if (place == table->n_columns)
            return error_set(error, ERROR_MALFORMED, "the table has no column \"%s\"", wanted->columns[i]);
        bool taken = wanted->n_columns || !table->columns[i]->generated;
        read->as_stored &= taken && place == i;
        if (taken) {
            g_ptr_array_add(read->columns, table->columns[place]);
            g_array_append_val(read->places, place);
        }
    }
    bool as_text = wanted->as_text || (read->table->as_text && read->columns->len > 0);
    read->format = as_text ? ROW_FORMAT_TEXT : ROW_FORMAT_BINARY;
    read->as_stored &= as_text == read->table->as_text;
    return true;
}

static int compare_rowids(const void *first, const void *second)
{
    Rowid a = *(const Rowid *)first, b = *(const Rowid *)second;
    return (a > b) - (a < b);
}

static bool find_rows(SetRead *read, const WireRead *wanted, GError **error)
{
    read_bounds(wanted, &read->after, &read->last);
    const WireStoredTable *table = read->table;
    while (read->first_chunk < table->n_chunks && table->chunks[read->first_chunk]->last_rowid <= read->after)
        read->first_chunk++;
    read->end_chunk = read->first_chunk;
    while (read->end_chunk < table->n_chunks && table->chunks[read->end_chunk]->first_rowid <= read->last)
        read->end_chunk++;

    read->by_fingerprint = wanted->n_fingerprints > 0;
    for (size_t i = 0; i < wanted->n_fingerprints; i++)
        fingerprints_add(&read->fingerprints, wanted->fingerprints[i], 1);
    if (wanted->n_request_table == 0)
        return true;
    read->rowids = g_array_new(false, false, sizeof(Rowid));
    for (size_t i = 0; i < wanted->n_request_table; i++) {
        if (!wanted->request_table[i]->rowid)
            return error_set(error, ERROR_FAILED, "a set file cannot look rows up by their keys");
        Rowid rowid = rowid_from_wire(wanted->request_table[i]->rowid);
        g_array_append_val(read->rowids, rowid);
    }
    g_array_sort(read->rowids, compare_rowids);
    return true;
}

SetRead *set_read_new(const SetCall *call, const WireRead *wanted, GError **error)
{
    g_autoptr(SetRead) read = g_new(SetRead, 1);
    *read = (SetRead){call, .columns = g_ptr_array_new(), .places = g_array_new(false, false, sizeof(size_t))};
    return find_table(read, wanted->table, error) && find_columns(read, wanted, error) && find_rows(read, wanted, error)
        ? g_steal_pointer(&read)
        : NULL;
}

void set_read_free(SetRead *read)
{
    g_ptr_array_unref(read->columns);
    g_array_unref(read->places);
    g_clear_pointer(&read->rowids, g_array_unref);
    fingerprints_clear(&read->fingerprints);
    g_free(read);
}

static bool covers(const SetRead *read, Rowid first, Rowid last)
{
    return first > read->after && last <= read->last && !read->rowids;
}

bool set_read_takes_whole(const SetRead *read, const WireChunk *chunk)
{
    return read->as_stored && !read->by_fingerprint && covers(read, chunk->first_rowid, chunk->last_rowid);
}

/* Whether the request table, if there is one, has a row in [first, last]. It asks for large objects whole. */
static bool is_requested(const SetRead *read, Rowid first, Rowid last)
{
    if (!read->rowids)
        return true;
    if (read->description->kind == TABLE_KIND(LARGE_OBJECTS))
        first = rowid_make(rowid_page(first), 0);
    guint low = 0, high = read->rowids->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(read->rowids, Rowid, middle) < first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < read->rowids->len && g_array_index(read->rowids, Rowid, low) <= last;
}

/* Each stage leaves its rows in a batch of its own. */
typedef struct {
    SetRead *read;
    Batch *in_range, *shaped, *matching;
    ScanVisitor *visit;
    void *data;
} Pass;

static const Batch *keep_range(const Pass *pass, const Batch *batch)
{
    const SetRead *read = pass->read;
    if (covers(read, batch->rows[0].rowid, batch->rows[batch->count - 1].rowid))
        return batch;
    batch_clear(pass->in_range);
    for (size_t row = 0; row < batch->count; row++) {
        Rowid rowid = batch->rows[row].rowid;
        if (rowid > read->after && rowid <= read->last && is_requested(read, rowid, rowid))
            batch_append(pass->in_range, batch, row, row + 1);
    }
    return pass->in_range;
}

static void append_field(Batch *batch, size_t column, CopyField field)
{
    if (batch->format == ROW_FORMAT_TEXT) {
        g_string_append_len(batch->data, "\t", column > 0);
        g_string_append_len(batch->data, field.data ? field.data : "\\N", field.data ? (gssize)field.size : 2);
        return;
    }
    big_endian_store(wire_extend(batch->data, 4), 4, field.data ? field.size : UINT32_MAX);
    if (field.data)
        g_string_append_len(batch->data, field.data, (gssize)field.size);
}

/* `fields` has the wanted fields of the rows of `from`, a column after another. */
static void join_rows(const SetRead *read, const CopyField *fields, const Batch *from, Batch *batch)
{
    batch_clear(batch);
    batch->format = read->format;
    for (size_t row = 0; row < from->count; row++) {
        if (read->format == ROW_FORMAT_BINARY)
            big_endian_store(wire_extend(batch->data, 2), 2, read->places->len);
        for (size_t column = 0; column < read->places->len; column++)
            append_field(batch, column, fields[column * from->count + row]);
        if (read->format == ROW_FORMAT_TEXT)
            g_string_append_c(batch->data, '\n');
        batch_end_row(batch, from->rows[row].rowid);
    }
}

static bool reshape(const SetRead *read, const Batch *from, Batch *batch, GError **error)
{
    size_t stored_count = read->description->n_columns, count = read->places->len;
    g_autofree CopyField *stored = g_new(CopyField, stored_count + 1),
                         *fields = g_new(CopyField, from->count * count + 1);
    for (size_t row = 0; row < from->count; row++) {
        if (!copy_split_row(from, row, stored, stored_count, error))
            return false;
        for (size_t column = 0; column < count; column++)
            fields[column * from->count + row] = stored[g_array_index(read->places, size_t, column)];
    }
    printer_clear(read->call->printer);
    for (size_t column = 0; from->format != read->format && column < count; column++) {
        if (!printer_print(read->call->printer, read->columns->pdata[column], fields + column * from->count,
                           from->count, error))
            return false;
    }
    join_rows(read, fields, from, batch);
    return true;
}

static const Batch *keep_fingerprints(const Pass *pass, const Batch *batch)
{
    if (!pass->read->by_fingerprint)
        return batch;
    batch_clear(pass->matching);
    for (size_t row = 0; row < batch->count; row++) {
        if (fingerprints_take(&pass->read->fingerprints, fingerprint_of_row(batch, row)))
            batch_append(pass->matching, batch, row, row + 1);
    }
    return pass->matching;
}

static bool pass_on(void *data, const Batch *stored, GError **error)
{
    const Pass *pass = data;
    const Batch *batch = keep_range(pass, stored);
    if (!stop_check(pass->read->call->stop, error))
        return false;
    if (batch->count > 0 && !pass->read->as_stored) {
        if (!reshape(pass->read, batch, pass->shaped, error))
            return false;
        batch = pass->shaped;
    }
    batch = keep_fingerprints(pass, batch);
    return batch->count == 0 || pass->visit(pass->data, batch, error);
}

bool set_read_chunk(SetRead *read, const WireChunk *chunk, ScanVisitor *visit, void *data, GError **error)
{
    if (!is_requested(read, chunk->first_rowid, chunk->last_rowid)
        || (read->by_fingerprint && !read->fingerprints.total))
        return true;
    g_autoptr(Batch) in_range = batch_new(), shaped = batch_new(), matching = batch_new();
    return setfile_each(read->call->file, read->table, chunk, pass_on,
                        &(Pass){read, in_range, shaped, matching, visit, data}, error);
}

bool set_read_each(const SetCall *call, const WireRead *wanted, ScanVisitor *visit, void *data, GError **error)
{
    g_autoptr(SetRead) read = set_read_new(call, wanted, error);
    for (size_t i = read ? read->first_chunk : 0; read && i < read->end_chunk; i++) {
        if (!set_read_chunk(read, read->table->chunks[i], visit, data, error))
            return false;
    }
    return read != NULL;
}
