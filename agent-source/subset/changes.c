/* The functions of rules.h that compare two versions of a file. */
#include "agent-source/subset/rules.h"

enum {
    MAX_NAMED_RULES = 20
};

static bool same_tables(const Rule *first, const Rule *second)
{
    return g_strcmp0(first->table, second->table) == 0 && g_strcmp0(first->from, second->from) == 0
        && g_strcmp0(first->to, second->to) == 0;
}

/* A rule counts as edited if a new one is about its tables, or has taken its place in a list of the same length. */
static const char *fate_of(const Rule *rule, const SubsetRules *before, const SubsetRules *now)
{
    const char *fate = "deleted";
    for (size_t i = 0; i < now->rules->len; i++) {
        const Rule *other = now->rules->pdata[i];
        if (g_str_equal(other->meaning, rule->meaning))
            return "disabled";
        bool in_its_place = other->number == rule->number && now->rules->len == before->rules->len;
        if (other->enabled && !subset_rules_find(before, other) && (in_its_place || same_tables(rule, other)))
            fate = "edited";
    }
    return fate;
}

char *subset_rules_withdrawn(const SubsetRules *before, const SubsetRules *now)
{
    if (before->rules->len == 0 && now->rules->len > 0)
        return g_strdup("there were no rules, so every row was chosen");
    GString *changes = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < before->rules->len; i++) {
        const Rule *rule = before->rules->pdata[i];
        if (rule->enabled && !subset_rules_find(now, rule) && ++count <= MAX_NAMED_RULES)
            g_string_append_printf(changes, "%s%s was %s", changes->len ? "; " : "", rule->title,
                                   fate_of(rule, before, now));
    }
    if (count > MAX_NAMED_RULES)
        g_string_append_printf(changes, "; and %zu more are gone or changed", count - MAX_NAMED_RULES);
    return g_string_free(changes, changes->len == 0);
}

static bool entries_equal(const MaskEntry *first, const MaskEntry *second)
{
    bool equal = g_str_equal(first->table, second->table) && first->keep_all == second->keep_all
        && g_strv_equal((const char *const *)first->keep, (const char *const *)second->keep)
        && first->set->len == second->set->len;
    for (size_t i = 0; equal && i < first->set->len; i++) {
        const ColumnMask *mask = first->set->pdata[i], *other = mask_entry_find(second, mask->column);
        equal = other && g_str_equal(mask->to, other->to);
    }
    return equal;
}

bool subset_rules_equal(const SubsetRules *first, const SubsetRules *second)
{
    g_autofree char *lost = subset_rules_withdrawn(first, second), *gained = subset_rules_withdrawn(second, first);
    bool equal = !lost && !gained && first->masks->len == second->masks->len;
    for (size_t i = 0; equal && i < first->masks->len; i++)
        equal = entries_equal(first->masks->pdata[i], second->masks->pdata[i]);
    return equal;
}
