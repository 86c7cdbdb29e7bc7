#include "common/rpc/messages.h"

/* Fewer rows are not worth a tally's bytes: taking them all to differ costs no more. */
enum {
    MIN_TALLIED_ROWS = 64
};

void *wire_new(const ProtobufCMessageDescriptor *descriptor)
{
    void *message = g_malloc(descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

void wire_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

static GBytes *pack(const void *message)
{
    uint8_t *packed = g_malloc(protobuf_c_message_get_packed_size(message) + 1);
    return g_bytes_new_take(packed, protobuf_c_message_pack(message, packed));
}

void *wire_copy(const void *message)
{
    g_autoptr(GBytes) packed = pack(message);
    return protobuf_c_message_unpack(((const ProtobufCMessage *)message)->descriptor, NULL, g_bytes_get_size(packed),
                                     g_bytes_get_data(packed, NULL));
}

bool wire_equal(const void *first, const void *second)
{
    g_autoptr(GBytes) a = pack(first), b = pack(second);
    return g_bytes_equal(a, b);
}

void *wire_grow(void *array, size_t count, size_t element_size)
{
    bool full = (count & (count - 1)) == 0;
    return full ? g_realloc_n(array, MAX(1, 2 * count), element_size) : array;
}

WireName *wire_name(const char *schema, const char *name)
{
    WireName *message = wire_name_new();
    message->schema = g_strdup(schema);
    message->name = g_strdup(name);
    return message;
}

WireRowid *wire_rowid(Rowid rowid)
{
    WireRowid *message = wire_rowid_new();
    message->page = rowid_page(rowid);
    message->item = rowid_item(rowid);
    return message;
}

WireDigest *wire_digest(Digest digest)
{
    WireDigest *message = wire_digest_new();
    message->rows = digest.rows;
    message->low = digest.low;
    message->high = digest.high;
    return message;
}

WireDigest *wire_tally(const Tally *tally)
{
    WireDigest *message = wire_digest(tally->digest);
    for (size_t i = 0; tally->digest.rows >= MIN_TALLIED_ROWS && i < TALLY_BUCKETS; i++)
        WIRE_ADD(message, tally, (int32_t)tally->buckets[i]);
    return message;
}

WireProblem *wire_problem(const GError *error)
{
    WireProblem *problem = wire_problem_new();
    problem->message = g_strdup(error->message);
    problem->detail = g_strdup(error_detail(error));
    problem->hint = g_strdup(error_hint(error));
    return problem;
}

bool problem_from_wire(const WireProblem *problem, GError **error)
{
    error_set(error, ERROR_REFUSED, "at the source: %s", problem->message);
    if (*problem->detail)
        error_set_detail(error, "%s", problem->detail);
    return *problem->hint && error_set_hint(error, "%s", problem->hint);
}

void read_bounds(const WireRead *read, Rowid *after, Rowid *last)
{
    *after = rowid_make(read->first_page, 0);
    for (size_t i = 0; i < read->n_rowid_cache; i++)
        *after = MAX(*after, rowid_from_wire(read->rowid_cache[i]));
    *last = read->end_page ? rowid_make(read->end_page, 0) : UINT64_MAX;
    if (read->last)
        *last = MIN(*last, rowid_from_wire(read->last));
}
