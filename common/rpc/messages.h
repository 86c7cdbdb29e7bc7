/* Short names for the messages of longhaul.proto, and help with building them. */
#pragma once

#include "common/codec/sketch.h"
#include "longhaul.pb-c.h"

/*
 * Declares the type WireNAME, wire_NAME_new() and its g_autoptr. A message owns its strings, arrays and
 * submessages, whether it was received or built here from g_malloc's memory.
 */
#define WIRE_MESSAGE(Name, name)                                                                                       \
    typedef Longhaul__V1__##Name Wire##Name;                                                                           \
    static inline Wire##Name *wire_##name##_new(void)                                                                  \
    {                                                                                                                  \
        return wire_new(&longhaul__v1__##name##__descriptor);                                                          \
    }                                                                                                                  \
    G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire##Name, wire_free)

void *wire_new(const ProtobufCMessageDescriptor *descriptor);
void wire_free(void *message);

/* A copy that shares nothing with it. WIRE_ADD can grow only those of its repeated fields that are empty. */
void *wire_copy(const void *message);

/* Whether two messages of one type say the same. */
bool wire_equal(const void *first, const void *second);

WIRE_MESSAGE(Anticipation, anticipation)
WIRE_MESSAGE(Catalog, catalog)
WIRE_MESSAGE(CloseRequest, close_request)
WIRE_MESSAGE(CloseResponse, close_response)
WIRE_MESSAGE(Column, column)
WIRE_MESSAGE(Digest, digest)
WIRE_MESSAGE(DigestRequest, digest_request)
WIRE_MESSAGE(FurtherSketch, further_sketch)
WIRE_MESSAGE(GetRequest, get_request)
WIRE_MESSAGE(GetResponse, get_response)
WIRE_MESSAGE(IdentifyRequest, identify_request)
WIRE_MESSAGE(Identity, identity)
WIRE_MESSAGE(LargeObjectsRequest, large_objects_request)
WIRE_MESSAGE(LargeObjectsResponse, large_objects_response)
WIRE_MESSAGE(Name, name)
WIRE_MESSAGE(OpenRequest, open_request)
WIRE_MESSAGE(Problem, problem)
WIRE_MESSAGE(Read, read)
WIRE_MESSAGE(RenewRequest, renew_request)
WIRE_MESSAGE(RenewResponse, renew_response)
WIRE_MESSAGE(RequestedRow, requested_row)
WIRE_MESSAGE(Requirement, requirement)
WIRE_MESSAGE(Rowid, rowid)
WIRE_MESSAGE(SchemaRequest, schema_request)
WIRE_MESSAGE(SchemaResponse, schema_response)
WIRE_MESSAGE(Sequence, sequence)
WIRE_MESSAGE(SketchRequest, sketch_request)
WIRE_MESSAGE(SketchResponse, sketch_response)
WIRE_MESSAGE(Step, step)
WIRE_MESSAGE(Table, table)

#define TABLE_KIND(kind) LONGHAUL__V1__TABLE__KIND__##kind
#define STEP_KIND(kind) LONGHAUL__V1__STEP__KIND__##kind
#define REQUIREMENT_KIND(kind) LONGHAUL__V1__REQUIREMENT__KIND__##kind
#define GET_ENCODING(encoding) LONGHAUL__V1__GET_REQUEST__ENCODING__##encoding
#define GET_STATUS(status) LONGHAUL__V1__GET_RESPONSE__STATUS__##status
typedef Longhaul__V1__Step__Kind StepKind;
typedef Longhaul__V1__Requirement__Kind RequirementKind;

/* The limits that longhaul.proto states. */
enum {
    WIRE_MAX_PATTERNS = 10000,
    WIRE_MAX_READS = 1000,
    WIRE_MAX_ROWID_CACHE = 10000,
    WIRE_MAX_REQUESTED_ROWS = 10000,
    WIRE_MAX_FINGERPRINTS = 400000,
    WIRE_DEFAULT_FETCH_COUNT = 1000,
};

/* Makes room for one more element in an array that only this function has grown. */
void *wire_grow(void *array, size_t count, size_t element_size);

/* Appends to a repeated field of a message that was built here. */
#define WIRE_ADD(message, field, value)                                                                                \
    ((message)->field = wire_grow((message)->field, (message)->n_##field, sizeof(__typeof__(*(message)->field))),      \
     (message)->field[(message)->n_##field] = (value), (message)->n_##field++)

WireName *wire_name(const char *schema, const char *name);
WireRowid *wire_rowid(Rowid rowid);
WireDigest *wire_digest(Digest digest);
WireDigest *wire_tally(const Tally *tally);
WireProblem *wire_problem(const GError *error);

/* Makes a refusal of it. Returns false. */
bool problem_from_wire(const WireProblem *problem, GError **error);

static inline Rowid rowid_from_wire(const WireRowid *rowid)
{
    return rowid_make(rowid->page, rowid->item);
}

/* A digest that was left out is that of no rows. */
static inline Digest digest_from_wire(const WireDigest *digest)
{
    return digest ? (Digest){digest->rows, digest->low, digest->high} : (Digest){0};
}

/* A read's rows are those in (*after, *last]. No row is item 0 of a page. */
void read_bounds(const WireRead *read, Rowid *after, Rowid *last);
