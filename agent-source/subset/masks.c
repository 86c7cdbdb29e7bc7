#include "agent-source/subset/masks.h"

#include "agent-source/schema/token.h"
#include "agent-source/subset/expression.h"
#include "common/pg/pattern.h"

typedef struct {
    const Inquiry *inquiry;
    const Graph *graph;
    GPtrArray *masks;
} Assignment;

static void mask_free(void *data)
{
    TableMask *mask = data;
    if (!mask)
        return;
    g_hash_table_unref(mask->values);
    g_free(mask->title);
    g_free(mask);
}

static TableMask *mask_of(const Assignment *assignment, const Node *node)
{
    return assignment->masks->pdata[node->index];
}

/* A reg* value is written as the search path sees it, and the target reads it with none. */
static const char *choose_search_path(const Assignment *assignment, const Node *node)
{
    for (size_t i = 0; i < node->columns->len; i++) {
        if (((const NodeColumn *)node->columns->pdata[i])->names_objects)
            return "";
    }
    return assignment->inquiry->snapshot->search_path;
}

static void claim(const Assignment *assignment, const Node *node, const MaskEntry *entry, const Node *named)
{
    TableMask mask = {entry, named, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                      choose_search_path(assignment, node),
                      g_strdup_printf("%s: a mask of %s", entry->place, node->title)};
    assignment->masks->pdata[node->index] = g_memdup2(&mask, sizeof mask);
}

/* Refuses if an earlier entry lets out a column of the table that this one was written to mask. */
static bool check_not_overruled(const Assignment *assignment, const MaskEntry *entry, const Node *node, GError **error)
{
    const MaskEntry *first = mask_of(assignment, node)->entry;
    for (size_t i = 0; i < entry->set->len; i++) {
        const char *column = ((const ColumnMask *)entry->set->pdata[i])->column;
        if (node_column(node, column) && !mask_entry_find(first, column)) {
            error_set(error, ERROR_REFUSED,
                      "column \"%s\" of %s would not be masked, since the entry at %s comes first", column, node->title,
                      first->place);
            return error_set_hint(error, "The first entry that matches a table applies. Move this one up.");
        }
    }
    return true;
}

static bool check_column_exists(const GPtrArray *matches, const char *column, GError **error)
{
    for (size_t i = 0; i < matches->len; i++) {
        const GPtrArray *family = ((const Node *)matches->pdata[i])->family;
        for (size_t j = 0; j < family->len; j++) {
            if (node_column(family->pdata[j], column))
                return true;
        }
    }
    return node_refuse_column(matches->pdata[0], column, error);
}

static bool check_columns_exist(const MaskEntry *entry, const GPtrArray *matches, GError **error)
{
    bool exist = true;
    for (size_t i = 0; exist && i < entry->set->len; i++)
        exist = check_column_exists(matches, ((const ColumnMask *)entry->set->pdata[i])->column, error);
    for (char **column = entry->keep; exist && *column; column++)
        exist = check_column_exists(matches, *column, error);
    return exist;
}

/* Exports that withhold different tables may share a file. */
static bool names_withheld_table(const Graph *graph, const MaskEntry *entry)
{
    g_autoptr(Pattern) pattern = pattern_new(entry->table, NULL);
    for (size_t i = 0; i < graph->selection->relations->len; i++) {
        const Relation *relation = graph->selection->relations->pdata[i];
        if (relation->withheld && relation_is_lockable(relation)
            && pattern_matches(pattern, relation->schema, relation->name, relation->visible))
            return true;
    }
    return false;
}

/* An earlier entry may make an exception among the tables of a pattern, but not of a whole entry, nor of one partition.
 */
static bool apply_entry(const Assignment *assignment, const MaskEntry *entry, GError **error)
{
    g_autoptr(GPtrArray) matches = graph_match(assignment->graph, entry->table);
    if (matches->len == 0)
        return names_withheld_table(assignment->graph, entry)
            || graph_refuse_pattern(assignment->graph, entry->table, error);
    bool applies = false;
    for (size_t i = 0; i < matches->len; i++) {
        const Node *named = matches->pdata[i];
        if (mask_of(assignment, named))
            continue;
        applies = true;
        for (size_t j = 0; j < named->family->len; j++) {
            if (!mask_of(assignment, named->family->pdata[j]))
                claim(assignment, named->family->pdata[j], entry, named);
            else if (!check_not_overruled(assignment, entry, named->family->pdata[j], error))
                return false;
        }
    }
    for (size_t i = 0; !applies && i < matches->len; i++) {
        if (!check_not_overruled(assignment, entry, matches->pdata[i], error))
            return false;
    }
    return check_columns_exist(entry, matches, error);
}

/* A plain cast would cut a value that is too long short, where storing it would fail. */
static char *cast_to_column(const char *value, const NodeColumn *column)
{
    static const struct {
        Oid type;
        const char *name;
    } LIMITED[] = {{1042, "bpchar"}, {1043, "varchar"}, {1560, "bit"}, {1562, "varbit"}};
    g_autofree char *fitted = NULL;
    for (size_t i = 0; column->modifier >= 0 && i < G_N_ELEMENTS(LIMITED); i++) {
        if (column->base == LIMITED[i].type)
            fitted = g_strdup_printf("pg_catalog.%s(CAST(%s\n AS pg_catalog.%s), %d, false)", LIMITED[i].name, value,
                                     LIMITED[i].name, column->modifier);
    }
    return g_strdup_printf("(CAST(%s\n AS %s)%s%s)", fitted ? fitted : value, column->type,
                           *column->collation ? " COLLATE " : "", column->collation);
}

static bool add_value(const Assignment *assignment, const Node *node, const NodeColumn *column, GError **error)
{
    TableMask *mask = mask_of(assignment, node);
    const ColumnMask *set = mask_entry_find(mask->entry, column->name);
    if (!set)
        return true;
    char *value = cast_to_column(set->to, column);
    g_hash_table_insert(mask->values, column->name, value);
    g_autoptr(GString) from = g_string_new(NULL);
    mask_append_table(from, mask, node);
    if (*column->generation) {
        error_set(error, ERROR_REFUSED, "the column is generated, so the target would compute it again");
        error_set_hint(error,
                       "List it under \"keep\", and mask the columns that it is computed from. It follows them.");
    } else if (expression_check(assignment->inquiry, mask->search_path, from->str, value, error)) {
        return true;
    }
    return error_wrap(error, "%s: the mask of \"%s\" in %s", set->place, column->name, node->title);
}

/* What is stored was computed from unmasked values. */
static void regenerate(TableMask *mask, const NodeColumn *column)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) inputs = g_string_new(NULL);
    for (Token token = token_at(column->generation); token.kind != TOKEN_END; token = token_after(token)) {
        g_autofree char *name = token_name(token);
        if (!mask_entry_find(mask->entry, name) || !mask_changes(mask, name) || !g_hash_table_add(seen, g_strdup(name)))
            continue;
        g_string_append(inputs, inputs->len ? ", " : "");
        mask_append_value(inputs, mask, name);
        sql_append_name(g_string_append(inputs, " AS "), name);
    }
    g_autofree char *value = cast_to_column(column->generation, column);
    if (inputs->len)
        g_hash_table_insert(mask->values, column->name,
                            g_strdup_printf("(SELECT %s FROM (SELECT %s) AS masked)", value, inputs->str));
}

static bool check_all_listed(const MaskEntry *entry, const Node *node, GError **error)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; !entry->keep_all && i < node->columns->len; i++) {
        const char *name = ((const NodeColumn *)node->columns->pdata[i])->name;
        if (!mask_entry_lists(entry, name))
            g_string_append_printf(missing, "%s\"%s\"", missing->len ? ", " : "", name);
    }
    if (missing->len == 0)
        return true;
    error_set(error, ERROR_REFUSED, "%s: the masks of %s do not list %s", entry->place, node->title, missing->str);
    return error_set_hint(error, "Put each column under \"set\" to mask it, or under \"keep\" to send it as it is.");
}

static bool fill_mask(const Assignment *assignment, const Node *node, GError **error)
{
    TableMask *mask = mask_of(assignment, node);
    bool filled = check_all_listed(mask->entry, node, error);
    for (size_t i = 0; filled && i < node->columns->len; i++)
        filled = add_value(assignment, node, node->columns->pdata[i], error);
    for (size_t i = 0; filled && i < node->columns->len; i++)
        regenerate(mask, node->columns->pdata[i]);
    return filled;
}

/* The first of the table's leaves that has masks, and that does or does not mask the column. */
static const Node *find_leaf(const Assignment *assignment, const Node *node, const char *column, bool masked)
{
    g_autoptr(GPtrArray) leaves = node_leaves(node, false);
    for (size_t i = 0; i < leaves->len; i++) {
        const TableMask *mask = mask_of(assignment, leaves->pdata[i]);
        if (mask && mask_changes(mask, column) == masked)
            return leaves->pdata[i];
    }
    return NULL;
}

static void note_moved_rows(const Assignment *assignment, const Node *node)
{
    bool moves = false;
    for (size_t i = 0; i < node->columns->len; i++) {
        const NodeColumn *column = node->columns->pdata[i];
        moves |= column->partitions && find_leaf(assignment, node, column->name, true);
    }
    const Node *root = node;
    for (size_t i = 1; moves && i < node->lineage->len; i++) {
        const Node *ancestor = graph_find(assignment->graph, ((const Relation *)node->lineage->pdata[i])->oid);
        root = ancestor ? ancestor : root;
    }
    for (size_t i = 0; moves && i < root->family->len; i++) {
        if (mask_of(assignment, root->family->pdata[i]))
            mask_of(assignment, root->family->pdata[i])->moves_rows = true;
    }
}

static bool check_referrers(const Assignment *assignment, const ForeignKey *key, GError **error)
{
    for (size_t i = 0; i < key->pairs->len; i++) {
        const KeyPair *pair = key->pairs->pdata[i];
        const Node *parent = find_leaf(assignment, key->parent, pair->parent, true);
        const Node *child = parent ? find_leaf(assignment, key->child, pair->child, false) : NULL;
        if (child) {
            error_set(error, ERROR_REFUSED, "%s: \"%s\" of %s is masked, but \"%s\" of %s, which refers to it, is not",
                      mask_of(assignment, parent)->entry->place, pair->parent, parent->title, pair->child,
                      child->title);
            return error_set_hint(error, "Give both the same mask, or the value would leak and %s would fail.",
                                  key->title);
        }
    }
    return true;
}

GPtrArray *masks_assign(const Inquiry *inquiry, const Graph *graph, const SubsetRules *rules, GError **error)
{
    g_autoptr(GPtrArray) masks = g_ptr_array_new_with_free_func(mask_free);
    g_ptr_array_set_size(masks, (int)graph->nodes->len);
    Assignment assignment = {inquiry, graph, masks};
    for (size_t i = 0; i < rules->masks->len; i++) {
        const MaskEntry *entry = rules->masks->pdata[i];
        if (!apply_entry(&assignment, entry, error)) {
            error_wrap(error, "%s: entry %zu of masks", entry->place, i + 1);
            return NULL;
        }
    }
    for (size_t i = 0; i < graph->nodes->len; i++) {
        if (masks->pdata[i] && !fill_mask(&assignment, graph->nodes->pdata[i], error))
            return NULL;
    }
    for (size_t i = 0; i < graph->nodes->len; i++)
        note_moved_rows(&assignment, graph->nodes->pdata[i]);
    for (size_t i = 0; i < graph->foreign_keys->len; i++) {
        if (!check_referrers(&assignment, graph->foreign_keys->pdata[i], error))
            return NULL;
    }
    return g_steal_pointer(&masks);
}

void mask_append_value(GString *sql, const TableMask *mask, const char *column)
{
    if (mask_changes(mask, column))
        g_string_append(sql, g_hash_table_lookup(mask->values, column));
    else
        sql_append_name(sql, column);
}

void mask_append_table(GString *sql, const TableMask *mask, const Node *node)
{
    relation_append_rows(sql, node->relation);
    sql_append_name(g_string_append(sql, " AS "), (mask ? mask->named : node)->relation->name);
}
