#include "common/setfile/inspect.h"

#include <stdio.h>

#include "common/base/log.h"
#include "common/display/columns.h"
#include "common/display/figure.h"
#include "common/display/json.h"
#include "common/setfile/manifest.h"
#include "common/setfile/reader.h"

enum {
    MAX_NAME_COLUMNS = 60
};

static bool is_table(const WireTable *table)
{
    return table->kind != TABLE_KIND(LARGE_OBJECTS);
}

static uint64_t large_object_bytes(const WireManifest *manifest)
{
    size_t count = manifest->n_tables;
    return count && !is_table(manifest->catalog->tables[count - 1]) ? manifest_table_bytes(manifest->tables[count - 1])
                                                                    : 0;
}

static char *as_json(const SetFile *file)
{
    const WireManifest *manifest = setfile_manifest(file);
    const WireCatalog *catalog = manifest->catalog;
    json_t *tables = json_array();
    for (size_t i = 0; i < catalog->n_tables && is_table(catalog->tables[i]); i++) {
        const WireName *name = catalog->tables[i]->name;
        json_array_append_new(tables,
                              json_pack("{sososIsI}", "schema", json_text(name->schema), "name", json_text(name->name),
                                        "rows", (json_int_t)manifest_table_rows(manifest->tables[i]), "bytes",
                                        (json_int_t)manifest_table_bytes(manifest->tables[i])));
    }
    json_auto_t *all =
        json_pack("{sisososbsosIsIsIso}", "format", SETFILE_VERSION, "export",
                  json_text(catalog->identity->export_name), "database_id", json_text(catalog->identity->database_id),
                  "subset", manifest->subset, "snapshot_time", json_text(catalog->snapshot_time), "server_version",
                  (json_int_t)catalog->server_version, "bytes", (json_int_t)setfile_size(file), "large_object_bytes",
                  (json_int_t)large_object_bytes(manifest), "tables", tables);
    return json_dumps(all, JSON_ENSURE_ASCII | JSON_INDENT(2));
}

static void append_line(GString *text, const char *label, size_t width, const char *rows, const char *size)
{
    columns_append_fitted(text, label, width);
    g_string_append_printf(text, " %14s %10s\n", rows, size);
}

static char *as_text(const SetFile *file)
{
    const WireManifest *manifest = setfile_manifest(file);
    const WireCatalog *catalog = manifest->catalog;
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    size_t width = strlen("large objects");
    for (size_t i = 0; i < catalog->n_tables && is_table(catalog->tables[i]); i++) {
        g_autofree char *dotted =
            g_strconcat(catalog->tables[i]->name->schema, ".", catalog->tables[i]->name->name, NULL);
        g_ptr_array_add(labels, log_printable(dotted));
        width = CLAMP(columns_of(labels->pdata[i]), width, MAX_NAME_COLUMNS);
    }

    GString *text = g_string_new(NULL);
    uint64_t rows = 0;
    append_line(text, "Table", width, "Rows", "Size");
    for (size_t i = 0; i < labels->len; i++) {
        rows += manifest_table_rows(manifest->tables[i]);
        append_line(text, labels->pdata[i], width, figure_count(manifest_table_rows(manifest->tables[i])).text,
                    figure_bytes(manifest_table_bytes(manifest->tables[i])).text);
    }
    if (large_object_bytes(manifest))
        append_line(text, "large objects", width, "", figure_bytes(large_object_bytes(manifest)).text);
    g_autofree char *name = log_printable(catalog->identity->export_name),
                    *time = log_printable(catalog->snapshot_time);
    g_string_append_printf(text, "%s \"%s\" as of %s, from PostgreSQL %u: %s in %s, %s. Its checksums hold.",
                           manifest->subset          ? "A subset of"
                               : catalog->restricted ? "Some tables of"
                                                     : "All of",
                           name, time, catalog->server_version / 10000, figure_of(rows, "row").text,
                           figure_of(labels->len, "table").text, figure_bytes(setfile_size(file)).text);
    return g_string_free(text, false);
}

ExitStatus inspect_set_file(const char *path, bool json, GError **error)
{
    if (!path) {
        error_set(error, ERROR_REFUSED, "inspect needs the name of a set file");
        return EXIT_REFUSED;
    }
    g_autoptr(SetFile) file = setfile_open(path, error);
    if (!file || !setfile_check(file, NULL, error))
        return error_exit_status(*error);
    g_autofree char *text = json ? as_json(file) : as_text(file);
    return puts(text) == EOF || fflush(stdout) == EOF ? EXIT_INTERRUPTED : EXIT_EQUAL;
}
