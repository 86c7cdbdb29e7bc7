/* What the source agent reads from the network. The first byte chooses: a Get request, one Read, or a pattern. */
#include "agent-source/read_query.h"
#include "common/pg/pattern.h"
#include "tests/fuzz/input.h"
#include "tests/unit/source/sample.h"

static void check_read(const WireRead *read, bool as_text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ReadQuery) query = read_query_new(sample_catalog(), read, as_text, 0, &error);
    EXPECT(query ? sample_is_only_literals(read, query) : error_is(error, ERROR_MALFORMED));
}

static void fuzz_request(Span input)
{
    g_autoptr(WireGetRequest) request = longhaul__v1__get_request__unpack(NULL, input.size, input.bytes);
    for (size_t i = 0; request && i < request->n_reads; i++)
        check_read(request->reads[i], request->encoding == GET_ENCODING(COPY_TEXT));
}

/* Mutations seldom spell a table's name, so this fills one in. */
static void fuzz_read(Span input)
{
    const WireCatalog *catalog = sample_catalog()->description;
    const WireName *name = catalog->tables[take_byte(&input) % catalog->n_tables]->name;
    g_autoptr(WireRead) read = longhaul__v1__read__unpack(NULL, input.size, input.bytes);
    if (read && !read->table)
        read->table = wire_name(name->schema, name->name);
    if (read)
        check_read(read, false);
}

static void fuzz_pattern(Span input)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = take_string(&input), *text = g_strndup((const char *)input.bytes, input.size);
    g_autoptr(Pattern) pattern = pattern_new(text, &error);
    EXPECT(pattern || error_is(error, ERROR_REFUSED));
    name[MIN(strlen(name), SAMPLE_MAX_NAME_BYTES)] = '\0';
    if (pattern && pattern_matches(pattern, name, name, false))
        EXPECT(pattern_matches(pattern, name, name, true));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const modes[])(Span) = {fuzz_request, fuzz_read, fuzz_pattern};
    if (size == 0)
        return 0;
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    modes[data[0] % G_N_ELEMENTS(modes)]((Span){data + 1, size - 1});
    return 0;
}
