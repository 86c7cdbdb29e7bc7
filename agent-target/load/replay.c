#include "agent-target/load/replay.h"

#include <jansson.h>

#include "agent-target/link/batches.h"
#include "agent-target/load/sifter.h"
#include "agent-target/sql.h"
#include "common/pg/bulk.h"

enum {
    PAGE_ENTRIES = 1000,
    /* Further rows wait for another round. */
    FOUND_BYTES = 32 << 20,
};
G_STATIC_ASSERT((int)PAGE_ENTRIES <= (int)SIFTER_MAX_REJECTS);

typedef struct {
    Row row;
    Digest hash;
    bool found;
} Entry;

/*
 * Looks for the entries of one range. Its digest holds, so the source has a row with each one's content, and that
 * content's hash is what identifies it. A key or a rowid only says where to look first.
 */
typedef struct {
    Job *job;
    Range *range;
    GArray *entries;
    size_t missing;
    bool by_request; /* Else the whole range is read. */
    BatchStream stream;
    Batch *found; /* Each row's rowid is the index of its entry. */
} Search;

/* A set file has no index of keys, but its rowids never change. */
static WireRequestedRow *requested_row(const Search *search, Row entry)
{
    const WireTable *table = search->range->table->source;
    bool by_key = row_text(entry, "RowKey") && !search->job->options->from_file;
    WireRequestedRow *row = wire_requested_row_new();
    json_t *key = by_key ? json_loads(row_text(entry, "RowKey"), 0, NULL) : NULL;
    for (size_t i = 0; key && i < table->n_key; i++) {
        const char *value = json_string_value(json_object_get(key, table->columns[table->key[i]]->name));
        WIRE_ADD(row, key, g_strdup(value ? value : ""));
    }
    json_decref(key);
    if (row->n_key == 0) {
        g_autoptr(GArray) rowid = g_array_new(false, false, sizeof(Rowid));
        rowids_parse(rowid, row_text(entry, "SrcRecord"));
        row->rowid = wire_rowid(rowid->len ? g_array_index(rowid, Rowid, 0) : 0);
    }
    return row;
}

static bool is_over(const Search *search)
{
    return search->stream.ended || search->missing == 0 || search->found->data->len >= FOUND_BYTES;
}

static void *request_rows(void *data)
{
    Search *search = data;
    if (is_over(search))
        return NULL;
    WireRead *read = range_read(search->range);

    for (guint i = 0; search->by_request && i < search->entries->len; i++) {
        const Entry *entry = &g_array_index(search->entries, Entry, i);
        if (!entry->found)
            WIRE_ADD(read, request_table, requested_row(search, entry->row));
    }
    return batches_resume(&search->stream, search->job->source, (uint32_t)search->job->properties->fetch_count, read);
}

static void match_row(Search *search, size_t row)
{
    Digest hash = digest_of_rows(search->stream.batch, row, row + 1);
    for (guint i = 0; i < search->entries->len; i++) {
        Entry *entry = &g_array_index(search->entries, Entry, i);
        if (entry->found || !digest_equal(entry->hash, hash))
            continue;
        entry->found = true;
        search->missing--;
        batch_append(search->found, search->stream.batch, row, row + 1);
        search->found->rows[search->found->count - 1].rowid = i;
        return;
    }
}

static bool receive_rows(void *data, void *response, GError **error)
{
    Search *search = data;
    g_autoptr(WireGetResponse) whole = NULL;
    if (!batches_receive(&search->stream, response, &whole, error))
        return false;
    for (size_t row = 0; whole && row < search->stream.batch->count && search->found->data->len < FOUND_BYTES; row++)
        match_row(search, row);
    return true;
}

/* A key that the source cannot read back only means that the whole range is searched. */
static bool search_source(Search *search, bool by_request, GError **error)
{
    g_autoptr(GError) failure = NULL;
    search->by_request = by_request;
    search->stream = batches_stream();
    bool searched = batches_drain(&search->stream, search->job->source, LINK_CONTROL,
                                  &(LinkCall){&RPC_GET, request_rows, receive_rows, search}, NULL, &failure);
    batches_stream_clear(&search->stream);
    return searched || (by_request && error_is(failure, ERROR_FAILED)) || error_pass(error, &failure);
}

static bool record_outcomes(const Search *search, const GArray *rejects, GError **error)
{
    g_autoptr(Bulk) outcomes = bulk_new(4);
    guint next = 0;
    for (size_t row = 0; row < search->found->count; row++) {
        const Reject *reject = next < rejects->len ? &g_array_index(rejects, Reject, next) : NULL;
        const GError *cause = reject && reject->row == row ? reject->error : NULL;
        next += cause != NULL;
        const Entry *entry = &g_array_index(search->entries, Entry, search->found->rows[row].rowid);
        bulk_add(outcomes,
                 PARAMS(row_text(entry->row, "Sequence"), error_sqlstate(cause), cause ? cause->message : NULL,
                        error_detail(cause)));
    }
    g_autoptr(PGresult) updated =
        session_query(search->job->session, SQL_QUEUE_UPDATE, bulk_parameters(outcomes), error);
    return updated
        && ((size_t)PQntuples(updated) == bulk_count(outcomes)
            || error_set(error, ERROR_FAILED, "ReplQueue was changed while its rows were loaded"));
}

static bool load_found(Search *search, uint64_t *loaded, GError **error)
{
    Session *session = search->job->session;
    Table *table = search->range->table;
    g_autoptr(GArray) rejects = rejects_new();
    size_t end = search->found->count;
    bool written = sifter_prepare(session, search->job->run, error)
        && sifter_write(&(Sifter){.uncapped = true}, session, table, search->found, 0, &end, PROPERTIES_NO_CAP, rejects,
                        error);
    table_add_errors(table, -(int64_t)rejects->len); /* They were counted when they were queued. */
    int64_t taken = (int64_t)(end - rejects->len);
    bool ended;
    if (!written || !record_outcomes(search, rejects, error)
        || !ledger_commit_checkpoint(session, search->range, &(Checkpoint){.loaded = taken, .queued = -taken}, &ended,
                                     error))
        return false;
    table_add_errors(table, -taken);
    table->analyzed = false;
    *loaded += (uint64_t)taken;
    batch_clear(search->found);
    return true;
}

static bool replay_entries(Search *search, uint64_t *loaded, GError **error)
{
    while (search->missing > 0) {
        if (!search_source(search, true, error) || !search_source(search, false, error))
            return false;
        if (search->found->count == 0)
            return error_set(error, ERROR_FAILED, "the source no longer has %zu of the queued rows", search->missing);
        if (!load_found(search, loaded, error))
            return false;
    }
    return true;
}

static bool replay_range(Job *job, Range *range, const PGresult *page, uint64_t *loaded, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    FOR_ROWS(row, page) {
        Entry entry = {row, {1, (uint64_t)row_number(row, "HashLow"), (uint64_t)row_number(row, "HashHigh")}};
        if (row_number(row, "FirstPage") == range->first_page)
            g_array_append_val(entries, entry);
    }
    if (entries->len == 0)
        return true;
    g_autoptr(Batch) found = batch_new();
    return replay_entries(&(Search){job, range, entries, entries->len, .found = found}, loaded, error);
}

bool replay_table(Job *job, Table *table, uint64_t *loaded, GError **error)
{
    for (int64_t after = 0;;) {
        g_autoptr(PGresult) page = session_query(job->session, SQL_QUEUE_READ,
                                                 PARAMS(NUMBER(table->id), NUMBER(after), NUMBER(PAGE_ENTRIES)), error);
        if (!page || PQntuples(page) == 0)
            return page != NULL;
        for (size_t i = 0; i < table->ranges->len; i++) {
            if (!replay_range(job, table->ranges->pdata[i], page, loaded, error))
                return false;
        }
        after = row_number((Row){page, PQntuples(page) - 1}, "Sequence");
    }
}
