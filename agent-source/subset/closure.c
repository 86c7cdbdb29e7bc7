#include "agent-source/subset/closure.h"

#include "agent-source/subset/shortcut.h"

/* A link, with the chosen rows from which it has not been followed yet. */
typedef struct {
    const Link *link;
    GHashTable *starts; /* As search_link takes them. NULL while there are none. */
    uint64_t rounds;
    int64_t spent_us;
    bool tried_shortcut;
    Shortcut *shortcut;
} Walk;

typedef struct {
    const Inquiry *inquiry;
    Choice *choice;
    Walk *walks; /* In the order of the plan's links. */
    size_t walk_count;
    GPtrArray *walks_from; /* For each node, those that begin at it. */
    GTree *due;            /* Those that have rows to start from. */
    Reason reason;         /* For the rows that are being found, */
    const Link *link;      /* and the link that finds them, if one does. */
} Closure;

static void free_start(void *rows)
{
    if (rows)
        rowset_free(rows);
}

static GHashTable *starts_of(Closure *closure, Walk *walk)
{
    if (!walk->starts) {
        walk->starts = g_hash_table_new_full(NULL, NULL, NULL, free_start);
        g_tree_insert(closure->due, walk, walk);
    }
    return walk->starts;
}

static void add_row(void *data, const Place *place)
{
    Closure *closure = data;
    Node *node = graph_find(closure->choice->graph, place->table);
    if (!node || !choice_add_row(closure->choice, node, place->rowid, closure->reason))
        return;
    const GPtrArray *walks = closure->walks_from->pdata[node->index];
    for (size_t i = 0; i < walks->len; i++) {
        Walk *walk = walks->pdata[i];
        if (closure->link && g_ptr_array_find(closure->link->satisfies, walk->link->reason.key, NULL))
            continue;
        RowSet *rows = g_hash_table_lookup(starts_of(closure, walk), node);
        if (!rows)
            g_hash_table_insert(walk->starts, node, rows = rowset_new());
        rowset_add(rows, place->rowid);
    }
}

static void add_tables(Closure *closure, const GPtrArray *nodes)
{
    for (size_t i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        const GPtrArray *walks = closure->walks_from->pdata[node->index];
        if (!node_holds_rows(node) || !choice_add_table(closure->choice, node, closure->reason))
            continue;
        for (size_t j = 0; j < walks->len; j++)
            g_hash_table_insert(starts_of(closure, walks->pdata[j]), node, NULL);
    }
}

/* A new rule starts from all the rows that were chosen before it. */
static void start_from_chosen(Closure *closure, Walk *walk)
{
    for (size_t i = 0; i < walk->link->from->len; i++) {
        const Portion *portion = choice_portion(closure->choice, walk->link->from->pdata[i]);
        if (!portion_is_empty(portion))
            g_hash_table_insert(starts_of(closure, walk), (void *)portion->node,
                                portion->whole ? NULL : rowset_copy(portion->rows));
    }
}

static bool is_new(const Rule *rule, const SubsetRules *done)
{
    return rule && (!done || !subset_rules_find(done, rule));
}

static bool plant(Closure *closure, const Seed *seed, GError **error)
{
    closure->reason = (Reason){.rule = seed->rule};
    if (seed->sql)
        return search_seed(closure->inquiry, seed, (Finder){add_row, closure}, error);
    add_tables(closure, seed->node->family);
    return true;
}

static bool leads_to_whole_tables(const Closure *closure, const Link *link)
{
    for (size_t i = 0; i < link->to->len; i++) {
        if (!choice_portion(closure->choice, link->to->pdata[i])->whole)
            return false;
    }
    return true;
}

/* Only seeds choose whole tables, so a walk meets those in its first round or never. */
static bool take_walk(Closure *closure, Walk *walk, GError **error)
{
    g_autoptr(GHashTable) starts = g_steal_pointer(&walk->starts);
    g_tree_remove(closure->due, walk);
    if (leads_to_whole_tables(closure, walk->link))
        return true;
    closure->reason = walk->link->reason;
    closure->link = walk->link;
    if (!walk->tried_shortcut && shortcut_would_pay(walk->link, walk->rounds, walk->spent_us)) {
        walk->tried_shortcut = true;
        if (!shortcut_read(closure->inquiry, walk->link, &walk->shortcut, error))
            return false;
    }
    if (walk->shortcut) {
        shortcut_follow(walk->shortcut, starts, (Finder){add_row, closure});
        return true;
    }
    int64_t began_us = g_get_monotonic_time();
    bool followed = search_link(closure->inquiry, walk->link, starts, (Finder){add_row, closure}, error);
    walk->spent_us += g_get_monotonic_time() - began_us;
    walk->rounds++;
    return followed;
}

static int compare_walks(const void *first, const void *second)
{
    return ((const Walk *)first > (const Walk *)second) - ((const Walk *)first < (const Walk *)second);
}

static void closure_init(Closure *closure, const Plan *plan, const SubsetRules *done)
{
    closure->walks = g_new0(Walk, plan->links->len);
    closure->walk_count = plan->links->len;
    closure->due = g_tree_new(compare_walks);
    closure->walks_from = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < closure->choice->graph->nodes->len; i++)
        g_ptr_array_add(closure->walks_from, g_ptr_array_new());
    for (size_t i = 0; i < plan->links->len; i++) {
        Walk *walk = &closure->walks[i];
        walk->link = plan->links->pdata[i];
        for (size_t j = 0; j < walk->link->from->len; j++)
            g_ptr_array_add(closure->walks_from->pdata[((const Node *)walk->link->from->pdata[j])->index], walk);
        if (is_new(walk->link->reason.rule, done))
            start_from_chosen(closure, walk);
    }
}

static void closure_clear(Closure *closure)
{
    for (size_t i = 0; i < closure->walk_count; i++) {
        g_clear_pointer(&closure->walks[i].starts, g_hash_table_unref);
        g_clear_pointer(&closure->walks[i].shortcut, shortcut_free);
    }
    g_free(closure->walks);
    g_tree_unref(closure->due);
    g_ptr_array_unref(closure->walks_from);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Closure, closure_clear)

bool closure_grow(const Inquiry *inquiry, const Plan *plan, const SubsetRules *done, Choice *choice, GError **error)
{
    g_auto(Closure) closure = {inquiry, choice};
    closure_init(&closure, plan, done);
    if (choice->rules->rules->len == 0)
        add_tables(&closure, choice->graph->nodes);
    for (size_t i = 0; i < plan->seeds->len; i++) {
        const Seed *seed = plan->seeds->pdata[i];
        if (is_new(seed->rule, done) && !plant(&closure, seed, error))
            return false;
    }
    while (g_tree_nnodes(closure.due) > 0) {
        if (!take_walk(&closure, g_tree_node_key(g_tree_node_first(closure.due)), error))
            return false;
    }
    return true;
}
