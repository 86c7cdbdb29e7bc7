/*
 * A set file, read as the target agent reads it. The first byte chooses: the file's very bytes, or a manifest and its
 * chunks, which get their places and checksums here, since no mutation would get past those.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "agent-target/link/set_origin.h"
#include "agent-target/link/source.h"
#include "common/pg/pattern.h"
#include "common/setfile/format.h"
#include "tests/fuzz/input.h"

static GString *assemble(Span input)
{
    Span packed = take_piece(&input);
    g_autoptr(WireManifest) manifest = longhaul__v1__manifest__unpack(NULL, packed.size, packed.bytes);
    SetHeader header = format_header();
    GString *file = g_string_new_len((const char *)&header, sizeof header);
    for (size_t i = 0; manifest && i < manifest->n_tables; i++) {
        for (size_t j = 0; j < manifest->tables[i]->n_chunks; j++) {
            WireChunk *chunk = manifest->tables[i]->chunks[j];
            Span bytes = take_piece(&input);
            chunk->offset = file->len;
            chunk->size = bytes.size;
            chunk->hash_low = format_hash(bytes).low;
            chunk->hash_high = format_hash(bytes).high;
            wire_put(file, bytes);
        }
    }
    g_autoptr(GString) tail = manifest ? format_tail(manifest, file->len, NULL) : NULL;
    return tail ? g_string_append_len(file, tail->str, (gssize)tail->len) : file;
}

static bool keep_last(void *kept, void *response, GError **error)
{
    (void)error;
    wire_free(*(void **)kept);
    *(void **)kept = response;
    return true;
}

/* Returns the last response. */
static void *call(Origin *origin, const RpcMethod *method, const void *request)
{
    void *response = NULL;
    g_autoptr(GError) error = NULL;
    EXPECT(origin->call(origin, 0, method, request, keep_last, &response, NULL, &error) == !error);
    return response;
}

/* All of it as it is stored, then its last column after the first row, then its digest. */
static void read_table(Origin *origin, const WireTable *table)
{
    g_autoptr(WireGetRequest) get = wire_get_request_new();
    WireRead *read = wire_read_new();
    read->table = wire_copy(table->name);
    WIRE_ADD(get, reads, read);
    wire_free(call(origin, &RPC_GET, get));
    WIRE_ADD(read, rowid_cache, wire_rowid(rowid_make(0, 1)));
    if (table->n_columns > 0)
        WIRE_ADD(read, columns, g_strdup(table->columns[table->n_columns - 1]->name));
    wire_free(call(origin, &RPC_GET, get));

    g_autoptr(WireDigestRequest) digests = wire_digest_request_new();
    WIRE_ADD(digests, reads, wire_copy(read));
    wire_free(call(origin, &RPC_GET_DIGESTS, digests));
}

static void read_schema(Origin *origin, const WireOpenRequest *request)
{
    g_autoptr(WireCatalog) catalog = call(origin, &RPC_OPEN, request);
    g_autoptr(WireSchemaRequest) wanted = wire_schema_request_new();
    g_autoptr(WireCloseRequest) closing = wire_close_request_new();
    if (!catalog)
        return;
    g_autoptr(WireSchemaResponse) schema = call(origin, &RPC_GET_SCHEMA, wanted);
    EXPECT(source_check_catalog(catalog, NULL) && source_check_schema(schema, NULL));
    wire_free(call(origin, &RPC_CLOSE, closing));
}

static void read_all(Origin *origin)
{
    g_autoptr(WireOpenRequest) everything = wire_open_request_new(), only = wire_open_request_new(),
                               without = wire_open_request_new();
    g_autoptr(WireCatalog) catalog = call(origin, &RPC_OPEN, everything);
    for (size_t i = 0; i < catalog->n_tables; i++)
        read_table(origin, catalog->tables[i]);
    g_autoptr(WireLargeObjectsRequest) listing = wire_large_objects_request_new();
    wire_free(call(origin, &RPC_LIST_LARGE_OBJECTS, listing));
    if (catalog->n_tables == 0)
        return;
    WIRE_ADD(only, tables, pattern_for(catalog->tables[0]->name->schema, catalog->tables[0]->name->name));
    WIRE_ADD(without, excludes, g_strdup(only->tables[0]));
    read_schema(origin, only);
    read_schema(origin, without);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    Span input = {data, size};
    g_autoptr(GString) bytes =
        take_byte(&input) % 2 ? assemble(input) : g_string_new_len((const char *)input.bytes, (gssize)input.size);
    int descriptor = memfd_create("input", MFD_CLOEXEC);
    EXPECT(write(descriptor, bytes->str, bytes->len) == (ssize_t)bytes->len);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);

    /* No read here asks for text, so there is no database. */
    g_autoptr(GError) error = NULL;
    Origin *origin = set_origin_new(path, NULL, &error);
    EXPECT(origin || error_is(error, ERROR_REFUSED));
    if (origin) {
        read_all(origin);
        origin->free(origin);
    }
    close(descriptor);
    return 0;
}
