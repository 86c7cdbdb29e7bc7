#include "agent-source/subset/harvest.h"

#include "common/pg/copy.h"

enum {
    /* The rowids of this many rows fit in one value, even if the estimate is far too low. */
    MAX_GATHERED_ROWS = 10000000,
    CTID_BYTES = 6,
};

static CopyField take_field(const char **at)
{
    uint64_t size = copy_integer(*at, 4);
    CopyField field = {*at + 4, size == UINT32_MAX ? 0 : size};
    *at = field.data + field.size;
    return field;
}

static bool read_place(CopyField table, const char *ctid, Place *place, GError **error)
{
    *place = (Place){(Oid)copy_integer(table.data, table.size),
                     rowid_make((uint32_t)copy_integer(ctid, 4), (uint32_t)copy_integer(ctid + 4, 2))};
    return rowid_item(place->rowid) <= ROWSET_MAX_ITEM
        || error_set(error, ERROR_REFUSED, "a table has more than %d rows on a page", ROWSET_MAX_ITEM);
}

/* A row of a binary COPY has a table's OID and any number of its ctids, or else two OIDs with one ctid each. */
static bool tell_row(const char *at, Finder finder, GError **error)
{
    uint64_t fields = copy_integer(at, 2);
    if (fields == UINT16_MAX)
        return true;
    at += 2;
    Place places[2];
    CopyField table = take_field(&at), ctids = take_field(&at);
    if (fields == 4) {
        CopyField other = take_field(&at);
        if (!read_place(other, take_field(&at).data, &places[1], error))
            return false;
    }
    for (size_t i = 0; i < ctids.size; i += CTID_BYTES) {
        if (!read_place(table, ctids.data + i, &places[0], error))
            return false;
        finder.found(finder.data, places);
    }
    return true;
}

static bool read_rows(Session *session, Finder finder, GError **error)
{
    bool told = session_await(session, error);
    for (size_t header = COPY_BINARY_HEADER_SIZE; told; header = 0) {
        char *message = NULL;
        if (!session_copy_read(session, &message, &(size_t){0}, error))
            return false;
        if (!message)
            return true;
        told = tell_row(message + header, finder, error);
        PQfreemem(message);
    }
    return false;
}

static const Inquiry *inquiry_for(const Harvest *harvest, uint64_t statement)
{
    return statement % 2 ? harvest->inquiry->partner : harvest->inquiry;
}

static bool read_oldest(Harvest *harvest, GError **error)
{
    const Inquiry *inquiry = inquiry_for(harvest, harvest->read++);
    if (read_rows(inquiry->session, harvest->finder, error))
        return true;
    const Rule *rule = harvest->reason.rule;
    g_autofree char *what = rule ? g_strconcat(rule->place, ": ", rule->title, NULL)
                                 : g_strconcat("following ", harvest->reason.key->title, NULL);
    inquiry_conceal(inquiry, harvest->node->relation, what, error);
    return inquiry_blame_file(error);
}

/* Sending each ctid as a row costs about as much as finding it, so those of a lone table go as one value if they fit.
 */
bool harvest_add(Harvest *harvest, const char *settings, const char *select, uint64_t most_rows, GError **error)
{
    g_autoptr(GString) sql = g_string_new(settings);
    bool gathered = node_holds_rows(harvest->node) && harvest->node->family->len == 1 && most_rows <= MAX_GATHERED_ROWS;
    g_string_append(sql, "COPY (");
    if (gathered)
        g_string_append_printf(sql, "SELECT '%u'::oid, string_agg(tidsend(ctid), '') FROM (",
                               harvest->node->relation->oid);
    g_string_append(sql, select);
    g_string_append_printf(sql, "%s) TO STDOUT (FORMAT binary)", gathered ? ") AS found" : "");
    if (harvest->sent - harvest->read == 2 && !read_oldest(harvest, error))
        return false;
    const Inquiry *inquiry = inquiry_for(harvest, harvest->sent++);
    return inquiry_send(inquiry, inquiry->snapshot->search_path, sql->str, error);
}

bool harvest_finish(Harvest *harvest, GError **error)
{
    while (harvest->read < harvest->sent) {
        if (!read_oldest(harvest, error))
            return false;
    }
    return true;
}
