#include "agent-source/extract/writing.h"

#include "agent-source/extract/description.h"
#include "agent-source/reading.h"
#include "common/base/thread.h"
#include "common/pg/ranges.h"
#include "common/setfile/writer.h"

typedef struct {
    size_t index; /* In the catalog. */
    const WireTable *description;
    atomic_uint_least64_t rows, ranges_left;
} TableWork;

typedef struct {
    TableWork *table;
    uint32_t first_page, end_page;
} RangeWork;

struct Writing {
    Lease *lease;
    size_t jobs;
    GHashTable *tables; /* Of TableWork, by quoted name. */
    GArray *ranges;     /* Of RangeWork, those of the largest tables first. */
    atomic_size_t next_range;
    atomic_uint_least64_t bytes;
    atomic_bool failed;
    SetWriter *writer; /* NULL in a rehearsal. */
    DumpFile **dump;
    WireManifest *manifest;
};

typedef struct {
    Writing *writing;
    LeaseHandler *handle;
    pthread_t thread;
    GError *error;
} Worker;

static int compare_ranges(const void *first, const void *second)
{
    uint64_t a = ((const RangeWork *)first)->table->description->size_bytes;
    uint64_t b = ((const RangeWork *)second)->table->description->size_bytes;
    return (a < b) - (a > b);
}

/* A target with as many jobs cuts the same ranges, and so takes every chunk as it is. */
Writing *writing_new(Lease *lease, size_t jobs)
{
    const WireCatalog *catalog = lease_catalog(lease)->description;
    Writing *writing = g_new(Writing, 1);
    *writing = (Writing){lease, jobs, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         g_array_new(false, false, sizeof(RangeWork)), .manifest = wire_manifest_new()};
    for (size_t i = 0; i < catalog->n_tables; i++) {
        const WireTable *description = catalog->tables[i];
        uint64_t pages = ranges_pages(catalog, description), count = ranges_count(description->size_bytes, pages, jobs);
        TableWork *table = g_new(TableWork, 1);
        *table = (TableWork){i, description, 0, count};
        g_hash_table_insert(writing->tables, sql_qualified(description->name->schema, description->name->name), table);
        for (uint64_t j = 0; j < count; j++) {
            RangeWork range = {table, ranges_boundary(pages, j, count), ranges_boundary(pages, j + 1, count)};
            g_array_append_val(writing->ranges, range);
        }
    }
    g_array_sort(writing->ranges, compare_ranges);
    return writing;
}

void writing_free(Writing *writing)
{
    g_hash_table_unref(writing->tables);
    g_array_unref(writing->ranges);
    wire_free(writing->manifest);
    g_free(writing);
}

typedef struct {
    Writing *writing;
    TableWork *table;
    SetStream *stream;
} Storing;

static bool store_rows(void *data, const Batch *batch, GError **error)
{
    Storing *storing = data;
    storing->table->rows += batch->count;
    storing->writing->bytes = set_writer_size(storing->writing->writer);
    return set_stream_add(storing->stream, batch, error);
}

static bool store_range(const LeaseCall *call, Writing *writing, const RangeWork *range, GError **error)
{
    g_autoptr(WireRead) read = set_writer_read(writing->writer, range->table->index);
    read->first_page = range->first_page;
    read->end_page = range->end_page;
    g_autoptr(SetStream) stream = set_stream_new(writing->writer, range->table->index);
    g_autoptr(ReadQuery) query = read_query_new(lease_catalog(call->lease), read, false, 0, error);
    return query && reading_each(call, query, store_rows, &(Storing){writing, range->table, stream}, error)
        && set_stream_flush(stream, error);
}

static bool count_range(const LeaseCall *call, const RangeWork *range, GError **error)
{
    const Relation *relation =
        catalog_find(lease_catalog(call->lease), range->table->description->name, NULL)->relation;
    if (!relation)
        return true;
    g_autofree char *guard = relation_name_guard(relation);
    g_autofree char *sql = g_strdup_printf("ROLLBACK TO reading; SELECT count(*) AS rows FROM (SELECT ctid FROM ONLY "
                                           "%s %s\n) t WHERE %s AND ctid > '(%u,0)' AND ctid < '(%u,0)'",
                                           relation->quoted, relation->condition, guard, range->first_page,
                                           range->end_page ? range->end_page : UINT32_MAX);
    g_autoptr(PGresult) counted = session_query(call->session, sql, NO_PARAMS, error);
    if (!counted)
        return relation_explain_failure(relation, error);
    range->table->rows += (uint64_t)row_number(first_row(counted), "rows");
    return true;
}

static bool take_ranges(const LeaseCall *call, const void *request, GError **error)
{
    Writing *writing = ((const Worker *)request)->writing;
    if (!reading_begin(call, 1, error))
        return false;
    for (size_t next; (next = writing->next_range++) < writing->ranges->len;) {
        const RangeWork *range = &g_array_index(writing->ranges, RangeWork, next);
        const WireName *name = range->table->description->name;
        if (!stop_check(call->stop, error)
            || !(writing->writer ? store_range(call, writing, range, error) : count_range(call, range, error)))
            return error_sqlstate(*error) && error_wrap(error, "could not read %s.%s", name->schema, name->name);
        range->table->ranges_left--;
    }
    return true;
}

static bool describe(const LeaseCall *call, const void *request, GError **error)
{
    const Writing *writing = ((const Worker *)request)->writing;
    return description_read(call, writing->dump, writing->manifest, error);
}

static bool has_failed(void *writing)
{
    return ((Writing *)writing)->failed;
}

static void *work(void *data)
{
    Worker *worker = data;
    Stop stop = {.probe = has_failed, .probe_data = worker->writing};
    if (!lease_call_run((LeaseCall){.lease = worker->writing->lease, .stop = &stop}, worker->handle, worker,
                        &worker->error))
        worker->writing->failed = true;
    return NULL;
}

/* The schema is read beside the rows, and then the lease is confirmed. */
static bool run_workers(Writing *writing, GError **error)
{
    size_t readers = MIN(writing->jobs, writing->ranges->len), count = readers + (writing->writer != NULL);
    g_autofree Worker *workers = g_new(Worker, count);
    for (size_t i = 0; i < count; i++) {
        workers[i] = (Worker){writing, i < readers ? take_ranges : describe};
        workers[i].thread = thread_start(work, &workers[i]);
    }
    g_autoptr(GError) cause = NULL;
    for (size_t i = 0; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        error_keep_cause(&cause, workers[i].error);
    }
    if (cause)
        return error_pass(error, &cause);
    return lease_call_run((LeaseCall){.lease = writing->lease, .stop = &(Stop){0}}, lease_call_confirm, NULL, error);
}

bool writing_run(Writing *writing, const WireIdentity *identity, DumpFile **dump, const char *path, GError **error)
{
    writing->dump = dump;
    WireCatalog catalog = *lease_catalog(writing->lease)->description;
    g_autoptr(SetWriter) writer = writing->writer = set_writer_new(path, &catalog, error);
    if (!writer || !run_workers(writing, error))
        return false;

    /* These are about the lease, which nobody who loads the file has. */
    catalog.n_warnings = catalog.n_idle_excludes = 0;
    const Selection *selection = lease_snapshot(writing->lease)->selection;
    catalog.restricted |= selection->narrowed || g_hash_table_size(selection->left_out) > 0;
    catalog.identity = (WireIdentity *)identity;
    WireManifest manifest = *writing->manifest;
    manifest.catalog = &catalog;
    manifest.closing = (WireCloseResponse *)lease_answer(writing->lease);
    manifest.subset = lease_export(writing->lease)->subset != NULL;
    bool finished = set_writer_finish(writer, manifest, error);
    writing->bytes = set_writer_size(writer);
    return finished;
}

bool writing_rehearse(Writing *writing, GError **error)
{
    return run_workers(writing, error);
}

uint64_t writing_rows(const Writing *writing, const char *schema, const char *name, bool *finished)
{
    g_autofree char *quoted = sql_qualified(schema, name);
    const TableWork *table = g_hash_table_lookup(writing->tables, quoted);
    *finished = !table || table->ranges_left == 0;
    return table ? table->rows : 0;
}

uint64_t writing_bytes(const Writing *writing)
{
    return writing->bytes;
}
