#include "agent-source/subset/plan.h"

enum {
    /* Keys that form a cycle have no order, and deeper ones need none to be followed correctly. */
    MAX_DEPTH = 32
};

static bool add_rule(Plan *plan, const Inquiry *inquiry, const Graph *graph, const Rule *rule, GError **error)
{
    if (rule->table)
        return seeds_add(plan->seeds, inquiry, graph, rule, error);
    Link *link = link_from_rule(inquiry, graph, rule, error);
    if (link)
        g_ptr_array_add(plan->links, link);
    return link != NULL;
}

/* For each node, the length of the longest line of children below it. */
static int *measure_depths(const Graph *graph)
{
    int *depths = g_new0(int, graph->nodes->len + 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < graph->foreign_keys->len; i++) {
            const ForeignKey *key = graph->foreign_keys->pdata[i];
            int depth = MIN(depths[key->child->index] + (key->child != key->parent), MAX_DEPTH);
            changed |= depth > depths[key->parent->index];
            depths[key->parent->index] = MAX(depths[key->parent->index], depth);
        }
    }
    return depths;
}

/* A table's own parents are looked for once its children, and its references to itself, have brought their rows. */
static int compare_keys(const void *first, const void *second, void *data)
{
    const ForeignKey *a = *(ForeignKey *const *)first, *b = *(ForeignKey *const *)second;
    const int *depths = data;
    return 2 * (depths[a->child->index] - depths[b->child->index]) + (a->child != a->parent) - (b->child != b->parent);
}

static void add_foreign_keys(Plan *plan, const Graph *graph)
{
    g_autofree int *depths = measure_depths(graph);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_ptr_array_extend(keys, graph->foreign_keys, NULL, NULL);
    g_ptr_array_sort_with_data(keys, compare_keys, depths);
    for (size_t i = 0; i < keys->len; i++)
        g_ptr_array_add(plan->links, link_from_key(keys->pdata[i]));
}

Plan *plan_make(const Inquiry *inquiry, const Graph *graph, const SubsetRules *rules, GError **error)
{
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->seeds = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free);
    plan->links = g_ptr_array_new_with_free_func((GDestroyNotify)link_free);
    for (size_t i = 0; i < rules->rules->len; i++) {
        const Rule *rule = rules->rules->pdata[i];
        if (subset_rules_find(rules, rule) == rule && !add_rule(plan, inquiry, graph, rule, error)) {
            error_wrap(error, "%s: %s", rule->place, rule->title);
            return NULL;
        }
    }
    add_foreign_keys(plan, graph);
    plan->masks = masks_assign(inquiry, graph, rules, error);
    return plan->masks ? g_steal_pointer(&plan) : NULL;
}

void plan_free(Plan *plan)
{
    g_ptr_array_unref(plan->seeds);
    g_ptr_array_unref(plan->links);
    g_clear_pointer(&plan->masks, g_ptr_array_unref);
    g_free(plan);
}
