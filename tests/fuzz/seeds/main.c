/* Writes valid inputs for the fuzz targets into FOLDER/NAME/, since mutations alone seldom find the deeper forms. */
#include <stdio.h>

#include "common/codec/stream.h"
#include "common/setfile/reader.h"
#include "tests/unit/codec/support.h"

/* The first byte of an input, as each target reads it. */
enum {
    CODEC_BATCHES = 0,
    CODEC_STREAMS = 1,
    SOURCE_READ = 1,
    SOURCE_PATTERN = 2,
    TARGET_RESPONSES = 1,
    TARGET_TYPES = 2,
    SETFILE_BYTES = 0,
    SETFILE_PARTS = 1,
};

static const char *folder;

static GString *seed_new(char mode)
{
    return g_string_append_c(g_string_new(NULL), mode);
}

static void seed_write(const char *target, const GString *seed)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, seed->str, (gssize)seed->len);
    g_autofree char *path = g_build_filename(folder, target, name, NULL);
    if (!g_file_set_contents_full(path, seed->str, (gssize)seed->len, G_FILE_SET_CONTENTS_NONE, 0644, NULL))
        g_error("could not write %s", path);
}

static void put_piece(GString *seed, Span piece)
{
    wire_put_varint(seed, piece.size);
    wire_put(seed, piece);
}

static void put_message(GString *seed, const void *message, bool as_piece)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    if (as_piece)
        wire_put_varint(seed, size);
    protobuf_c_message_pack(message, wire_extend(seed, size));
}

/* Takes apart a batch of one slice. */
static void put_streams(GString *seed, Reader *reader, Span packed, bool first)
{
    uint64_t row_count = 0;
    bool read = true;
    for (int fields = first ? 5 : 4; fields; fields--)
        read = read && wire_take_varint(&packed, &row_count);
    if (!read || !reader_start(reader, &packed))
        g_error("could not take a batch apart");
    g_string_append_c(seed, (char)(row_count - 1));
    put_piece(seed, reader->text);
    put_piece(seed, reader->raw);
    put_piece(seed, reader->head);
}

static void put_responses(GString *seed, const Link *link)
{
    size_t half = link->packed->len / 2;
    WireGetResponse piece = LONGHAUL__V1__GET_RESPONSE__INIT;
    piece.status = GET_STATUS(PIECE);
    piece.data = (ProtobufCBinaryData){half, (uint8_t *)link->packed->str};
    put_message(seed, &piece, true);

    g_autoptr(WireGetResponse) rest = wire_get_response_new();
    rest->data.len = link->packed->len - half;
    rest->data.data = g_memdup2(link->packed->str + half, rest->data.len);
    rest->digest = wire_digest(digest_of_rows(link->sent, 0, link->sent->count));
    WIRE_ADD(rest, rowids, wire_rowid(link->rowid));
    put_message(seed, rest, true);
}

/* Two batches, so that the second can refer to the first. */
static void write_table(const Kind *kinds, size_t count, RowFormat format, size_t row_count)
{
    g_autoptr(Link) link = link_new(kinds[0]);
    g_autoptr(GString) batches = seed_new(CODEC_BATCHES), streams = seed_new(CODEC_STREAMS);
    g_autoptr(GString) responses = seed_new(TARGET_RESPONSES);
    Reader *reader = reader_new();
    reader_restart(reader);
    link_start_table(link, kinds, count, true);
    g_string_append_c(streams, (char)(2 * count + (format == ROW_FORMAT_TEXT)));
    for (int batch = 0; batch < 2; batch++) {
        link_fill(link, format, row_count);
        if (!encoder_encode(link->encoder, link->sent, link->packed, NULL))
            g_error("could not encode a batch");
        put_piece(batches, span_of(link->packed));
        put_streams(streams, reader, span_of(link->packed), batch == 0);
        put_responses(responses, link);
    }
    reader_free(reader);
    seed_write("codec", batches);
    seed_write("codec", streams);
    if (kinds[0] == KIND_SERIAL)
        seed_write("target", responses);
}

static void write_tables(RowFormat format, size_t row_count)
{
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        write_table(&kind, 1, format, row_count);
    write_table((Kind[]){KIND_QUANTITY, KIND_PRODUCT, KIND_TOTAL}, 3, format, row_count);
    write_table((Kind[]){KIND_START, KIND_END, KIND_DURATION}, 3, format, row_count);
}

static void write_types(void)
{
    static const char *const TYPES[] = {"integer",
                                        "bigint",
                                        "numeric",
                                        "numeric[]",
                                        "text",
                                        "character varying",
                                        "double precision",
                                        "interval",
                                        "character varying[]",
                                        "jsonb",
                                        "date",
                                        "timestamp without time zone"};
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES) * G_N_ELEMENTS(TYPES); i++) {
        g_autoptr(GString) seed = seed_new(TARGET_TYPES);
        WireColumn column = LONGHAUL__V1__COLUMN__INIT;
        column.type = (char *)TYPES[i / G_N_ELEMENTS(TYPES)];
        column.type_modifier = 1 << 20;
        put_message(seed, &column, true);
        column.type = (char *)TYPES[i % G_N_ELEMENTS(TYPES)];
        column.type_modifier++;
        put_message(seed, &column, false);
        seed_write("target", seed);
    }
}

static void write_requests(void)
{
    g_autoptr(WireRead) read = wire_read_new();
    WireRequestedRow *row = wire_requested_row_new();
    WIRE_ADD(read, request_table, row);
    WIRE_ADD(read, rowid_cache, wire_rowid(rowid_make(1, 2)));
    for (int table = 0; table < 2; table++) {
        g_autoptr(GString) seed = g_string_append_c(seed_new(SOURCE_READ), (char)table);
        WIRE_ADD(row, key, g_strdup("it's"));
        put_message(seed, read, false);
        seed_write("source", seed);
    }
    g_autoptr(GString) pattern = g_string_append(seed_new(SOURCE_PATTERN), "\005sales\"sales\".(s?l|x)*");
    seed_write("source", pattern);
}

static void write_set_file(const char *path)
{
    g_autoptr(SetFile) file = setfile_open(path, NULL);
    g_autofree char *bytes = NULL;
    size_t size;
    if (!file || !g_file_get_contents(path, &bytes, &size, NULL))
        g_error("could not read %s", path);
    g_autoptr(GString) whole = g_string_append_len(seed_new(SETFILE_BYTES), bytes, (gssize)size);
    seed_write("setfile", whole);

    const WireManifest *manifest = setfile_manifest(file);
    g_autoptr(GString) parts = seed_new(SETFILE_PARTS);
    put_message(parts, manifest, true);
    for (size_t i = 0; i < manifest->n_tables; i++) {
        for (size_t j = 0; j < manifest->tables[i]->n_chunks; j++) {
            const WireChunk *chunk = manifest->tables[i]->chunks[j];
            put_piece(parts, (Span){(const uint8_t *)bytes + chunk->offset, chunk->size});
        }
    }
    seed_write("setfile", parts);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: fuzz-seeds FOLDER SETFILE\n", stderr);
        return EXIT_REFUSED;
    }
    folder = argv[1];
    for (RowFormat format = ROW_FORMAT_BINARY; format <= ROW_FORMAT_TEXT; format++) {
        write_tables(format, 12);
        write_tables(format, 256);
    }
    write_types();
    write_requests();
    write_set_file(argv[2]);
    return EXIT_SUCCESS;
}
