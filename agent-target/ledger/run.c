#include "agent-target/ledger/run.h"

#include <string.h>

#include "agent-target/managed/order.h"
#include "common/pg/text.h"

static void range_free(void *data)
{
    Range *range = data;
    g_array_unref(range->cache);
    g_free(range);
}

static void table_free(void *data)
{
    Table *table = data;
    g_free(table->schema);
    g_free(table->name);
    g_free(table->quoted);
    g_free(table->dotted);
    g_free(table->destination);
    g_free(table->scope);
    g_free(table->readback);
    g_free(table->column_list);
    g_free(table->transform);
    g_free(table->insert);
    g_free(table->insert_end);
    g_free(table->creation);
    g_free(table->foreign_basis);
    g_free(table->destination_label);
    wire_free(table->place);
    g_ptr_array_unref(table->inputs);
    g_ptr_array_unref(table->computed);
    g_ptr_array_unref(table->ranges);
    g_ptr_array_unref(table->columns);
    g_ptr_array_unref(table->column_differences);
    g_ptr_array_unref(table->index_steps);
    g_string_free(table->select_list, true);
    g_array_unref(table->length_limits);
    g_free(table);
}

static void step_free(void *data)
{
    Step *step = data;
    wire_free(step->wire);
    g_clear_error(&step->failure);
    g_free(step);
}

Run *run_new(void)
{
    Run *run = g_new0(Run, 1);
    run->patterns = g_ptr_array_new_null_terminated(1, g_free, true);
    run->excludes = g_ptr_array_new_null_terminated(1, g_free, true);
    run->tables = g_ptr_array_new_with_free_func(table_free);
    run->steps = g_ptr_array_new_with_free_func(step_free);
    run->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    run->released_ids = g_array_new(false, false, sizeof(int));
    run->left_out = g_ptr_array_new_with_free_func(wire_free);
    run->max_errors = UINT64_MAX;
    return run;
}

void run_free(Run *run)
{
    g_free(run->address);
    g_free(run->export_name);
    g_free(run->database_id);
    g_free(run->lease);
    g_free(run->snapshot_time);
    g_free(run->search_path);
    g_free(run->time_zone);
    g_ptr_array_unref(run->patterns);
    g_ptr_array_unref(run->excludes);
    g_ptr_array_unref(run->tables);
    g_ptr_array_unref(run->steps);
    g_hash_table_unref(run->by_name);
    g_array_unref(run->released_ids);
    g_ptr_array_unref(run->left_out);
    g_clear_pointer(&run->loads, loads_free);
    g_clear_pointer(&run->order, order_free);
    g_free(run);
}

Table *run_add_table(Run *run, const char *schema, const char *name, Longhaul__V1__Table__Kind kind)
{
    Table *table = g_new0(Table, 1);
    table->run = run;
    table->kind = kind;
    table->schema = g_strdup(schema);
    table->name = g_strdup(name);
    table->quoted = sql_qualified(schema, name);
    table->dotted = g_strconcat(schema, ".", name, NULL);
    table->label = table_is_large_objects(table)   ? "large objects"
        : strchr(schema, '.') || strchr(name, '.') ? table->quoted
                                                   : table->dotted;
    table->ranges = g_ptr_array_new_with_free_func(range_free);
    table->columns = g_ptr_array_new();
    table->inputs = g_ptr_array_new();
    table->computed = g_ptr_array_new_null_terminated(1, g_free, true);
    table->column_differences = g_ptr_array_new_with_free_func(g_free);
    table->index_steps = g_ptr_array_new();
    table->select_list = g_string_new(NULL);
    table->length_limits = g_array_new(false, false, sizeof(LengthLimit));
    g_ptr_array_add(run->tables, table);
    g_hash_table_insert(run->by_name, table->quoted, table);
    return table;
}

Table *run_find_table(const Run *run, const char *schema, const char *name)
{
    g_autofree char *quoted = sql_qualified(schema, name);
    return g_hash_table_lookup(run->by_name, quoted);
}

void run_release_table(Run *run, guint index)
{
    const Table *table = run->tables->pdata[index];
    g_array_append_val(run->released_ids, table->id);
    g_hash_table_remove(run->by_name, table->quoted);
    g_ptr_array_remove_index(run->tables, index);
}

const LoadObject *run_find_load(const Run *run, const WireTable *source)
{
    return run->loads && source->kind != TABLE_KIND(LARGE_OBJECTS) ? loads_match(run->loads, source) : NULL;
}

GPtrArray *run_wanted_tables(const Run *run)
{
    GPtrArray *patterns = g_ptr_array_new();
    g_ptr_array_extend(patterns, run->patterns, NULL, NULL);
    for (size_t i = 0; run->loads && run->patterns->len == 0 && i < run->loads->objects->len; i++)
        g_ptr_array_add(patterns, (char *)((const LoadObject *)run->loads->objects->pdata[i])->table);
    /* No patterns at all also bring what belongs to no table. */
    if (run->loads && g_ptr_array_find_with_equal_func(patterns, LOADS_EVERYTHING, g_str_equal, NULL))
        g_ptr_array_set_size(patterns, 0);
    return patterns;
}

void run_count_errors(Run *run)
{
    run->errors = 0;
    for (size_t i = 0; run->max_errors != UINT64_MAX && i < run->tables->len; i++)
        run->errors += ((const Table *)run->tables->pdata[i])->errors;
}

Step *run_add_step(Run *run, WireStep *wire, StepState state)
{
    Step *step = g_new(Step, 1);
    *step = (Step){(int)run->steps->len, wire, state};
    g_ptr_array_add(run->steps, step);
    Table *table = wire->table ? run_find_table(run, wire->table->schema, wire->table->name) : NULL;
    if (table && wire->kind == STEP_KIND(TABLE_INDEX))
        g_ptr_array_add(table->index_steps, step);
    return step;
}

bool run_has_pending(const Run *run, StepKind kind)
{
    for (size_t i = 0; i < run->steps->len; i++) {
        const Step *step = run->steps->pdata[i];
        if (step->state == STEP_PENDING && step->wire->kind == kind)
            return true;
    }
    return false;
}

GPtrArray *run_group_by_destination(const Run *run)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_destination = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < run->tables->len; i++) {
        Table *table = run->tables->pdata[i];
        GPtrArray *group = g_hash_table_lookup(by_destination, table->destination);
        if (!group) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_destination, table->destination, group);
        }
        g_ptr_array_add(group, table);
    }
    return groups;
}

int table_compare_order(const void *first, const void *second)
{
    const Table *a = *(Table *const *)first, *b = *(Table *const *)second;
    if (a->lateness != b->lateness)
        return (int)a->lateness - (int)b->lateness;
    if (a->level != b->level || a->lateness > 0)
        return (int)a->level - (int)b->level;
    return (a->size_bytes < b->size_bytes) - (a->size_bytes > b->size_bytes);
}

GPtrArray *run_loading_order(const Run *run)
{
    GPtrArray *tables = g_ptr_array_new();
    for (size_t i = 0; i < run->tables->len; i++) {
        if (table_is_loading(run->tables->pdata[i]))
            g_ptr_array_add(tables, run->tables->pdata[i]);
    }
    g_ptr_array_sort(tables, table_compare_order); /* GLib's sort is stable. */
    return tables;
}

static char *setting_sql(const char *name, const char *value)
{
    g_autofree char *literal = sql_literal(value);
    return g_strdup_printf("SELECT pg_catalog.set_config('%s', %s, true);", name, literal);
}

char *run_search_path_sql(const Run *run)
{
    return setting_sql("search_path", run->search_path);
}

char *run_time_zone_sql(const Run *run)
{
    return setting_sql("TimeZone", run->time_zone);
}

Range *table_add_range(Table *table, uint32_t first_page, uint32_t end_page)
{
    Range *range = g_new(Range, 1);
    *range = (Range){table, first_page, end_page, g_array_new(false, false, sizeof(Rowid))};
    g_ptr_array_add(table->ranges, range);
    return range;
}

void table_cut_ranges(Table *table, const WireCatalog *catalog, uint64_t jobs)
{
    uint64_t pages = ranges_pages(catalog, table->source);
    uint64_t count = ranges_count(table->size_bytes, pages, jobs);
    g_ptr_array_set_size(table->ranges, 0);
    for (uint64_t i = 0; i < count; i++)
        table_add_range(table, ranges_boundary(pages, i, count), ranges_boundary(pages, i + 1, count));
    table->state = TABLE_IN_PROCESS;
}

void table_cover_whole(Table *table, const WireCatalog *catalog, uint64_t jobs)
{
    table_cut_ranges(table, catalog, jobs);
    for (size_t i = 0; i < table->ranges->len; i++)
        ((Range *)table->ranges->pdata[i])->done = true;
    table->state = TABLE_COMPLETED;
}

Range *table_range_of(const Table *table, Rowid rowid)
{
    size_t low = 0, high = table->ranges->len - 1;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (((const Range *)table->ranges->pdata[middle])->first_page <= rowid_page(rowid))
            low = middle;
        else
            high = middle - 1;
    }
    return table->ranges->pdata[low];
}

bool table_key_has(const Table *table, const WireColumn *column)
{
    for (size_t i = 0; i < table->source->n_key; i++) {
        if (table->source->columns[table->source->key[i]] == column)
            return true;
    }
    return false;
}

const char *table_destination_label(const Table *table)
{
    return g_str_equal(table->destination, table->quoted) ? table->label
        : table->destination_label                        ? table->destination_label
                                                          : table->destination;
}

uint64_t table_rows_loaded(const Table *table)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < table->ranges->len; i++)
        rows += ((const Range *)table->ranges->pdata[i])->loaded;
    return rows;
}

uint64_t table_rows_read(const Table *table)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < table->ranges->len; i++)
        rows += ((const Range *)table->ranges->pdata[i])->digest.rows;
    return rows;
}

double range_share(const Range *range)
{
    const Table *table = range->table;
    double covered = range->done;
    uint32_t end_page = range->end_page ? range->end_page : table->source ? table->source->pages : 0;
    if (!range->done && range->cache->len > 0 && end_page > range->first_page) {
        uint32_t page = rowid_page(g_array_index(range->cache, Rowid, range->cache->len - 1));
        covered = MIN(1, (double)(page - range->first_page) / (end_page - range->first_page));
    }
    return covered / table->ranges->len;
}

double table_share(const Table *table)
{
    double share = 0;
    for (size_t i = 0; i < table->ranges->len; i++)
        share += range_share(table->ranges->pdata[i]);
    return share;
}

WireRead *table_read(const Table *table)
{
    WireRead *read = wire_read_new();
    read->table = wire_name(table->schema, table->name);

    read->as_text = table->as_text;

    /* Without a list, the source sends all that are not generated. */
    bool lists = table->routed || table->shaped;
    for (size_t i = 0; i < table->columns->len; i++)
        lists |= ((const WireColumn *)table->columns->pdata[i])->generated;
    for (size_t i = 0; lists && i < table->columns->len; i++)
        WIRE_ADD(read, columns, g_strdup(((const WireColumn *)table->columns->pdata[i])->name));
    return read;
}

WireRead *range_read(const Range *range)
{
    WireRead *read = table_read(range->table);
    read->first_page = range->first_page;
    read->end_page = range->end_page;
    return read;
}

WireRead *range_read_so_far(const Range *range)
{
    WireRead *read = range_read(range);
    if (!range->done)
        read->last = wire_rowid(g_array_index(range->cache, Rowid, range->cache->len - 1));
    return read;
}

char *rowids_print(const GArray *rowids)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < rowids->len; i++) {
        g_string_append(text, i ? " " : "");
        rowid_print(text, g_array_index(rowids, Rowid, i));
    }
    return g_string_free(text, false);
}

void rowids_parse(GArray *rowids, const char *text)
{
    for (char *at = strchr(text, '('); at; at = strchr(at, '(')) {
        uint32_t page = (uint32_t)g_ascii_strtoull(at + 1, &at, 10);
        Rowid rowid = rowid_make(page, (uint32_t)g_ascii_strtoull(at + (*at == ','), &at, 10));
        g_array_append_val(rowids, rowid);
    }
}
