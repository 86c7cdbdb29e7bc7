/* Large objects as the rows of a table, as Table.LARGE_OBJECTS describes them in longhaul.proto. */
#pragma once

#include "common/pg/scan.h"

typedef enum {
    LARGE_OBJECT_START,
    LARGE_OBJECT_DATA,
    LARGE_OBJECT_OWNER,
    LARGE_OBJECT_ACL,
    LARGE_OBJECT_COMMENT,
    LARGE_OBJECT_FIELDS,
} LargeObjectField;

/* Which objects to read, and how. */
typedef struct {
    const char *objects; /* SQL for rows of pg_largeobject_metadata. */
    bool pages_readable; /* The role may read pg_largeobject. */
} LargeObjectAccess;

/* Whether a column of this type, with domains resolved, may refer to some. */
bool large_objects_may_be_in(const char *type);

/* Appends a SELECT of the rows in (after, last]. */
void large_objects_select(GString *sql, LargeObjectAccess access, Rowid after, Rowid last);

typedef struct {
    Oid object;
    uint64_t hash;
} LargeObjectHash;

/*
 * An array of LargeObjectHash by ascending OID, in the session's transaction. A hash covers the bytes, however they
 * are stored, the comment, and unless `no_owner` the owner and privileges.
 */
MUST_CHECK GArray *large_objects_list(Session *session, LargeObjectAccess access, bool no_owner, GError **error);

/* For making the same array from their rows. */
typedef struct {
    GArray *hashes;
    bool no_owner;
    uint64_t length; /* Of the last object, so far. */
} LargeObjectListing;

ScanVisitor large_objects_into_listing;
