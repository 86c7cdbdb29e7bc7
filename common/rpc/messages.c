#include "common/rpc/messages.h"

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
