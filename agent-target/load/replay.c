#include "agent-target/load/replay.h"

#include <jansson.h>

#include "agent-target/link/batches.h"
#include "agent-target/load/sifter.h"
#include "agent-target/sql.h"
#include "common/codec/sketch.h"
#include "common/pg/bulk.h"

enum {
    PAGE_ENTRIES = 50000,
    /* The keys that one call asks for, which must fit in its request. */
    KEY_BYTES = 2 << 20,
    /* Further rows wait for another round. */
    FOUND_BYTES = 32 << 20,
};

typedef struct Entry {
    Row row;
    Digest hash;
    bool found;
    struct Entry *twin; /* Another whose hash has the same lower half. */
} Entry;

/*
 * Looks for the entries of one range. Its digest holds, so the source has a row with each one's content, and that
 * content's hash is what identifies it. A key or a rowid only says where to look first.
 */
typedef struct {
    Job *job;
    Range *range;
    Entry *entries;
    size_t count, missing;
    GHashTable *by_hash; /* From the lower half of a hash to the first entry with it that is missing. */
    bool by_request;     /* Else the source looks through the whole range. */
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
    for (const Entry *entry = search->entries; entry < search->entries + search->count; entry++) {
        if (!entry->found && search->by_request)
            WIRE_ADD(read, request_table, requested_row(search, entry->row));
        else if (!entry->found)
            WIRE_ADD(read, fingerprints, fingerprint_of_hash(entry->hash));
    }
    return batches_resume(&search->stream, search->job->source, (uint32_t)search->job->properties->fetch_count, read);
}

static void match_row(Search *search, size_t row)
{
    Digest hash = digest_of_rows(search->stream.batch, row, row + 1);
    Entry *first = g_hash_table_lookup(search->by_hash, GSIZE_TO_POINTER(hash.low)), *entry = first;
    while (entry && (entry->found || !digest_equal(entry->hash, hash)))
        entry = entry->twin;
    if (!entry)
        return;
    if (entry == first)
        g_hash_table_insert(search->by_hash, GSIZE_TO_POINTER(hash.low), entry->twin);
    entry->found = true;
    search->missing--;
    batch_append(search->found, search->stream.batch, row, row + 1);
    search->found->rows[search->found->count - 1].rowid = (Rowid)(entry - search->entries);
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

static bool record_outcomes(const Search *search, size_t first, size_t end, const GArray *rejects, GError **error)
{
    g_autoptr(Bulk) outcomes = bulk_new(4);
    guint next = 0;
    for (size_t row = first; row < end; row++) {
        const Reject *reject = next < rejects->len ? &g_array_index(rejects, Reject, next) : NULL;
        const GError *cause = reject && reject->row == row ? reject->error : NULL;
        next += cause != NULL;
        const Entry *entry = &search->entries[search->found->rows[row].rowid];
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

/* Commits found rows from `*first` on, and moves that past them. */
static bool load_found(Search *search, Sifter *sifter, size_t *first, uint64_t *loaded, GError **error)
{
    Session *session = search->job->session;
    Table *table = search->range->table;
    g_autoptr(GArray) rejects = rejects_new();
    size_t end = search->found->count;
    bool written = sifter_prepare(session, search->job->run, error)
        && sifter_write(sifter, session, table, search->found, *first, &end, PROPERTIES_NO_CAP, rejects, error);
    table_add_errors(table, -(int64_t)rejects->len); /* They were counted when they were queued. */
    int64_t taken = (int64_t)(end - *first - rejects->len);
    bool ended;
    if (!written || !record_outcomes(search, *first, end, rejects, error)
        || !ledger_commit_checkpoint(session, search->range, &(Checkpoint){.loaded = taken, .queued = -taken}, &ended,
                                     error))
        return false;
    table_add_errors(table, -taken);
    table->analyzed = false;
    *loaded += (uint64_t)taken;
    *first = end;
    return true;
}

static bool replay_entries(Job *job, Range *range, Entry *entries, size_t count, uint64_t *loaded, GError **error)
{
    g_autoptr(Batch) found = batch_new();
    g_autoptr(GHashTable) by_hash = g_hash_table_new(NULL, NULL);
    for (size_t i = count; i-- > 0;) {
        entries[i].twin = g_hash_table_lookup(by_hash, GSIZE_TO_POINTER(entries[i].hash.low));
        g_hash_table_insert(by_hash, GSIZE_TO_POINTER(entries[i].hash.low), &entries[i]);
    }
    Search search = {job, range, entries, count, count, by_hash, .found = found};
    for (Sifter sifter = {.uncapped = true}; search.missing > 0; batch_clear(found)) {
        if (!search_source(&search, true, error) || !search_source(&search, false, error))
            return false;
        if (found->count == 0)
            return error_set(error, ERROR_FAILED, "the source no longer has %zu of the queued rows", search.missing);
        for (size_t first = 0; first < found->count;) {
            if (!load_found(&search, &sifter, &first, loaded, error))
                return false;
        }
    }
    return true;
}

/* Replays as many at a time as one call can ask for. */
static bool replay_range(Job *job, Range *range, GArray *entries, uint64_t *loaded, GError **error)
{
    for (guint first = 0, end = 0; first < entries->len; first = end) {
        for (size_t bytes = 0; end < entries->len && end - first < WIRE_MAX_REQUESTED_ROWS && bytes < KEY_BYTES;
             end++) {
            const char *key = row_text(g_array_index(entries, Entry, end).row, "RowKey");
            bytes += key ? strlen(key) : 0;
        }
        if (!replay_entries(job, range, &g_array_index(entries, Entry, first), end - first, loaded, error))
            return false;
    }
    return true;
}

static bool replay_page(Job *job, Table *table, const PGresult *page, uint64_t *loaded, GError **error)
{
    g_autoptr(GHashTable) by_first_page = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    FOR_ROWS(row, page) {
        Entry entry = {row, {1, (uint64_t)row_number(row, "HashLow"), (uint64_t)row_number(row, "HashHigh")}};
        void *first_page = GUINT_TO_POINTER((guint)row_number(row, "FirstPage"));
        if (!g_hash_table_contains(by_first_page, first_page))
            g_hash_table_insert(by_first_page, first_page, g_array_new(false, false, sizeof(Entry)));
        g_array_append_val(g_hash_table_lookup(by_first_page, first_page), entry);
    }
    for (size_t i = 0; i < table->ranges->len; i++) {
        Range *range = table->ranges->pdata[i];
        GArray *entries = g_hash_table_lookup(by_first_page, GUINT_TO_POINTER(range->first_page));
        if (entries && !replay_range(job, range, entries, loaded, error))
            return false;
    }
    return true;
}

bool replay_table(Job *job, Table *table, uint64_t *loaded, GError **error)
{
    for (int64_t after = 0;;) {
        g_autoptr(PGresult) page = session_query(job->session, SQL_QUEUE_READ,
                                                 PARAMS(NUMBER(table->id), NUMBER(after), NUMBER(PAGE_ENTRIES)), error);
        if (!page || PQntuples(page) == 0)
            return page != NULL;
        if (!replay_page(job, table, page, loaded, error))
            return false;
        after = row_number((Row){page, PQntuples(page) - 1}, "Sequence");
    }
}
