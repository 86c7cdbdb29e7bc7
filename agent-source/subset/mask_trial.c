#include "agent-source/subset/mask_trial.h"

#include "agent-source/subset/link.h"

enum {
    TRIAL_ROWS = 32,
    MAX_NAMED_TABLES = 20,
};

/* A hash of the masked values of the portion's first rows, or "" if it has no rows. */
static char *hash_first_rows(const Inquiry *inquiry, const Portion *portion, GError **error)
{
    g_autoptr(GString) values = g_string_new("pg_catalog.hashtextextended(ROW(true");
    for (size_t i = 0; i < portion->node->columns->len; i++) {
        const char *name = ((const NodeColumn *)portion->node->columns->pdata[i])->name;
        if (mask_changes(portion->mask, name))
            mask_append_value(g_string_append(values, ", "), portion->mask, name);
    }
    g_string_append(values, ")::text, 0)");
    g_autoptr(RowSet) first = rowset_new();
    g_autoptr(GArray) rowids = rowset_slice(portion->rows, 0, UINT64_MAX, TRIAL_ROWS);
    for (guint i = 0; i < rowids->len; i++)
        rowset_add(first, g_array_index(rowids, Rowid, i));
    Portion few = *portion;
    few.rows = first;
    g_autofree char *after = g_strdup_printf(" LIMIT %d) AS few (hash)", TRIAL_ROWS);
    PortionQuery query = {"SET LOCAL max_parallel_workers_per_gather = 0; SELECT sum(hash) FROM (", values->str, after};
    g_autoptr(GPtrArray) results = portion_query(&few, inquiry, query, error);
    return results ? row_copy(first_row(results->pdata[0]), "sum") : NULL;
}

static bool check_listed(const Inquiry *inquiry, const Choice *choice, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < choice->graph->nodes->len && count <= MAX_NAMED_TABLES; i++) {
        const Portion *portion = &choice->portions[i];
        if (portion->mask || portion_is_empty(portion))
            continue;
        g_autofree char *hash = portion->whole ? hash_first_rows(inquiry, portion, error) : g_strdup("some");
        if (!hash)
            return false;
        if (*hash)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   ++count <= MAX_NAMED_TABLES ? portion->node->title : "and more");
    }
    if (count == 0)
        return true;
    error_set(error, ERROR_REFUSED, "%s: \"masks\" does not list every table that yields rows: %s", choice->rules->path,
              names->str);
    return error_set_hint(error, "Give each an entry, with \"keep: all\" if it has nothing to hide.");
}

/* A function may be less steady than it is declared to be. The second try is in a later transaction. */
static bool check_repeatable(const Inquiry *inquiry, const Portion *portion, GError **error)
{
    if (!mask_changes_any(portion->mask) || portion_is_empty(portion))
        return true;
    g_autofree char *first = hash_first_rows(inquiry, portion, error);
    g_autofree char *second = first && inquiry_begin(inquiry, error) ? hash_first_rows(inquiry, portion, error) : NULL;
    if (!second || g_str_equal(first, second))
        return second != NULL;
    error_set(error, ERROR_REFUSED, "%s is not repeatable: it gave other values the second time", portion->mask->title);
    return error_set_hint(error, "A function that it calls uses the clock or random numbers. Use a hash instead.");
}

/* Selects each column of one end of the key as it is stored and as it is masked. */
static char *list_key(const ForeignKey *key, const TableMask *mask, bool of_parent)
{
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < key->pairs->len; i++) {
        const KeyPair *pair = key->pairs->pdata[i];
        sql_append_name(g_string_append(sql, i ? ", " : ""), of_parent ? pair->parent : pair->child);
        g_string_append_printf(sql, " AS stored%zu, ", i);
        mask_append_value(sql, mask, of_parent ? pair->parent : pair->child);
        g_string_append_printf(sql, " AS masked%zu", i);
    }
    return g_string_free(sql, false);
}

static void append_match(GString *sql, const ForeignKey *key, const char *form)
{
    for (size_t i = 0; i < key->pairs->len; i++) {
        g_autofree char *parent = g_strdup_printf("p.%s%zu", form, i), *child = g_strdup_printf("c.%s%zu", form, i);
        link_append_comparison(g_string_append(sql, i ? " AND " : ""), key, key->pairs->pdata[i], parent, child);
    }
}

static void append_null_count(GString *sql, const ForeignKey *key, const char *form)
{
    for (size_t i = 0; i < key->pairs->len; i++)
        g_string_append_printf(sql, "%sc.%s%zu", i ? ", " : "num_nulls(", form, i);
    g_string_append_c(sql, ')');
}

/*
 * The end of a query for a child whose masked key is neither NULL nor its parent's. Only the parents of chosen rows
 * are masked for it. A child that had a key and no parent here has it in another partition, or never had one.
 */
static char *describe_breach(const ForeignKey *key, const Portion *parent)
{
    g_autofree char *columns = list_key(key, parent->mask, true);
    GString *sql = g_string_new(" OFFSET 0) AS c WHERE ");
    append_null_count(sql, key, "masked");
    g_string_append_printf(sql, " < %u AND NOT coalesce((SELECT bool_or((", key->match_full ? key->pairs->len : 1);
    append_match(sql, key, "masked");
    g_string_append(sql, ") IS TRUE) FROM (");
    portion_append_select(sql, parent, columns, NULL);
    append_match(g_string_append(sql, ") AS p WHERE "), key, "stored");
    append_null_count(g_string_append(sql, "), "), key, "stored");
    return g_string_free(g_string_append(sql, " = 0) LIMIT 1"), false);
}

static bool check_children(const Inquiry *inquiry, const ForeignKey *key, const Portion *child, const Portion *parent,
                           GError **error)
{
    g_autofree char *columns = list_key(key, child->mask, false), *breach = describe_breach(key, parent);
    g_autoptr(GPtrArray) results =
        portion_query(child, inquiry, (PortionQuery){"SELECT FROM (", columns, breach}, error);
    for (size_t i = 0; results && i < results->len; i++) {
        if (PQntuples(results->pdata[i]) > 0) {
            error_set(error, ERROR_REFUSED, "%s would break %s", child->mask->title, key->title);
            return error_set_hint(error, "Mask the referring columns as those of %s are masked, or with NULL.",
                                  key->parent->title);
        }
    }
    return results != NULL;
}

/* Partitions that are masked alike are asked as one. */
static GPtrArray *list_parents(const Choice *choice, const Node *parent)
{
    GPtrArray *leaves = node_leaves(parent, false);
    const TableMask *mask = choice_portion(choice, parent)->mask;
    for (size_t i = 0; i < leaves->len; i++) {
        const TableMask *other = choice_portion(choice, leaves->pdata[i])->mask;
        if (!mask || !other || parent->has_strangers || other->entry != mask->entry)
            return leaves;
    }
    g_ptr_array_set_size(leaves, 0);
    g_ptr_array_add(leaves, (void *)parent);
    return leaves;
}

static bool check_key(const Inquiry *inquiry, const Choice *choice, const ForeignKey *key, GError **error)
{
    g_autoptr(GPtrArray) children = node_leaves(key->child, false), parents = list_parents(choice, key->parent);
    for (size_t i = 0; i < children->len; i++) {
        const Portion *child = choice_portion(choice, children->pdata[i]);
        bool masked = false;
        for (size_t j = 0; j < key->pairs->len; j++)
            masked |= mask_changes(child->mask, ((const KeyPair *)key->pairs->pdata[j])->child);
        for (size_t j = 0; masked && j < parents->len; j++) {
            if (!check_children(inquiry, key, child, choice_portion(choice, parents->pdata[j]), error))
                return false;
        }
    }
    return true;
}

bool mask_trial_run(const Inquiry *inquiry, const Choice *choice, GError **error)
{
    if (choice->rules->masks->len == 0)
        return true;
    bool passed = check_listed(inquiry, choice, error);
    for (size_t i = 0; passed && i < choice->graph->nodes->len; i++)
        passed = check_repeatable(inquiry, &choice->portions[i], error);
    for (size_t i = 0; passed && i < choice->graph->foreign_keys->len; i++)
        passed = check_key(inquiry, choice, choice->graph->foreign_keys->pdata[i], error);
    return passed;
}
