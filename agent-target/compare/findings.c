#include "agent-target/compare/findings.h"

#include <inttypes.h>

#include "agent-target/compare/gathering.h"
#include "agent-target/load/readable.h"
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
    Fingerprints keys;
    uint64_t rows;
    GArray *examples;
} Side;

typedef struct {
    Side missing, extra;
} Sides;

typedef struct {
    const Job *job;
    GHashTable *sides;    /* Of each difference. */
    Readable **readables; /* Of each thread, once it needs one. */
} Describing;

static void example_clear(void *example)
{
    g_free(((Example *)example)->text);
}

static Side side_new(void)
{
    Side side = {.examples = g_array_new(false, false, sizeof(Example))};
    g_array_set_clear_func(side.examples, example_clear);
    return side;
}

static void side_clear(Side *side)
{
    fingerprints_clear(&side->keys);
    g_array_unref(side->examples);
}

static void sides_free(void *data)
{
    Sides *sides = data;
    side_clear(&sides->missing);
    side_clear(&sides->extra);
    g_free(sides);
}

static Fingerprint hash_key(const Table *table, const CopyField *fields)
{
    Fingerprint key = 0;
    for (size_t i = 0; i < table->columns->len; i++) {
        if (table_key_has(table, table->columns->pdata[i]))
            key = 3 * key + digest_of_row(fields[i].data, fields[i].size).low;
    }
    return key;
}

static char *shorten(const char *row)
{
    g_autofree char *text = log_printable(row);
    if (g_utf8_strlen(text, -1) <= EXAMPLE_CHARACTERS)
        return g_steal_pointer(&text);
    g_autofree char *beginning = g_utf8_substring(text, 0, EXAMPLE_CHARACTERS);
    return g_strconcat(beginning, "...", NULL);
}

/* Tables that share a destination have the same columns in the same order. */
static bool add_rows(void *data, const Gathered *gathered, GError **error)
{
    const Describing *describing = data;
    Sides *sides = g_hash_table_lookup(describing->sides, gathered->difference);
    Side *side = gathered->missing ? &sides->missing : &sides->extra;
    const Table *table = difference_table(gathered->difference);
    const Batch *batch = gathered->batch;
    Readable **readable = &describing->readables[gathered->thread];
    if (!*readable)
        *readable = readable_new(describing->job->options->db, NULL, gathered->session);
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
        if (!readable_row(*readable, table, batch, row, &whole, &key, error))
            return false;
        example.text = shorten(key ? key : whole);
        g_array_append_val(side->examples, example);
    }
    return true;
}

/* Shows examples whose keys are, or are not, among `changed`. */
static void append_examples(GString *text, const char *label, const Side *side, const Fingerprints *changed,
                            bool are_changed)
{
    for (guint i = 0, shown = 0; i < side->examples->len && shown < SHOWN_EXAMPLES; i++) {
        const Example *example = &g_array_index(side->examples, Example, i);
        if (fingerprints_ever_had(changed, example->key) != are_changed)
            continue;
        g_string_append_printf(text, "  %-8s %s\n", label, example->text);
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

static void describe(const Difference *difference, Sides *sides, GString *text)
{
    g_autofree char *label = log_printable(table_destination_label(difference_table(difference)));
    g_string_append_printf(text, "%s: ", label);
    if (difference->target_unreadable)
        g_string_append(text, "it holds a value that the source's type cannot\n");
    else if (difference->kind == DIFFERENCE_VAST)
        g_string_append_printf(text,
                               "about %" PRIu64
                               " rows are at one end only, which is too many to list. The source has %" PRIu64
                               " rows, and the target %" PRIu64 "\n",
                               tally_estimate(&difference->source, &difference->target), difference->source.digest.rows,
                               difference->target.digest.rows);
    else
        append_counts(text, &sides->missing, &sides->extra);
}

bool findings_describe(Job *job, const GPtrArray *differences, GString *text, size_t *count, GError **error)
{
    g_autoptr(GHashTable) sides = g_hash_table_new_full(NULL, NULL, NULL, sides_free);
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    for (size_t i = 0; i < differences->len; i++) {
        Difference *difference = differences->pdata[i];
        if (difference->kind == DIFFERENCE_KNOWN) {
            g_ptr_array_add(listed, difference);
            g_hash_table_insert(sides, difference, g_memdup2(&(Sides){side_new(), side_new()}, sizeof(Sides)));
        }
    }
    g_autofree Readable **readables = g_new0(Readable *, gathering_threads(job));
    bool gathered = gathering_run(job, listed, add_rows, &(Describing){job, sides, readables}, error);
    for (size_t i = 0; i < gathering_threads(job); i++)
        g_clear_pointer(&readables[i], readable_free);

    for (size_t i = 0; gathered && i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        if (difference->kind != DIFFERENCE_NONE) {
            describe(difference, g_hash_table_lookup(sides, difference), text);
            ++*count;
        }
    }
    return gathered;
}
