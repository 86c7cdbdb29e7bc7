#include <criterion/criterion.h>
#include <glib/gstdio.h>

#include "common/setfile/reader.h"
#include "common/setfile/writer.h"

static char *folder, *path;

static void make_folder(void)
{
    folder = g_dir_make_tmp("longhaul-XXXXXX", NULL);
    path = g_build_filename(folder, "a.lhset", NULL);
}

static void remove_folder(void)
{
    g_remove(path);
    g_rmdir(folder);
}

TestSuite(setfile, .init = make_folder, .fini = remove_folder);

static WireManifest *manifest_of_one_table(void)
{
    WireColumn *column = wire_column_new();
    column->needs_text = true;
    WireTable *table = wire_table_new();
    table->name = wire_name("public", "t");
    WIRE_ADD(table, columns, column);
    WireManifest *manifest = wire_manifest_new();
    manifest->catalog = wire_catalog_new();
    manifest->catalog->identity = wire_identity_new();
    WIRE_ADD(manifest->catalog, tables, table);
    manifest->schema = wire_schema_response_new();
    manifest->schema_without_owners = wire_schema_response_new();
    manifest->closing = wire_close_response_new();
    return manifest;
}

/* A batch for each page in [first, end), of ten rows that are `width` wide. */
static Digest write_pages(SetWriter *writer, uint32_t first, uint32_t end, int width)
{
    g_autoptr(SetStream) stream = set_stream_new(writer, 0);
    g_autoptr(Batch) batch = batch_new();
    Digest digest = {0};
    for (uint32_t page = first; page < end; page++) {
        batch_clear(batch);
        batch->format = ROW_FORMAT_TEXT;
        for (uint32_t item = 1; item <= 10; item++) {
            g_string_append_printf(batch->data, "%*u\n", width, page * item);
            batch_end_row(batch, rowid_make(page, item));
        }
        digest = digest_sum(digest, digest_of_rows(batch, 0, batch->count));
        cr_assert(set_stream_add(stream, batch, NULL));
    }
    cr_assert(set_stream_flush(stream, NULL));
    return digest;
}

/* The later pages are written first. */
static Digest write_file(uint32_t pages, int width)
{
    g_autoptr(WireManifest) manifest = manifest_of_one_table();
    g_autoptr(SetWriter) writer = set_writer_new(path, manifest->catalog, NULL);
    Digest later = write_pages(writer, pages / 2, pages, width), earlier = write_pages(writer, 0, pages / 2, width);
    cr_assert(!g_file_test(path, G_FILE_TEST_EXISTS));
    cr_assert(set_writer_finish(writer, *manifest, NULL));
    return digest_sum(earlier, later);
}

static bool is_refused(const char *bytes, size_t size)
{
    cr_assert(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(SetFile) file = setfile_open(path, &error);
    return !(file && setfile_check(file, NULL, &error)) && error_is(error, ERROR_REFUSED);
}

Test(setfile, gives_back_its_rows_from_chunks_of_a_bounded_size_in_rowid_order)
{
    Digest written = write_file(40, 200000), read = {0};
    g_autoptr(SetFile) file = setfile_open(path, NULL);
    const WireStoredTable *table = setfile_manifest(file)->tables[0];
    cr_assert(table->n_chunks == 4 && table->chunks[0]->first_rowid == rowid_make(0, 1));
    for (size_t i = 0; i < table->n_chunks; i++)
        cr_assert(setfile_each(file, table, table->chunks[i], scan_into_digest, &read, NULL));
    cr_assert(digest_equal(read, written));
}

Test(setfile, is_refused_with_any_bit_changed_any_end_cut_or_a_byte_added)
{
    write_file(4, 1);
    g_autofree char *bytes = NULL;
    size_t size;
    cr_assert(g_file_get_contents(path, &bytes, &size, NULL));
    cr_assert(!is_refused(bytes, size) && is_refused(bytes, size + 1));
    for (size_t at = 0; at < size; at++) {
        cr_assert(is_refused(bytes, at), "cut at %zu", at);
        for (unsigned bit = 0; bit < 8; bit++) {
            ((uint8_t *)bytes)[at] ^= (uint8_t)(1U << bit);
            cr_assert(is_refused(bytes, size), "bit %u of byte %zu", bit, at);
            ((uint8_t *)bytes)[at] ^= (uint8_t)(1U << bit);
        }
    }
}

Test(setfile, that_is_changed_after_it_was_checked_gives_no_wrong_rows)
{
    write_file(2, 1);
    g_autoptr(SetFile) file = setfile_open(path, NULL);
    cr_assert(setfile_check(file, NULL, NULL));
    const WireStoredTable *table = setfile_manifest(file)->tables[0];
    FILE *same = fopen(path, "r+e");
    cr_assert(fseek(same, (long)table->chunks[0]->offset + 30, SEEK_SET) == 0 && fputs("xx", same) >= 0
              && fclose(same) == 0);

    g_autoptr(GError) error = NULL;
    Digest read = {0};
    cr_assert(!setfile_each(file, table, table->chunks[0], scan_into_digest, &read, &error));
    cr_assert(error_is(error, ERROR_MALFORMED) && read.rows == 0);
}
