#include "agent-source/subset/seed.h"

#include <inttypes.h>

#include "agent-source/subset/expression.h"

/* What tells rows apart wherever they are stored: the key, or else all of the row. */
static char *list_identity(const Node *node)
{
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < (node->key->len ? node->key->len : node->columns->len); i++) {
        sql_append_name(g_string_append(sql, i ? ", " : ""),
                        node->key->len ? node->key->pdata[i] : ((const NodeColumn *)node->columns->pdata[i])->name);
    }
    return g_string_free(sql, false);
}

/* A partition may have been attached since the snapshot, and an extension's table has rows that are not the user's. */
static void append_bounds(GString *sql, const Node *node)
{
    g_autofree char *guard = relation_name_guard(node->relation);
    g_autoptr(GString) oids = g_string_new("{}");
    for (size_t i = 0; i < node->family->len; i++)
        sql_array_add(oids, NUMBER(((const Node *)node->family->pdata[i])->relation->oid));
    g_string_append_printf(sql, " WHERE %s AND tableoid = ANY ('%s')", guard, oids->str);
    if (*node->relation->condition)
        g_string_append_printf(sql, " AND EXISTS (SELECT %s\n)", node->relation->condition);
}

static char *select_rows(const Rule *rule, const Node *node, const char *from)
{
    g_autofree char *identity = list_identity(node);
    GString *sql = g_string_new("SELECT tableoid, ctid FROM ");
    append_bounds(g_string_append(sql, from), node);
    if (rule->where)
        g_string_append_printf(sql, " AND ((%s\n))", rule->where);
    if (rule->sample < 100)
        g_string_append_printf(sql, " AND pg_catalog.hashtextextended(ROW(%s)::text, 0) & 4294967295 < %" PRId64,
                               identity, (int64_t)(rule->sample / 100 * 4294967296.0));
    if (rule->limit >= 0 && node->key->len)
        g_string_append_printf(sql, " ORDER BY %s", identity);
    else if (rule->limit >= 0)
        g_string_append_printf(sql, " ORDER BY ROW(%s)::text COLLATE \"C\"", identity);
    /* Only equal rows, or children that repeat their parent's key, can tie. */
    if (rule->limit >= 0 && (!node->key->len || (node_holds_rows(node) && node->family->len > 1)))
        g_string_append(sql, ", tableoid::regclass::text COLLATE \"C\", ctid");
    if (rule->limit >= 0)
        g_string_append_printf(sql, " LIMIT %" PRId64, rule->limit);
    return g_string_free(sql, false);
}

bool seeds_add(GPtrArray *seeds, const Inquiry *inquiry, const Graph *graph, const Rule *rule, GError **error)
{
    g_autoptr(GPtrArray) matches = graph_match(graph, rule->table);
    if (matches->len == 0)
        return graph_refuse_pattern(graph, rule->table, error);
    g_autofree char *condition = rule->where ? g_strdup_printf("(SELECT true WHERE (%s\n))", rule->where) : NULL;
    for (size_t i = 0; i < matches->len; i++) {
        const Node *node = matches->pdata[i];
        g_autoptr(GPtrArray) leaves = node_leaves(node, true);
        if (leaves->len == 0)
            continue;
        g_autoptr(GString) from = g_string_new(NULL);
        node_append_leaves(from, node, true);
        if (from->str[0] == '(')
            sql_append_name(g_string_append(from, " AS "), node->relation->name);
        if (condition && !expression_check(inquiry, inquiry->snapshot->search_path, from->str, condition, error))
            return matches->len > 1 && error_wrap(error, "for %s", node->title);
        bool whole = !rule->where && rule->sample >= 100 && rule->limit < 0;
        Seed seed = {rule, node, whole ? NULL : select_rows(rule, node, from->str)};
        g_ptr_array_add(seeds, g_memdup2(&seed, sizeof seed));
    }
    return true;
}

void seed_free(Seed *seed)
{
    g_free(seed->sql);
    g_free(seed);
}
