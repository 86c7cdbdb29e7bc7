#include "agent-source/subset/link.h"

#include "agent-source/subset/expression.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_free)

static Link *link_new(Reason reason, const Node *from, const Node *to)
{
    bool inherited = reason.rule != NULL;
    Link link = {.reason = reason,
                 .from = node_leaves(from, inherited),
                 .to = node_leaves(to, inherited),
                 .target = to,
                 .inherited = inherited,
                 .from_columns = g_ptr_array_new(),
                 .to_columns = g_ptr_array_new(),
                 .match = g_string_new("true"),
                 .satisfies = g_ptr_array_new()};
    return g_memdup2(&link, sizeof link);
}

void link_free(Link *link)
{
    g_ptr_array_unref(link->from);
    g_ptr_array_unref(link->to);
    g_ptr_array_unref(link->from_columns);
    g_ptr_array_unref(link->to_columns);
    g_ptr_array_unref(link->satisfies);
    g_string_free(link->match, true);
    g_free(link);
}

static void append_cast(GString *sql, const char *value, const char *type)
{
    if (*type)
        g_string_append_printf(sql, "CAST(%s AS %s)", value, type);
    else
        g_string_append(sql, value);
}

/* As PostgreSQL checks the key: with its operator, and in the parent's collation. */
void link_append_comparison(GString *sql, const ForeignKey *key, const KeyPair *pair, const char *parent,
                            const char *child)
{
    const char *collation = node_column(key->parent, pair->parent)->collation;
    append_cast(sql, parent, pair->parent_type);
    if (*collation && !g_str_equal(collation, node_column(key->child, pair->child)->collation))
        g_string_append_printf(sql, " COLLATE %s", collation);
    g_string_append_printf(sql, " %s ", pair->equals);
    append_cast(sql, child, pair->child_type);
}

static char *column_of(const char *row, const char *name)
{
    GString *sql = g_string_new(row);
    sql_append_name(g_string_append_c(sql, '.'), name);
    return g_string_free(sql, false);
}

static void add_columns(Link *link, const char *from, const char *to)
{
    g_ptr_array_add(link->from_columns, (char *)from);
    g_ptr_array_add(link->to_columns, (char *)to);
    g_string_append(link->match, " AND ");
}

static void match_by_key(Link *link, const ForeignKey *key, bool to_parent)
{
    for (size_t i = 0; i < key->pairs->len; i++) {
        const KeyPair *pair = key->pairs->pdata[i];
        g_autofree char *parent = column_of(to_parent ? "t" : "f", pair->parent);
        g_autofree char *child = column_of(to_parent ? "f" : "t", pair->child);
        add_columns(link, to_parent ? pair->child : pair->parent, to_parent ? pair->parent : pair->child);
        link_append_comparison(link->match, key, pair, parent, child);
    }
}

static bool has_name(const GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, NULL);
}

static bool has_index(const Node *node, const GPtrArray *columns)
{
    for (size_t i = 0; i < node->indexes->len; i++) {
        const GPtrArray *index = node->indexes->pdata[i];
        size_t leading = 0;
        while (leading < index->len && has_name(columns, index->pdata[leading]))
            leading++;
        if (leading >= columns->len)
            return true;
    }
    return false;
}

/* Types of one class compare with each other by their own indexes' equality. 0 is no class. */
static Oid class_of(const NodeColumn *column)
{
    enum {
        INT8 = 20,
        INT2 = 21,
        INT4 = 23,
        TEXT = 25,
        VARCHAR = 1043,
        UUID = 2950
    };
    Oid base = column->base;
    if (base == INT2 || base == INT4 || base == INT8)
        return INT8;
    return base == TEXT || base == VARCHAR ? TEXT : base == UUID ? UUID : 0;
}

/* `key` gave the link its operators, or is NULL. */
static void find_means(Link *link, const Node *from, const ForeignKey *key)
{
    link->indexed = true;
    for (size_t i = 0; i < link->to->len; i++)
        link->indexed &= has_index(link->to->pdata[i], link->to_columns);
    const NodeColumn *first = node_column(from, link->from_columns->pdata[0]);
    const NodeColumn *second = node_column(link->target, link->to_columns->pdata[0]);
    link->simple = link->to_columns->len == 1 && class_of(first) && class_of(first) == class_of(second)
        && g_str_equal(first->collation, second->collation)
        && (!key || g_str_equal(((const KeyPair *)key->pairs->pdata[0])->equals, "OPERATOR(pg_catalog.=)"));
}

Link *link_from_key(const ForeignKey *key)
{
    Link *link = link_new((Reason){.key = key}, key->child, key->parent);
    match_by_key(link, key, true);
    find_means(link, key->child, key);
    return link;
}

static bool is_in_family(const Node *node, const Node *head)
{
    return g_ptr_array_find(head->family, node, NULL);
}

/* A key that only some of a table's partitions declare says how all of them join. */
static bool joins(const ForeignKey *key, const Node *parent, const Node *child)
{
    bool fits = (is_in_family(key->parent, parent) || is_in_family(parent, key->parent))
        && (is_in_family(key->child, child) || is_in_family(child, key->child));
    for (size_t i = 0; fits && i < key->pairs->len; i++) {
        const KeyPair *pair = key->pairs->pdata[i];
        fits = node_column(parent, pair->parent) && node_column(child, pair->child);
    }
    return fits;
}

/* Whether the key pairs exactly these columns, in any order. */
static bool pairs_up(const ForeignKey *key, void *const *parents, void *const *children, size_t count)
{
    bool all = key->pairs->len == count;
    for (size_t i = 0; all && i < count; i++) {
        const KeyPair *pair = key->pairs->pdata[i];
        bool found = false;
        for (size_t j = 0; j < count; j++)
            found |= g_str_equal(pair->parent, parents[j]) && g_str_equal(pair->child, children[j]);
        all = found;
    }
    return all;
}

static bool refuse_several_keys(const ForeignKey *first, const ForeignKey *second, bool to_parent, GError **error)
{
    g_autoptr(GString) parents = g_string_new(NULL), children = g_string_new(NULL);
    for (size_t i = 0; i < first->pairs->len; i++) {
        const KeyPair *pair = first->pairs->pdata[i];
        g_string_append_printf(parents, "%s%s", i ? ", " : "", pair->parent);
        g_string_append_printf(children, "%s%s", i ? ", " : "", pair->child);
    }
    error_set(error, ERROR_REFUSED, "both %s and %s join these tables", first->title, second->title);
    return error_set_hint(error,
                          "Say which to follow, with a rule for each. For the first, add \"from_columns: [%s]\" and "
                          "\"to_columns: [%s]\".",
                          (to_parent ? children : parents)->str, (to_parent ? parents : children)->str);
}

/* Leaves `*found` NULL if no key leads that way. */
static bool find_key(Link *link, const Graph *graph, const Node *from, bool to_parent, const ForeignKey **found,
                     GError **error)
{
    const GPtrArray *parents = to_parent ? link->to_columns : link->from_columns;
    const GPtrArray *children = to_parent ? link->from_columns : link->to_columns;
    for (size_t i = 0; i < graph->foreign_keys->len; i++) {
        const ForeignKey *key = graph->foreign_keys->pdata[i];
        if (!(to_parent ? joins(key, link->target, from) : joins(key, from, link->target)))
            continue;
        if (*found && !pairs_up(key, parents->pdata, children->pdata, parents->len))
            return refuse_several_keys(*found, key, to_parent, error);
        if (!*found)
            match_by_key(link, *found = key, to_parent);
    }
    return true;
}

/* Parents come anyway, so where keys lead both ways the rule means the children. */
static bool match_by_their_key(Link *link, const Graph *graph, const Node *from, const ForeignKey **key, GError **error)
{
    if (!find_key(link, graph, from, false, key, error) || (!*key && !find_key(link, graph, from, true, key, error)))
        return false;
    if (*key)
        return true;
    error_set(error, ERROR_REFUSED, "no foreign key joins %s and %s", from->title, link->target->title);
    return error_set_hint(error, "Name the columns that join them, with \"from_columns\" and \"to_columns\".");
}

static bool match_by_names(Link *link, const Graph *graph, const Node *from, const ForeignKey **found, GError **error)
{
    const Rule *rule = link->reason.rule;
    size_t count = g_strv_length(rule->from_columns);
    for (size_t i = 0; i < graph->foreign_keys->len; i++) {
        const ForeignKey *key = graph->foreign_keys->pdata[i];
        if (joins(key, from, link->target)
            && pairs_up(key, (void *const *)rule->from_columns, (void *const *)rule->to_columns, count)) {
            match_by_key(link, *found = key, false);
            return true;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const NodeColumn *first = node_column(from, rule->from_columns[i]);
        const NodeColumn *second = node_column(link->target, rule->to_columns[i]);
        if (!first)
            return node_refuse_column(from, rule->from_columns[i], error);
        if (!second)
            return node_refuse_column(link->target, rule->to_columns[i], error);
        g_autofree char *left = column_of("t", second->name), *right = column_of("f", first->name);
        bool collate = *first->collation && *second->collation && !g_str_equal(first->collation, second->collation);
        add_columns(link, first->name, second->name);
        g_string_append_printf(link->match, "%s%s%s = %s", left, collate ? " COLLATE " : "",
                               collate ? second->collation : "", right);
    }
    return true;
}

/* A row that its parent brought needs no search for that parent. */
static void find_satisfied(Link *link, const Graph *graph, const Node *from)
{
    for (size_t i = 0; i < graph->foreign_keys->len; i++) {
        ForeignKey *key = graph->foreign_keys->pdata[i];
        bool among_parents = node_holds_rows(key->parent) ? from == key->parent && link->from->len == 1
                                                          : is_in_family(from, key->parent);
        if (among_parents && key->one_parent && joins(key, from, link->target)
            && pairs_up(key, link->from_columns->pdata, link->to_columns->pdata, link->to_columns->len))
            g_ptr_array_add(link->satisfies, key);
    }
}

static const Node *find_end(const Graph *graph, const char *pattern, const char *key, GError **error)
{
    g_autoptr(GPtrArray) matches = graph_match(graph, pattern);
    if (matches->len == 1)
        return matches->pdata[0];
    if (matches->len == 0) {
        graph_refuse_pattern(graph, pattern, error);
    } else {
        error_set(error, ERROR_REFUSED, "it matches %u tables", matches->len);
        error_set_hint(error, "Name one table, and write a rule for each.");
    }
    error_wrap(error, "%s", key);
    return NULL;
}

Link *link_from_rule(const Inquiry *inquiry, const Graph *graph, const Rule *rule, GError **error)
{
    const Node *from = find_end(graph, rule->from, "from", error);
    const Node *to = from ? find_end(graph, rule->to, "to", error) : NULL;
    if (!to)
        return NULL;
    g_autoptr(Link) link = link_new((Reason){.rule = rule}, from, to);
    const ForeignKey *key = NULL;
    if (!(rule->from_columns[0] ? match_by_names : match_by_their_key)(link, graph, from, &key, error))
        return NULL;
    g_autofree char *both = g_strdup_printf("ONLY %s AS f, ONLY %s AS t", from->relation->quoted, to->relation->quoted);
    if (!key && !expression_check(inquiry, inquiry->snapshot->search_path, both, link->match->str, error))
        return NULL;
    find_means(link, from, key);
    if (key)
        find_satisfied(link, graph, from);
    return g_steal_pointer(&link);
}
