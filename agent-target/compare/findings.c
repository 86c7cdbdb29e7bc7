#include "agent-target/compare/findings.h"

#include <inttypes.h>

#include "agent-target/compare/missing.h"
#include "agent-target/load/readable.h"
#include "agent-target/pool.h"
#include "common/base/log.h"
#include "common/pg/copy.h"

enum {
    SHOWN_EXAMPLES = 3,
    /* Of each side. Whether a row was changed is known only once both sides have been seen. */
    KEPT_EXAMPLES = 300,
    EXAMPLE_CHARACTERS = 200,
};

typedef struct {
    Fingerprint key;
    char *text;
} Example;

/* The rows that only one side has. */
typedef struct {
    Readable *readable;
    const Table *table;
    Fingerprints keys;
    uint64_t rows;
    GArray *examples;
} Side;

typedef struct {
    Difference *difference;
    GString *text;
} Paragraph;

typedef struct {
    Job *job;
    Pool *pool;
} Describing;

static void example_clear(void *example)
{
    g_free(((Example *)example)->text);
}

static Side side_new(Readable *readable, const Table *table)
{
    Side side = {readable, table, .examples = g_array_new(false, false, sizeof(Example))};
    g_array_set_clear_func(side.examples, example_clear);
    return side;
}

static void side_clear(Side *side)
{
    fingerprints_clear(&side->keys);
    g_array_unref(side->examples);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static Fingerprint hash_key(const Table *table, const CopyField *fields)
{
    Fingerprint key = 0;
    for (size_t i = 0; i < table->columns->len; i++) {
        if (table_key_has(table, table->columns->pdata[i]))
            key = 3 * key + digest_of_row(fields[i].data, fields[i].size).low;
    }
    return key;
}

static bool add_rows(void *data, const Batch *batch, GError **error)
{
    Side *side = data;
    const Table *table = side->table;
    g_autofree CopyField *fields = g_new(CopyField, table->columns->len);
    for (size_t row = 0; row < batch->count; row++, side->rows++) {
        if (!copy_split_row(batch, row, fields, table->columns->len, error))
            return false;
        Example example = {hash_key(table, fields)};
        if (table->source->n_key > 0)
            fingerprints_add(&side->keys, example.key, 1);
        if (side->examples->len == KEPT_EXAMPLES)
            continue;
        g_autofree char *whole = NULL, *key = NULL;
        if (!readable_row(side->readable, table, batch, row, &whole, &key, error))
            return false;
        example.text = log_printable(key ? key : whole);
        g_array_append_val(side->examples, example);
    }
    return true;
}

/* Tables that share a destination have the same columns in the same order. */
static bool add_fetched_rows(void *side, Table *table, const Batch *batch, ProtobufCBinaryData packed, GError **error)
{
    (void)table;
    (void)packed;
    return add_rows(side, batch, error);
}

/* Shows examples whose keys are, or are not, among `changed`. */
static void append_examples(GString *text, const char *label, const Side *side, const Fingerprints *changed,
                            bool are_changed)
{
    for (guint i = 0, shown = 0; i < side->examples->len && shown < SHOWN_EXAMPLES; i++) {
        const Example *example = &g_array_index(side->examples, Example, i);
        if ((changed->counts && g_hash_table_contains(changed->counts, GSIZE_TO_POINTER(example->key))) != are_changed)
            continue;
        bool cut = g_utf8_strlen(example->text, -1) > EXAMPLE_CHARACTERS;
        g_autofree char *shortened =
            cut ? g_utf8_substring(example->text, 0, EXAMPLE_CHARACTERS) : g_strdup(example->text);
        g_string_append_printf(text, "  %-8s %s%s\n", label, shortened, cut ? "..." : "");
        shown++;
    }
}

static void append_counts(GString *text, Side *missing, Side *extra)
{
    g_autofree Fingerprint *keys = g_new(Fingerprint, missing->keys.total);
    size_t count = fingerprints_list(&missing->keys, keys, missing->keys.total);
    g_auto(Fingerprints) changed = {0};
    for (size_t i = 0; i < count; i++) {
        if (fingerprints_take(&extra->keys, keys[i]))
            fingerprints_add(&changed, keys[i], 1);
    }
    g_string_append_printf(text, "%" PRIu64 " missing, %" PRIu64 " extra, %" PRIu64 " changed\n",
                           missing->rows - changed.total, extra->rows - changed.total, changed.total);
    append_examples(text, "missing", missing, &changed, false);
    append_examples(text, "extra", extra, &changed, false);
    append_examples(text, "changed", missing, &changed, true);
}

static bool describe(void *context, void *item, Session *session, GError **error)
{
    const Describing *describing = context;
    Job *job = describing->job;
    Paragraph *paragraph = item;
    Difference *difference = paragraph->difference;
    const Table *table = difference_table(difference);
    g_autofree char *label = log_printable(table_destination_label(table));
    g_string_printf(paragraph->text, "%s: ", label);
    if (difference->target_unreadable) {
        g_string_append(paragraph->text, "it holds a value that the source's type cannot\n");
        return true;
    }
    if (difference->kind == DIFFERENCE_VAST) {
        g_string_append_printf(paragraph->text,
                               "about %" PRIu64
                               " rows are at one end only, which is too many to list. The source has %" PRIu64
                               " rows, and the target %" PRIu64 "\n",
                               tally_estimate(&difference->source, &difference->target), difference->source.digest.rows,
                               difference->target.digest.rows);
        return true;
    }

    g_autoptr(Readable) readable = readable_new(job->options->db, pool_stop(describing->pool), session);
    g_auto(Side) missing = side_new(readable, table), extra = side_new(readable, table);
    MissingFetch fetch = {job->source,
                          LINK_FIRST_JOB + pool_thread_index(),
                          WIRE_DEFAULT_FETCH_COUNT,
                          pool_stop(describing->pool),
                          add_fetched_rows,
                          &missing};
    if (!missing_fetch(difference, &fetch, error)
        || !difference_locate_extra(difference, session, add_rows, &extra, error))
        return false;
    append_counts(paragraph->text, &missing, &extra);
    return true;
}

bool findings_describe(Job *job, const GPtrArray *differences, GString *text, size_t *count, GError **error)
{
    g_autofree Paragraph *paragraphs = g_new(Paragraph, differences->len);
    Describing describing = {job};
    g_autoptr(Pool) pool = describing.pool =
        pool_new_for_reading(job->options->db, (size_t)job->options->jobs, &describing);
    size_t differing = 0;
    for (size_t i = 0; i < differences->len; i++) {
        if (((Difference *)differences->pdata[i])->kind == DIFFERENCE_NONE)
            continue;
        paragraphs[differing] = (Paragraph){differences->pdata[i], g_string_new(NULL)};
        pool_add(pool, describe, &paragraphs[differing++]);
    }
    bool described = pool_wait(pool, error);
    for (size_t i = 0; i < differing; i++) {
        g_autoptr(GString) paragraph = paragraphs[i].text;
        g_string_append(text, paragraph->str);
    }
    *count += differing;
    return described;
}
